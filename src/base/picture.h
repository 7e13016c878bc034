// Pictures as kernels see them: planar views that own nothing.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "base/colour.h"

namespace isobit {

// The largest width and height. Kernels size their accumulators by it.
inline constexpr int kMaxDimension = 16384;

enum class Chroma : uint8_t { k400, k420, k422, k444 };

// Which field of an interlaced picture is shown first.
enum class Fields : uint8_t { kProgressive, kTopFirst, kBottomFirst };

struct Format {
  int width = 0;
  int height = 0;
  Chroma chroma = Chroma::k420;
  int depth = 8;  // 8 to 16. Above 8, a sample is the low bits of a uint16_t.
  Colour colour{};

  int planes() const { return chroma == Chroma::k400 ? 1 : 3; }
  // The plane that shows the most: luma, or green.
  int detailed_plane() const { return colour.is_rgb() && planes() > 1 ? 1 : 0; }
  int sample_bytes() const { return depth > 8 ? 2 : 1; }
  int max_sample() const { return (1 << depth) - 1; }
  int shift_x(int plane) const { return plane > 0 && chroma != Chroma::k444 ? 1 : 0; }
  int shift_y(int plane) const { return plane > 0 && chroma == Chroma::k420 ? 1 : 0; }
  // Stored sizes: subsampled chroma rounds up.
  int plane_width(int plane) const { return (width + shift_x(plane)) >> shift_x(plane); }
  int plane_height(int plane) const { return (height + shift_y(plane)) >> shift_y(plane); }
  size_t row_bytes(int plane) const { return static_cast<size_t>(plane_width(plane)) * sample_bytes(); }

  // FFmpeg's name for this layout, such as "yuv420p10le".
  std::string pixel_format() const;
  // Such as "1920x1080 yuv420p".
  std::string describe() const;

  friend bool operator==(const Format&, const Format&) = default;
};

// Rows of samples at any address and pitch that suit the sample type. Only the first `width` samples of
// a row may be read.
struct Plane {
  const std::byte* data = nullptr;
  ptrdiff_t pitch = 0;  // In bytes.
  int width = 0;
  int height = 0;

  template <class Sample>
  const Sample* row(int y) const {
    return reinterpret_cast<const Sample*>(data + y * pitch);
  }
};

// Y, Cb and Cr in host memory. No sample exceeds format.max_sample().
struct Picture {
  Format format;
  std::array<Plane, 3> planes;
  Plane alpha = {};  // It has luma's size and depth. An opaque picture has no data here.
  Fields fields = Fields::kProgressive;
  Stated stated = {};

  const Plane& luma() const { return planes[0]; }
  // For plain code; loops that need speed take rows.
  int sample(int plane, int x, int y) const {
    return format.depth > 8 ? planes[plane].row<uint16_t>(y)[x] : planes[plane].row<uint8_t>(y)[x];
  }
};

}  // namespace isobit
