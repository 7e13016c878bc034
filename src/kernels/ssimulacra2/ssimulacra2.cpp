#include "kernels/ssimulacra2/ssimulacra2.h"

#include <algorithm>

#include "base/integer.h"
#include "kernels/conform/conform.h"
#include "kernels/light/colorimetry.h"

namespace isobit::kernels {
namespace {

// The metric's fitted weights: X at each of six scales, then Y, then B.
constexpr auto kWeights = std::to_array<Ssimulacra2::Weights>({
    {0, 0.0007376606707406586, 0, 0, 0.0007793481682867309, 0},
    {0, 0.0004371155730107379, 0, 1.1041726426657346, 0.00066284834129271, 0.00015231632783718752},
    {0, 0.0016406437456599754, 0, 1.8422455520539298, 11.441172603757666, 0},
    {0.0007989109436015163, 0.000176816438078653, 0, 1.8787594979546387, 10.94906990605142, 0},
    {0.0007289346991508072, 0.9677937080626833, 0, 0.00014003424285435884, 0.9981766977854967,
     0.00031949755934435053},
    {0.0004550992113792063, 0, 0, 0.0013648766163243398, 0, 0},
    {0, 0, 0, 7.466890328078848, 0, 17.445833984131262},
    {0.0006235601634041466, 0, 0, 6.683678146179332, 0.00037724407979611296, 1.027889937768264},
    {225.20515300849274, 0, 0, 19.213238186143016, 0.0011401524586618361, 0.001237755635509985},
    {176.39317598450694, 0, 0, 24.43300999870476, 0.28520802612117757, 0.0004485436923833408},
    {0, 0, 0, 34.77906344483772, 44.835625328877896, 0},
    {0, 0, 0, 0, 0, 0},
    {0, 0.0008680556573291698, 0, 0, 0, 0},
    {0, 0.0005313191874358747, 0, 0.00016533814161379112, 0, 0},
    {0, 0, 0, 0.0004179171803251336, 0.0017290828234722833, 0},
    {0.0020827005846636437, 0, 0, 8.826982764996862, 23.19243343998926, 0},
    {95.1080498811086, 0.9863978034400682, 0.9834382792465353, 0.0012286405048278493, 171.2667255897307,
     0.9807858872435379},
    {0, 0, 0, 0.0005130064588990679, 0, 0.00010854057858411537},
});

// Video's primaries are taken for BT.709's. RGB that spells out sRGB's curve is the form of a wider still.
std::optional<std::array<float, 9>> to_srgb(const Colour& colour) {
  if (!colour.is_rgb() || colour.transfer != Colour::Transfer::kSrgb) return std::nullopt;
  const Matrix3 matrix = to_xyz({}).inverse() * to_xyz({.primaries = colour.primaries});
  std::array<float, 9> entries{};
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = static_cast<float>(matrix[i / 3][i % 3]);
  return entries;
}

}  // namespace

// A still is seen as the RGB that a viewer decodes. Colours outside sRGB count, as they do in the original,
// so where either has a profile or the primaries differ, both go to BT.2020's.
Format Ssimulacra2::form(const Offer& offer) const {
  Format format = offer.common;
  const Colour& own = offer.reference.colour;
  // A Y'CbCr still has BT.1886's curve where it meets a video, and is then a frame of one.
  const bool still = offer.is_still && (own.is_rgb() || own.profile != nullptr || offer.has_alpha ||
                                        own.transfer != Colour::Transfer::kSdr);
  if (!still || format.colour.is_hdr() || (matrix_ && !own.is_rgb())) return format;
  format.chroma = Chroma::k444;
  format.colour = {.matrix = Colour::Matrix::kRgb,
                   .full_range = true,
                   .primaries = format.colour.primaries,
                   .heeds_siting = format.colour.heeds_siting};
  if (own.profile != nullptr || offer.distorted.colour.profile != nullptr ||
      offer.distorted.colour.primaries != own.primaries || !is_known(own.primaries)) {
    format.colour.primaries = Colour::Primaries::kBt2020;
  }
  if (format.colour.primaries != Colour::Primaries::kBt709) format.colour.transfer = Colour::Transfer::kSrgb;
  // What is worked out from light or from alpha lies between the codes.
  if (offer.has_alpha || changes_light(offer.reference, format) || changes_light(offer.distorted, format))
    format.depth = 16;
  return format;
}

Ssimulacra2::Decoding Ssimulacra2::decoding(const Format& format) const {
  const bool full = format.colour.full_range || format.colour.is_rgb();
  const int level = 1 << (format.depth - 8);
  const double luma_range = full ? format.max_sample() : 219 * level;
  const double chroma_range = full ? format.max_sample() : 224 * level;
  const auto [red, blue] = luma_shares(matrix_.value_or(format.colour.matrix));
  const double red_cr = 2 * (1 - red) / chroma_range;
  const double blue_cb = 2 * (1 - blue) / chroma_range;
  return {.still = format.colour.is_rgb() || (full && format.chroma == Chroma::k400),
          .to_srgb = to_srgb(format.colour),
          .black = static_cast<float>(full ? 0 : 16 * level),
          .neutral = static_cast<float>(128 * level),
          .luma_gain = static_cast<float>(1 / luma_range),
          .red_cr = static_cast<float>(red_cr),
          .green_cb = static_cast<float>(blue * blue_cb / (1 - red - blue)),
          .green_cr = static_cast<float>(red * red_cr / (1 - red - blue)),
          .blue_cb = static_cast<float>(blue_cb)};
}

// A scale exists if the one before it has 8x8 pixels.
int Ssimulacra2::scales(const Format& format) {
  int count = 1;
  while (count < kMostScales && ceil_div(std::min(format.width, format.height), 1 << (count - 1)) >= 8)
    ++count;
  return count;
}

// With fewer than six scales the original skips no rows of its table, so the channels take each other's.
const Ssimulacra2::Weights& Ssimulacra2::weights(const Format& format, int scale, int channel) {
  return kWeights[channel * scales(format) + scale];
}

Ssimulacra2::Maps Ssimulacra2::maps(const Format& format, int scale, int channel) {
  const Weights& row = weights(format, scale, channel);
  if (row[kStructure] != 0 || row[kFourthPowers + kStructure] != 0) return Maps::kAll;
  return row == Weights{} ? Maps::kNone : Maps::kEdges;
}

double Ssimulacra2::mean(std::span<const uint64_t> sums, const Format& format, int scale, int channel,
                         int sum) {
  const auto limb = [&](int i) {
    return static_cast<double>(sums[first_word(scale, channel) + sum * kLimbs + i]);
  };
  const int pixels = ceil_div(format.width, 1 << scale) * ceil_div(format.height, 1 << scale);
  return (limb(0) * 0x1p-14 + (limb(1) * 0x1p-38 + limb(2) * 0x1p-62)) / pixels;
}

std::optional<std::string> Ssimulacra2::refusal(const Format& format) const {
  if (format.colour.is_hdr()) return "it needs SDR, not PQ or HLG";
  if (!is_rgb_or_ycbcr(format.colour.matrix))
    return "it needs RGB or Y'CbCr, not " + name_of(format.colour.matrix);
  return Kernel::refusal({format.width, format.height});
}

}  // namespace isobit::kernels
