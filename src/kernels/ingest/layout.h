// The ways in which decoders and callers store a picture, and how the host reads them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/frame.h"

namespace isobit::kernels {

// A Format gives the depth and the chroma. Words are little-endian, and fields are listed from the lowest.
// "High" samples fill the top of 16 bits, and the bits below them are ignored.
enum class PixelLayout : uint8_t {
  kPlanar,      // Any format. Samples above the depth are clamped.
  kPlanarHigh,  // 9 to 16 bits.
  kSemiPlanar,  // Y, then Cb Cr pairs: NV12, NV16 and NV24, or high as in P010, P210, P416 and their kin.
  kYuyv,        // 4:2:2 as Y Cb Y Cr: YUYV, or high as in Y210 and Y212.
  kUyvy,        // 4:2:2 as Cb Y Cr Y, 8 bits.
  kV210,        // 4:2:2 as Cb Y Cr Y, three 10-bit fields to a word.
  kAyuv,        // 4:4:4 as A Y Cb Cr, 8 bits.
  kVuyx,        // 4:4:4 as Cr Cb Y X, 8 bits.
  kY410,        // 4:4:4 as Cb Y Cr, three 10-bit fields to a word.
  kXv36,        // 4:4:4 as Cb Y Cr X, 12 bits, high.
  kRgb,         // These three have 8 or 16 bits, and a format that is RGB.
  kRgba,
  kBgra,
};

// Intel's tiles are 128 bytes wide and 32 rows high.
enum class Tiling : uint8_t { kLinear, kIntelY, kIntel4 };
inline constexpr uint32_t kTileWidth = 128;
inline constexpr uint32_t kTileRows = 32;

std::string_view name_of(PixelLayout layout);
// Nothing for a DRM format modifier that is unknown, invalid or compressed.
std::optional<Tiling> tiling_of_modifier(uint64_t modifier);

// Why the layout cannot hold this format, starting with the field at fault, or nothing if it can. The
// functions below take only those that it can.
std::optional<std::string> layout_refusal(PixelLayout layout, const Format& format);

struct StoredPlane {
  // What is read of it: a tiled plane counts its whole tiles.
  StoredPlane tiled(Tiling tiling) const;
  // From its first byte to the last that is read.
  size_t span_bytes(Tiling tiling, size_t pitch) const;
  // Why it cannot have this pitch, or nothing if it can.
  std::optional<std::string> pitch_refusal(Tiling tiling, size_t pitch) const;

  size_t row_bytes = 0;
  int rows = 0;
  int texel_bytes = 1;  // Of an image that holds it. A texel of YUYV or UYVY is two pixels.
};

// One to three.
std::vector<StoredPlane> stored_planes(PixelLayout layout, const Format& format);

// Where one plane of a Picture is stored. Sample x of a row is in field `first` + x * `step`.
struct Component {
  int stored_plane = 0;
  uint32_t first = 0;
  uint32_t step = 1;
  // Whether three fields share a word. Otherwise a field has Format::sample_bytes().
  bool three_to_a_word = false;
  uint32_t shift = 0;  // The ignored bits of a high sample.

  friend bool operator==(const Component&, const Component&) = default;
};

Component component(PixelLayout layout, const Format& format, int plane);

// Whether the layout has room for samples above the depth.
inline bool can_exceed_depth(PixelLayout layout, int depth) {
  return layout == PixelLayout::kPlanar && depth % 8 != 0;
}
// Throws InputError, naming the picture, if `bits`, the OR of its samples, has one above the depth.
void refuse_excess(std::string_view picture, uint32_t bits, int depth);

// At any address.
struct HostPlane {
  const std::byte* data = nullptr;
  size_t pitch = 0;
  Tiling tiling = Tiling::kLinear;
};

// A frame of the pool's format, from its stored planes. Throws InputError for a layout or pitch that is
// refused.
Frame unpack(FramePool& pool, PixelLayout layout, std::span<const HostPlane> planes);

}  // namespace isobit::kernels
