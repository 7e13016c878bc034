#include <cmath>

#include "everywhere.h"
#include "powers.h"

namespace isobit::kernels {
namespace {

TEST(Stages, PointwiseStagesAndPowersAreTheSameEverywhere) {
  for (const Format& format :
       {Format{1, 1}, Format{3, 2}, Format{261, 19, Chroma::k400, 10}, Format{37, 45, Chroma::k400, 16}})
    expect_same_everywhere(Powers(), format, Pattern::kNoise, 2, 2);
}

TEST(Stages, TermsAreSummedOverThePicture) {
  FramePool pool({37, 21, Chroma::k400});
  const Clip clip = paint_clip(Pattern::kNoise, 1, 1, 1, [&] { return pool.take(); });
  double sum = 0;
  for (int i = 0; i < 37 * 21; ++i)
    sum += std::log2(clip.reference[0].picture.sample(0, i % 37, i / 37) + 2.0);
  EXPECT_NEAR(static_cast<double>(run_reference(Powers(), clip)[0]) / 0x1p26, sum, 1e-3);
}

}  // namespace
}  // namespace isobit::kernels
