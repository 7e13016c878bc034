// A quick run of each target, with the same inputs every time.
#include <gtest/gtest.h>

#include "fuzz/mutate.h"
#include "fuzz/target.h"

namespace isobit::fuzz {
namespace {

class Seeded : public testing::TestWithParam<size_t> {};

TEST_P(Seeded, AcceptsItsSeedsAndSurvivesTheirMutations) {
  const Target& target = *kTargets[GetParam()];
  const Seeds seeds = target.seeds();
  for (const std::string& seed : seeds) EXPECT_TRUE(target.run(seed)) << testing::PrintToString(seed);

  constexpr int kRounds = 4000;
  std::minstd_rand random(1);
  int accepted = 0;
  for (int round = 0; round < kRounds; ++round) {
    std::string input = seeds[round % seeds.size()];
    for (int left = round % 5 == 0 ? 3 : 1; left > 0; --left)
      (random() % 3 == 0 ? mutate_token : mutate_bytes)(input, random);
    ASSERT_NO_THROW(accepted += target.run(input) ? 1 : 0) << testing::PrintToString(input);
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, kRounds * 2 / 3);
}

INSTANTIATE_TEST_SUITE_P(Targets, Seeded, testing::Range<size_t>(0, kTargets.size()),
                         [](const auto& instance) { return std::string(kTargets[instance.param]->name); });

}  // namespace
}  // namespace isobit::fuzz
