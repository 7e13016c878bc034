// The SSIM family on what the harness's clips lack: RGB, full range, long batches and the whole pyramid.
#include "kernels/ssim/ssim.h"

#include "engine/device_clip.h"
#include "kernels/ssimulacra2/ssimulacra2.h"
#include "kernels/targets.h"
#include "support/devices.h"
#include "support/support.h"

namespace isobit::kernels {
namespace {

void expect_same_everywhere(const Kernel& kernel, const Format& format, Pattern pattern, int frames = 1,
                            int videos = 1) {
  SCOPED_TRACE(format.describe());
  FramePool pool(format);
  const Clip clip = paint_clip(pattern, 5, frames, videos, [&] { return pool.take(); });
  const std::vector<uint64_t> expected = run_reference(kernel, clip);
  // The best target comes first, so it is the one left in force.
  const std::vector<std::string>& targets = simd_targets();
  for (auto target = targets.rbegin(); target != targets.rend(); ++target) {
    force_simd_target(*target);
    Scratch scratch;
    EXPECT_EQ(run_simd(kernel, clip, scratch), expected) << *target;
  }
  ThreadPool threads;
  for (const auto& device : test::all_devices()) {
    EXPECT_EQ(engine::DeviceClip(*device, kernel, clip, threads).run(), expected) << device->info().name;
  }
}

TEST(Ssimulacra2, StillsAreTheSameEverywhere) {
  constexpr Colour kRgb = {.matrix = Colour::Matrix::kRgb, .full_range = true};
  expect_same_everywhere(Ssimulacra2(), {131, 115, Chroma::k444, 8, kRgb}, Pattern::kNatural);
  expect_same_everywhere(Ssimulacra2(), {40, 33, Chroma::k444, 16, kRgb}, Pattern::kNoise);
  expect_same_everywhere(Ssimulacra2(), {33, 40, Chroma::k400, 8, {.full_range = true}}, Pattern::kExtremes);
}

TEST(Ssimulacra2, LongBatchesOfFullRangeVideoAreTheSameEverywhere) {
  expect_same_everywhere(Ssimulacra2(Colour::Matrix::kBt601),
                         {21, 18, Chroma::k420, 10, {.full_range = true}}, Pattern::kNoise, 7, 2);
}

TEST(Ssimulacra2, RefusesHdr) {
  EXPECT_THAT(Ssimulacra2().refusal({64, 64, Chroma::k420, 10, {.transfer = Colour::Transfer::kHlg}}),
              testing::Optional(testing::HasSubstr("SDR")));
}

TEST(Ssim, TheWholePyramidAndTallPlanesAreTheSameEverywhere) {
  expect_same_everywhere(Ssim(1, 5), {181, 177, Chroma::k400, 16}, Pattern::kExtremes);
  expect_same_everywhere(Ssim(0, 1), {20, 600, Chroma::k400, 8}, Pattern::kNatural);
  expect_same_everywhere(Ssim(0, 1), {1001, 900, Chroma::k400, 10}, Pattern::kNatural);
}

}  // namespace
}  // namespace isobit::kernels
