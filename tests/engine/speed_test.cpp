// What the harness's clips do not reach in SpEED: its other options, ill-conditioned planes, and the rare
// cases of the integer routines that stand for doubles on a device.
#include "kernels/speed/speed.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/device_clip.h"
#include "kernels/speed/host.h"
#include "kernels/speed/wave_numbers.h"
#include "kernels/targets.h"
#include "support/devices.h"
#include "support/support.h"

namespace isobit::kernels::speed {
namespace {

using test::Words;
using wave::U32;

// Runs `body` on each record of four words, and expects the host's result from every device.
void expect_results(const Words& records, const Words& expected,
                    const std::function<U32(const std::vector<U32>&)>& body) {
  const wave::Program program = wave::record("numbers", 64, [&] {
    const U32 n = wave::group_id(0) * 64 + wave::thread_id();
    const U32 result = body(wave::Memory::input().load_words(4, 16 * n));
    wave::Memory::output().store(4, result, 4 * n);
  });
  for (const auto& device : test::all_devices()) {
    EXPECT_EQ(test::run_program(*device, program, expected.size() / 64, {records}, expected.size()),
              expected);
  }
}

TEST(SpeedNumbers, InverseRootIsCorrectlyRounded) {
  Words records;
  Words expected;
  for (uint32_t step = 0; step < 1 << 16; ++step) {
    const uint32_t x = bits_of(2.0F) - (step == 1 ? 1 << 23 : step * 127);
    records.insert(records.end(), {x, 0, 0, 0});
    expected.push_back(bits_of(inverse_root(from_bits(x))));
  }
  expect_results(records, expected, [](const auto& in) { return bits_of(inverse_root(from_bits(in[0]))); });
}

TEST(SpeedNumbers, FarBelowIsExactAtTheBoundary) {
  std::mt19937 random(1);
  Words records;
  Words expected;
  for (int i = 0; i < 4096; ++i) {
    const float small =
        i % 16 == 0 ? 0 : from_bits((bits_of(0x1p-30F) + random() % (1 << 28)) & ~0U << i % 24);
    const uint32_t near = bits_of(small * 1e6F) + (small == 0 ? 0 : random() % 3 - 1);
    const uint32_t large = i % 5 == 0 ? bits_of(0x1p-40F) + random() % (1 << 30) : near;
    records.insert(records.end(), {bits_of(small), large, 0, 0});
    expected.push_back(far_below(small, from_bits(large)) ? 1 : 0);
  }
  expect_results(records, expected,
                 [](const auto& in) { return U32(far_below(from_bits(in[0]), from_bits(in[1]))); });
}

TEST(SpeedNumbers, MeanProductRoundsAsTheHostDoes) {
  constexpr int kPlaces = 4092 * 4092;
  std::mt19937 random(2);
  Words records;
  Words expected;
  for (int i = 0; i < 4096; ++i) {
    // At, just under and just over the midpoints between floats of every size.
    const Int128 size = (Int128{random() >> 7 | 1} << random() % 77) * kPlaces + (i % 3 - 1) * kPlaces;
    const Int128 sum = i % 2 == 0 ? size : -size;
    for (int word = 0; word < 4; ++word) records.push_back(static_cast<uint32_t>(sum >> 32 * word));
    expected.push_back(bits_of(mean_product(sum, kPlaces)));
  }
  expect_results(records, expected, [](const auto& in) {
    return bits_of(mean_product(Wide{join(in[0], in[1]), join(in[2], in[3])}, kPlaces));
  });
}

TEST(SpeedNumbers, LogarithmIsWithinItsBound) {
  std::mt19937 random(3);
  for (int i = 0; i < 20000; ++i) {
    const float x = from_bits(bits_of(0x1p-8F) + random() % (16 << 23));
    const double log = static_cast<double>(log2_of(x, log_table())) / power_of_two(kLogBits);
    ASSERT_NEAR(log, std::log2(static_cast<double>(x)), 0x1p-47) << x;
  }
  EXPECT_EQ(log2_of(1.0F, log_table()), 0);
}

// Returns how many of the sums are scores.
size_t expect_bodies_agree(const Speed& kernel, const Clip& clip) {
  static ThreadPool pool(2);
  const std::vector<uint64_t> expected = run_reference(kernel, clip);
  for (const std::string& target : simd_targets()) {
    force_simd_target(target);
    Scratch scratch;
    EXPECT_EQ(run_simd(kernel, clip, scratch), expected) << target;
  }
  force_simd_target(simd_targets().front());
  static const auto devices = test::all_devices();
  for (const auto& device : devices)
    EXPECT_EQ(engine::DeviceClip(*device, kernel, clip, pool).run(), expected);
  return expected.size() - std::ranges::count(expected, Speed::kSingular);
}

TEST(SpeedBodies, AgreeUnderEveryResizeAndWeighting) {
  const std::vector<Setting> settings = {
      {.prescale = 0.5, .resize = Resize::kBilinear, .weighting = 5},
      {.prescale = 0.6, .resize = Resize::kBilinear, .floor = 1, .weighting = 1},
      {.kernel_scale = 0.5F, .prescale = 4, .resize = Resize::kBilinear, .weighting = 2},
      {.kernel_scale = 3, .prescale = 1.7, .resize = Resize::kNearest, .weighting = 3},
      {.prescale = 1.3, .resize = Resize::kBicubic, .noise = 2, .weighting = 4},
      {.kernel_scale = 0.5F, .prescale = 3, .resize = Resize::kLanczos, .weighting = 6},
      {.subject = Subject::kChangeToReference, .prescale = 0.5, .resize = Resize::kBilinear},
      {.subject = Subject::kChange, .prescale = 2, .resize = Resize::kBicubic}};
  for (size_t i = 0; i < settings.size(); ++i) {
    SCOPED_TRACE(i);
    const Speed kernel(settings[i]);
    Format format = kernel.trial_format({.chroma = Chroma::k444, .depth = i % 2 == 0 ? 16 : 8});
    // Even sides have a fast path of their own.
    format.width &= ~1;
    format.height &= ~1;
    FramePool frames(format);
    const Clip clip =
        paint_clip(Pattern::kNatural, i, 3 - settings[i].channels(), 2, [&] { return frames.take(); });
    EXPECT_GT(expect_bodies_agree(kernel, clip), 0U);
  }
}

// Bars, waves and a lone dot, with ever less noise: from a regular covariance to one of low rank.
TEST(SpeedBodies, AgreeOnIllConditionedPlanes) {
  const Speed kernel({.noise = 0.19F, .floor = 0.1F, .weighting = 5});
  FramePool frames({320, 240, Chroma::k444, 16});
  const Clip clip = paint_clip(Pattern::kFlat, 1, 9, 1, [&] { return frames.take(); });
  std::mt19937 random(4);
  for (size_t time = 0; time < clip.reference.size(); ++time) {
    const uint32_t noise = std::array{256, 4, 1}[time / 3];
    for (const Frame& frame : {clip.reference[time], clip.distorted[time][0]}) {
      for (int y = 0; y < 240; ++y) {
        auto* u = reinterpret_cast<uint16_t*>(frame.writable_row(1, y));
        auto* v = reinterpret_cast<uint16_t*>(frame.writable_row(2, y));
        for (int x = 0; x < 320; ++x) {
          const std::array<int, 3> shapes = {x / 50 % 3 * 30000, std::abs((x + 2 * y) % 96 - 48) * 1000,
                                             x == 160 && y == 112 ? 60000 : 0};
          u[x] = shapes[time % 3] + random() % noise;
          v[x] = shapes[time % 3] / 100 + y / 40 % 2 * 500 + random() % noise;
        }
      }
    }
  }
  const size_t scored = expect_bodies_agree(kernel, clip);
  EXPECT_GT(scored, 0U);
  EXPECT_LT(scored, 2 * clip.reference.size());
}

}  // namespace
}  // namespace isobit::kernels::speed
