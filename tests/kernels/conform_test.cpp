#include "kernels/conform/conform.h"

#include <array>
#include <cstring>
#include <random>

#include "kernels/patterns.h"
#include "kernels/targets.h"
#include "support/support.h"

namespace isobit::kernels {
namespace {

using Samples = std::array<int, 3>;
constexpr Colour kFull{.full_range = true};
constexpr Colour kRgb{.matrix = Colour::Matrix::kRgb, .full_range = true};

Frame convert(const Picture& source, const Format& to) {
  Frame target = FramePool(to).take();
  Conversion(source.format, to, to.planes()).reference(source, target.writable_row(0, 0));
  return target;
}

// What a flat picture becomes, enlarged one way and reduced the other.
Samples convert_flat(Samples samples, int depth, Colour colour, int to_depth, Colour to_colour,
                     Chroma chroma = Chroma::k444) {
  const Frame source = FramePool({1, 9, chroma, depth, colour}).take();
  for (int plane = 0; plane < source.picture.format.planes(); ++plane) {
    for (int y = 0; y < 9; ++y) std::memcpy(source.writable_row(plane, y), &samples[plane], 2);
  }
  const Frame target = convert(source.picture, {5, 4, Chroma::k444, to_depth, to_colour});
  return {target.picture.sample(0, 4, 3), target.picture.sample(1, 0, 0), target.picture.sample(2, 2, 1)};
}

TEST(Conform, AGreaterDepthIsAShift) {
  for (const Colour colour : {Colour{}, kFull}) {
    const Frame source = FramePool({33, 17, Chroma::k420, 8, colour}).take();
    paint(source, Pattern::kNoise, 1, 0, 0);
    const Frame target = convert(source.picture, {33, 17, Chroma::k420, 10, colour});
    for (int plane = 0; plane < 3; ++plane) {
      for (int y = 0; y < source.picture.planes[plane].height; ++y) {
        for (int x = 0; x < source.picture.planes[plane].width; ++x) {
          ASSERT_EQ(target.picture.sample(plane, x, y), source.picture.sample(plane, x, y) << 2);
        }
      }
    }
  }
}

TEST(Conform, RangesMeetAtTheirEnds) {
  EXPECT_EQ(convert_flat({255, 128, 255}, 8, kFull, 8, {}), (Samples{235, 128, 240}));
  EXPECT_EQ(convert_flat({0, 128, 0}, 8, kFull, 10, {}), (Samples{64, 512, 62}));
  EXPECT_EQ(convert_flat({940, 512, 960}, 10, {}, 16, kFull), (Samples{65535, 32768, 65535}));
  EXPECT_EQ(convert_flat({3, 128, 128}, 8, {}, 8, kFull), (Samples{0, 128, 128}));
}

TEST(Conform, ColourBarsHaveTheStandardsCodes) {
  EXPECT_EQ(convert_flat({255, 0, 0}, 8, kRgb, 8, {}), (Samples{63, 102, 240}));
  EXPECT_EQ(convert_flat({0, 255, 0}, 8, kRgb, 8, {.matrix = Colour::Matrix::kBt601}),
            (Samples{145, 54, 34}));
  EXPECT_EQ(convert_flat({127, 960, 471}, 10, {}, 8, kRgb), (Samples{0, 0, 255}));
}

TEST(Conform, GreyGainsNeutralChroma) {
  EXPECT_EQ(convert_flat({200}, 8, {}, 10, {}, Chroma::k400), (Samples{800, 512, 512}));
  EXPECT_EQ(convert_flat({200}, 8, kFull, 8, kRgb, Chroma::k400), (Samples{200, 200, 200}));
}

TEST(Conform, DoublingUsesTheCubicAtAQuarter) {
  const Conversion::Axis axis(8, 16);
  EXPECT_EQ(axis.first[5], 1);
  EXPECT_EQ((std::array{axis.weight(5, 0), axis.weight(5, 1), axis.weight(5, 2), axis.weight(5, 3)}),
            (std::array{-1382, 14284, 3943, -461}));
}

TEST(Conform, VectorsGiveTheReferenceAtAnyRatio) {
  std::minstd_rand random(1);
  const auto format = [&] {
    const auto side = [&](unsigned most) { return static_cast<int>(1 + random() % (1 + random() % most)); };
    return Format{side(400), side(12), Chroma::k420, random() % 2 == 0 ? 8 : 16};
  };
  Scratch scratch;
  for (const std::string& name : simd_targets()) {
    force_simd_target(name);
    for (int i = 0; i < 200; ++i) {
      const Frame source = FramePool(format()).take();
      paint(source, Pattern::kNoise, i, 0, 0);
      const Format to = format();
      const Frame expected = convert(source.picture, to);
      const Frame found = FramePool(to).take();
      scratch.reset();
      Conversion(source.picture.format, to, 3).simd(source.picture, found.writable_row(0, 0), 0, 1, scratch);
      for (int plane = 0; plane < 3; ++plane) {
        for (int y = 0; y < to.plane_height(plane); ++y) {
          ASSERT_EQ(
              std::memcmp(found.writable_row(plane, y), expected.writable_row(plane, y), to.row_bytes(plane)),
              0)
              << name << ": " << source.picture.format.describe() << " to " << to.describe();
        }
      }
    }
  }
  force_simd_target(simd_targets().front());
}

}  // namespace
}  // namespace isobit::kernels
