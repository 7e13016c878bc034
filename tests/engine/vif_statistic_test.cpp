// VIF's WAVE statistic against the doubles of its definition, on triples that pictures seldom reach.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "kernels/vif/definition.h"
#include "kernels/vif/wave_statistic.h"
#include "support/devices.h"
#include "support/support.h"

namespace isobit::kernels::vif {
namespace {

using namespace wave;
using test::Words;

constexpr uint32_t kCount = 1 << 15;

// Records of a, b, c and padding. Most have c^2 mod a at or near 0, a, or where epsilon decides.
Words hard_triples() {
  std::mt19937_64 random(7);
  const auto of_any_size = [&](int64_t least) {
    return std::clamp<int64_t>(static_cast<int64_t>(random() >> (34 + random() % 30)), least, 1 << 30);
  };
  Words words;
  while (words.size() < 4 * kCount) {
    int64_t a = of_any_size(kNoise) + static_cast<int64_t>(random() % 1000);
    int64_t c = of_any_size(1);
    const int64_t nearby = static_cast<int64_t>(random() % 241) - 120;
    if (random() % 4 == 0) {
      const int64_t root = std::llround(std::sqrt(a));
      a = root * root + static_cast<int64_t>(random() % 3);
      c = std::max(root, c / root * root);
    } else if (random() % 4 != 0) {
      c = a * (1 + static_cast<int64_t>(random() % 2)) + (random() % 8 == 0 ? 0 : nearby);
    }
    const int64_t b = random() % 2 == 0 ? of_any_size(1) : c * c / a + nearby / 60;
    if (a >= kNoise && b > 0 && b <= 1 << 30 && c * c <= (a + 65536) * (b + 65536)) {
      words.insert(words.end(),
                   {static_cast<uint32_t>(a), static_cast<uint32_t>(b), static_cast<uint32_t>(c), 0});
    }
  }
  return words;
}

Words table_words() {
  Words words(packed_log_table().size() / 4);
  std::memcpy(words.data(), packed_log_table().data(), packed_log_table().size());
  return words;
}

TEST(WaveVif, PackedLogTableGivesEveryEntry) {
  const Program program = record("logs", 64, [] {
    const Memory table = Memory::input();
    const U32 n = group_id(0) * 64 + thread_id();
    Memory::output().store(4, log_over_noise(table, (n + 32768) << (2 + n % 15)), 4 * n);
  });
  Words expected(32768);
  for (uint32_t n = 0; n < 32768; ++n)
    expected[n] = fixed_log((n + 32768) << (2 + n % 15)) - fixed_log(kNoise);
  for (const auto& device : test::all_devices()) {
    EXPECT_EQ(test::run_program(*device, program, 512, {table_words()}, 32768), expected);
  }
}

// The logarithm would hide most errors of one, so this compares what goes into it.
TEST(WaveVif, SplitsEqualTheDoubles) {
  const Words triples = hard_triples();
  for (const double limit : {100.0, 1.0, 1.23457}) {
    const bool whole = limit == std::floor(limit);
    Arguments arguments;
    GainLimit::pass(limit, whole, arguments);
    const Program program = record("splits", 64, [&] {
      const Memory in = Memory::input();
      const Memory out = Memory::output();
      const GainLimit gain(whole);
      const U32 at = 16 * (group_id(0) * 64 + thread_id());
      const std::vector<U32> abc = in.load_words(4, at);
      const Moments pixel{I32(abc[0]), I32(abc[1]), I32(abc[2])};
      Bool certain;
      const Unlimited quick = split_by_quotient(pixel, certain);
      const Unlimited exact = split_exactly(pixel);
      const U32 most = gain.signal(abc[0]);
      out.store_words(std::array{min(exact.signal, most), exact.rest,
                                 min(select(certain, quick.signal, exact.signal), most),
                                 select(certain, quick.rest, exact.rest)},
                      at);
    });
    for (const auto& device : test::all_devices()) {
      const Words got =
          test::run_program(*device, program, kCount / 64, {triples}, 4 * kCount, arguments.scalars);
      for (size_t i = 0; i < triples.size(); i += 4) {
        const Split want = split_variance(triples[i], triples[i + 1], triples[i + 2], limit);
        ASSERT_EQ(Words(&got[i], &got[i] + 4), (Words{want.signal, want.rest, want.signal, want.rest}))
            << triples[i] << " " << triples[i + 1] << " " << triples[i + 2] << " limit " << limit;
      }
    }
  }
}

}  // namespace
}  // namespace isobit::kernels::vif
