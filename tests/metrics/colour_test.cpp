// ciede, psnr_hvs and float_psnr.
#include <cmath>
#include <complex>
#include <numbers>
#include <random>

#include "helpers.h"
#include "kernels/ciede/definition.h"
#include "kernels/psnr_hvs/definition.h"

namespace isobit::metrics {
namespace {

using test::painted_clip;
using test::score_metrics;
using testing::ElementsAre;
using testing::HasSubstr;

using Triple = std::array<uint16_t, 3>;

kernels::Clip flat_clip(const Format& format, const Triple& reference, const Triple& distorted) {
  kernels::Clip clip = painted_clip(format);
  const auto fill = [&](const Frame& frame, int plane, uint16_t value) {
    for (int y = 0; y < format.plane_height(plane); ++y) {
      std::byte* row = frame.writable_row(plane, y);
      if (format.depth == 8) std::fill_n(row, format.plane_width(plane), static_cast<std::byte>(value));
      if (format.depth > 8) std::fill_n(reinterpret_cast<uint16_t*>(row), format.plane_width(plane), value);
    }
  };
  for (int plane = 0; plane < 3; ++plane) {
    fill(clip.reference[0], plane, reference[plane]);
    fill(clip.distorted[0][0], plane, distorted[plane]);
  }
  return clip;
}

std::string refusal(const std::string& metric, const Format& format) {
  return test::message_of<InputError>([&] { Suite({{}, {metric}}).for_video(format).check("clip"); });
}

// The CIE's formula, with its angles, in doubles.
double textbook_difference(const kernels::ciede::Lab<float>& first,
                           const kernels::ciede::Lab<float>& second) {
  constexpr double kDegree = std::numbers::pi / 180;
  const auto weight = [](double c) { return std::sqrt(1 / (1 + std::pow(25 / c, 7))); };
  const double stretch =
      1.5 - weight((std::hypot(first.a, first.b) + std::hypot(second.a, second.b)) / 2) / 2;
  const std::complex<double> from(first.a * stretch, first.b);
  const std::complex<double> to(second.a * stretch, second.b);
  const double chroma = (std::abs(from) + std::abs(to)) / 2;
  const double turn = std::arg(to / from);
  const double hue = std::fmod((std::arg(from) + turn / 2) / kDegree + 360, 360);
  const auto cosine = [&](int times, int phase) { return std::cos((times * hue + phase) * kDegree); };
  const double t =
      1 - 0.17 * cosine(1, -30) + 0.24 * cosine(2, 0) + 0.32 * cosine(3, 6) - 0.2 * cosine(4, -63);
  const double offset = std::pow((first.lightness + second.lightness) / 2 - 50, 2);
  const double dl =
      (second.lightness - first.lightness) / (0.65 * (1 + 0.015 * offset / std::sqrt(20 + offset)));
  const double dc = (std::abs(to) - std::abs(from)) / (1 + 0.045 * chroma);
  const double dh = 2 * std::sqrt(std::abs(from * to)) * std::sin(turn / 2) / (4 * (1 + 0.015 * chroma * t));
  const double rotation =
      -2 * weight(chroma) * std::sin(60 * kDegree * std::exp(-std::pow((hue - 275) / 25, 2)));
  return std::sqrt(dl * dl + dc * dc + dh * dh + rotation * dc * dh);
}

TEST(Ciede, FollowsTheFormulaWithAngles) {
  std::mt19937 random(1);
  const auto colour = [&] {
    std::array<float, 3> samples{};
    for (float& sample : samples) sample = static_cast<float>(random() % 1024) / 4;
    return kernels::ciede::to_lab(samples[0], samples[1], samples[2]);
  };
  for (int i = 0; i < 20000; ++i) {
    const auto first = colour();
    const auto second = colour();
    ASSERT_NEAR(kernels::ciede::difference(first, second), textbook_difference(first, second), 5e-4) << i;
  }
}

// The values are libvmaf's.
TEST(Ciede, GivesKnownValuesInEveryLayout) {
  const auto red = kernels::ciede::to_lab(81.0F, 90.0F, 240.0F);
  EXPECT_NEAR(red.lightness, 51.379257, 1e-4);
  EXPECT_NEAR(red.a, 71.776566, 1e-4);
  EXPECT_NEAR(red.b, 69.200989, 1e-4);
  for (const kernels::Clip& clip : {flat_clip({5, 3}, {81, 90, 240}, {84, 100, 230}),
                                    flat_clip({7, 2, Chroma::k422, 10}, {324, 360, 960}, {336, 400, 920})}) {
    EXPECT_NEAR(score_metrics({"ciede"}, clip).at("ciede2000")[0], 34.81892361171121, 1e-4);
  }
}

TEST(PsnrHvs, TransformsAKnownRow) {
  std::array row = {10, 200, 33, 47, 255, 0, 128, 91};
  kernels::psnr_hvs::transform<1>(row.data());
  EXPECT_THAT(row, ElementsAre(270, -21, -37, 1, 14, -142, -174, 88));
}

// A flat error has only the DC term, which nothing masks.
TEST(PsnrHvs, WeighsAFlatErrorByItsPlane) {
  const test::Table table =
      score_metrics({"psnr_hvs"}, flat_clip({16, 16, Chroma::k420, 12}, {4095, 0, 9}, {0, 4095, 9}));
  const double luma = std::pow(1.6193873005, 2);
  const double cb = std::pow(1.91113096927, 2);
  EXPECT_NEAR(table.at("psnr_hvs_y")[0], -10 * std::log10(luma), 1e-3);
  EXPECT_NEAR(table.at("psnr_hvs_cb")[0], -10 * std::log10(cb), 1e-3);
  EXPECT_EQ(table.at("psnr_hvs_cr")[0], 84);
  EXPECT_NEAR(table.at("psnr_hvs")[0], -10 * std::log10(0.8 * luma + 0.1 * cb), 1e-3);
}

TEST(FloatPsnr, RoundsSquaresAboveTwelveBits) {
  const test::Table shallow = score_metrics({"psnr", "float_psnr"}, painted_clip({33, 9, Chroma::k420, 12}));
  EXPECT_EQ(shallow.at("float_psnr"), shallow.at("psnr_y"));
  // 4097^2 is 16785409, halfway between two floats.
  const test::Table deep = score_metrics({"float_psnr"}, flat_clip({4, 4, Chroma::k420, 16}, {4097}, {0}));
  EXPECT_NEAR(deep.at("float_psnr")[0], 10 * std::log10(65535.0 * 65535 / 16785408), 1e-13);
}

TEST(ColourMetrics, APerfectCopyScoresTheCap) {
  const kernels::Clip clip = painted_clip({17, 23, Chroma::k420, 10}, 1, kernels::Pattern::kIdentical);
  const test::Table table = score_metrics({"ciede", "psnr_hvs", "float_psnr"}, clip);
  EXPECT_EQ(table.size(), 6);
  for (const auto& [name, values] : table) EXPECT_THAT(values, ElementsAre(72)) << name;
}

TEST(ColourMetrics, RefusalsNameTheLimit) {
  for (const char* metric : {"ciede", "psnr_hvs"}) {
    EXPECT_THAT(refusal(metric, {64, 64, Chroma::k400}), HasSubstr("needs chroma"));
    EXPECT_FALSE(Suite({{}, {metric}})
                     .for_video({64, 64, Chroma::k444, 8, {Colour::Matrix::kRgb}})
                     .lead_form()
                     .colour.is_rgb());
  }
  EXPECT_THAT(refusal("psnr_hvs", {64, 64, Chroma::k420, 13}), HasSubstr("at most 12 bits"));
  EXPECT_THAT(refusal("psnr_hvs", {64, 15}), HasSubstr("at least 16x16"));
  EXPECT_THAT(refusal("psnr_hvs", {15, 64, Chroma::k422}), HasSubstr("at least 16x8"));
  EXPECT_EQ(refusal("psnr_hvs", {8, 8, Chroma::k444}), "");
}

}  // namespace
}  // namespace isobit::metrics
