// The SSIM family on what the harness's clips lack: RGB, full range, long batches and the whole pyramid.
#include "kernels/ssim/ssim.h"

#include "everywhere.h"
#include "kernels/ssimulacra2/ssimulacra2.h"
#include "support/support.h"

namespace isobit::kernels {
namespace {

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
