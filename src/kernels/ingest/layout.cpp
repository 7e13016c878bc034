#include "kernels/ingest/layout.h"

#include <array>
#include <bit>

#include <fmt/core.h>

#include "base/error.h"
#include "base/integer.h"

namespace isobit::kernels {
namespace {

// A set of bit depths.
constexpr uint32_t depths(int least, int most) { return (2U << most) - (1U << least); }

struct Traits {
  std::string_view name;
  uint32_t depths;
  // The rest is of layouts with one stored plane: the fields of Y, Cb and Cr, or of R, G and B.
  Chroma chroma = Chroma::k444;
  std::array<uint32_t, 3> first = {};
  uint32_t step = 0;  // Of the second and third.
};

constexpr uint32_t kRgbDepths = depths(8, 8) | depths(16, 16);
constexpr std::array<Traits, 13> kTraits = {{
    {"planar", depths(8, 16)},
    {"high-aligned planar", depths(9, 16)},
    {"semi-planar", depths(8, 16)},
    {"YUYV", depths(8, 16), Chroma::k422, {0, 1, 3}, 4},
    {"UYVY", depths(8, 8), Chroma::k422, {1, 0, 2}, 4},
    {"V210", depths(10, 10), Chroma::k422, {1, 0, 2}, 4},
    {"AYUV", depths(8, 8), Chroma::k444, {1, 2, 3}, 4},
    {"VUYX", depths(8, 8), Chroma::k444, {2, 1, 0}, 4},
    {"Y410", depths(10, 10), Chroma::k444, {1, 0, 2}, 3},
    {"XV36", depths(12, 12), Chroma::k444, {1, 0, 2}, 4},
    {"RGB", kRgbDepths, Chroma::k444, {0, 1, 2}, 3},
    {"RGBA", kRgbDepths, Chroma::k444, {0, 1, 2}, 4},
    {"BGRA", kRgbDepths, Chroma::k444, {2, 1, 0}, 4},
}};

const Traits& traits_of(PixelLayout layout) { return kTraits.at(static_cast<size_t>(layout)); }
bool is_planar(PixelLayout layout) { return layout <= PixelLayout::kPlanarHigh; }
bool is_packed(PixelLayout layout) { return traits_of(layout).step != 0; }

}  // namespace

std::string_view name_of(PixelLayout layout) { return traits_of(layout).name; }

std::optional<Tiling> tiling_of_modifier(uint64_t modifier) {
  // From Linux's drm_fourcc.h.
  constexpr uint64_t kIntel = uint64_t{1} << 56;
  if (modifier == 0) return Tiling::kLinear;
  if (modifier == (kIntel | 2)) return Tiling::kIntelY;
  if (modifier == (kIntel | 9)) return Tiling::kIntel4;
  return std::nullopt;
}

std::optional<std::string> layout_refusal(PixelLayout layout, const Format& format) {
  const Traits& traits = traits_of(layout);
  if (format.width < 1 || format.width > kMaxDimension || format.height < 1 || format.height > kMaxDimension)
    return fmt::format("size: {}x{} is not within 1 to {}", format.width, format.height, kMaxDimension);
  if (format.depth < 8 || format.depth > 16 || (traits.depths >> format.depth & 1) == 0)
    return fmt::format("depth: the {} layout does not hold {} bits", traits.name, format.depth);
  constexpr std::array kChromas = {"4:0:0", "4:2:0", "4:2:2", "4:4:4"};
  const bool fixed = is_packed(layout) || format.colour.is_rgb();
  if (fixed ? format.chroma != traits.chroma : !is_planar(layout) && format.chroma == Chroma::k400) {
    return fmt::format("chroma: the {} layout does not hold {}{}", traits.name,
                       kChromas.at(static_cast<size_t>(format.chroma)), format.colour.is_rgb() ? " RGB" : "");
  }
  if (!is_planar(layout) && format.colour.is_rgb() != (layout >= PixelLayout::kRgb)) {
    return fmt::format("matrix: the {} layout does not hold {}", traits.name,
                       format.colour.is_rgb() ? "RGB" : "Y'CbCr");
  }
  return std::nullopt;
}

void refuse_excess(std::string_view picture, uint32_t bits, int depth) {
  if (bits >> depth == 0) return;
  throw InputError(
      "{} has a sample of {} bits, above the bit depth of {}; if the samples lie in the high bits, as in "
      "P010, "
      "give that layout, and if they only overshoot, ask for clamping",
      picture, std::bit_width(bits), depth);
}

StoredPlane StoredPlane::tiled(Tiling tiling) const {
  if (tiling == Tiling::kLinear) return *this;
  return {round_up<size_t>(row_bytes, kTileWidth), round_up<int>(rows, kTileRows), texel_bytes};
}

size_t StoredPlane::span_bytes(Tiling tiling, size_t pitch) const {
  const StoredPlane whole = tiled(tiling);
  return pitch * (whole.rows - 1) + whole.row_bytes;
}

std::optional<std::string> StoredPlane::pitch_refusal(Tiling tiling, size_t pitch) const {
  if (pitch < row_bytes) return fmt::format("pitch: {} is less than a row of {} bytes", pitch, row_bytes);
  if (pitch > UINT32_MAX) return fmt::format("pitch: {} is 4 GiB or more", pitch);
  if (tiling != Tiling::kLinear && pitch % kTileWidth != 0)
    return fmt::format("pitch: {} is not a multiple of a tile's {} bytes", pitch, kTileWidth);
  return std::nullopt;
}

std::vector<StoredPlane> stored_planes(PixelLayout layout, const Format& format) {
  const auto of_texels = [&](int plane, int texel_bytes) {
    return StoredPlane{static_cast<size_t>(format.plane_width(plane)) * texel_bytes,
                       format.plane_height(plane), texel_bytes};
  };
  const int bytes = format.sample_bytes();
  // V210 comes in groups of six pixels.
  if (layout == PixelLayout::kV210) return {{ceil_div<size_t>(format.width, 6) * 16, format.height, 4}};
  if (layout == PixelLayout::kY410) return {of_texels(1, 4)};
  if (is_packed(layout)) return {of_texels(1, static_cast<int>(traits_of(layout).step) * bytes)};
  if (layout == PixelLayout::kSemiPlanar) return {of_texels(0, bytes), of_texels(1, 2 * bytes)};
  if (format.planes() == 1) return {of_texels(0, bytes)};
  return {of_texels(0, bytes), of_texels(1, bytes), of_texels(2, bytes)};
}

Component component(PixelLayout layout, const Format& format, int plane) {
  const bool three_to_a_word = layout == PixelLayout::kV210 || layout == PixelLayout::kY410;
  const bool high = layout != PixelLayout::kPlanar && !three_to_a_word;
  const uint32_t shift = high ? 8 * format.sample_bytes() - format.depth : 0;
  if (is_packed(layout)) {
    const Traits& traits = traits_of(layout);
    const uint32_t step = plane == 0 ? traits.step >> format.shift_x(1) : traits.step;
    return {0, traits.first.at(plane), step, three_to_a_word, shift};
  }
  if (is_planar(layout) || plane == 0) return {.stored_plane = plane, .shift = shift};
  return {.stored_plane = 1, .first = plane == 1 ? 0U : 1U, .step = 2, .shift = shift};
}

}  // namespace isobit::kernels
