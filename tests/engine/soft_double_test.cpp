#include "kernels/parts/soft_double.h"

#include <array>
#include <cmath>
#include <random>

#include "support/devices.h"
#include "support/support.h"

namespace isobit::kernels {
namespace {

using namespace wave;
using test::Words;

TEST(SoftDouble, DividesAsADoubleDoes) {
  constexpr uint32_t kCount = 1 << 14;
  constexpr uint64_t kLeast = uint64_t{1} << 52;
  std::mt19937_64 random(3);
  // Runs of zeros and ones put the guessed digits at their limits, and make some quotients exact.
  const auto significand = [&] {
    uint64_t bits = random() >> 12 >> random() % 53;
    bits <<= random() % 53;
    return kLeast | (random() % 2 == 0 ? bits : ~bits) % kLeast;
  };
  Words pairs;
  Words expected;
  for (uint32_t i = 0; i < kCount; ++i) {
    const uint64_t a = significand();
    const uint64_t b = significand();
    int exponent = 0;
    const auto quotient = static_cast<uint64_t>(
        std::frexp(static_cast<double>(a) / static_cast<double>(b), &exponent) * 0x1p53);
    for (const uint64_t word : {a, a >> 32, b, b >> 32}) pairs.push_back(static_cast<uint32_t>(word));
    expected.insert(expected.end(), {static_cast<uint32_t>(quotient), static_cast<uint32_t>(quotient >> 32),
                                     static_cast<uint32_t>(exponent - 53), 0});
  }
  const Program program = record("quotients", 64, [] {
    const U32 at = 16 * (group_id(0) * 64 + thread_id());
    const std::vector<U32> in = Memory::input().load_words(4, at);
    const SoftDouble q = SoftDouble{join(in[0], in[1]), 0} / SoftDouble{join(in[2], in[3]), 0};
    Memory::output().store_words(std::array{U32(q.significand), high(q.significand), U32(q.exponent), U32(0)},
                                 at);
  });
  for (const auto& device : test::all_devices())
    EXPECT_EQ(test::run_program(*device, program, kCount / 64, {pairs}, 4 * kCount), expected);
}

}  // namespace
}  // namespace isobit::kernels
