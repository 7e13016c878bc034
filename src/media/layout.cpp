#include "media/layout.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/integer.h"

namespace isobit::media {
namespace {

static_assert(std::endian::native == std::endian::little, "stored words are used as they are");

struct Extraction {
  bool swap = false;
  int shift = 0;
  int mask = 0xffff;
  int repeat_x = 0;
  int repeat_y = 0;
};

// kStep counts samples. It is a constant so that the loop vectorises; 0 takes `step`, in bytes.
template <class Sample, int kStep>
void unpack_row(const std::byte* from, int step, Extraction how, Sample* to, int width) {
  const size_t stride = kStep != 0 ? kStep * sizeof(Sample) : step;
  for (int x = 0; x < width; ++x) {
    Sample word;
    std::memcpy(&word, from + x * stride, sizeof word);
    if constexpr (sizeof(Sample) == 2) {
      if (how.swap) word = static_cast<Sample>(word << 8 | word >> 8);
      word = static_cast<Sample>(word >> how.shift & how.mask);
    }
    to[x] = word;
  }
}

template <class Sample>
void unpack_plane(const Plane& stored, const Layout::Component& component, Extraction how, const Frame& frame,
                  int plane) {
  constexpr int kBytes = sizeof(Sample);
  const auto unpack = component.step == kBytes       ? unpack_row<Sample, 1>
                      : component.step == 2 * kBytes ? unpack_row<Sample, 2>
                      : component.step == 3 * kBytes ? unpack_row<Sample, 3>
                      : component.step == 4 * kBytes ? unpack_row<Sample, 4>
                                                     : unpack_row<Sample, 0>;
  const Plane& target = frame.picture.planes[plane];
  for (int y = 0; y < target.height; ++y) {
    auto* row = reinterpret_cast<Sample*>(frame.writable_row(plane, y));
    unpack(stored.row<std::byte>(y >> how.repeat_y) + component.offset, component.step, how, row,
           (target.width + how.repeat_x) >> how.repeat_x);
    if (how.repeat_x == 0) continue;
    for (int x = target.width; x-- > 0;) row[x] = row[x / 2];
  }
}

uint32_t palette_entry(const StoredPlanes& stored, int x, int y) {
  return stored[1].row<uint32_t>(0)[stored[0].row<uint8_t>(y)[x]];
}

// The first plane gets the byte that lies `shift` bits up in an entry, and each further plane the next lower.
void unpack_palette(const StoredPlanes& stored, int shift, const Frame& frame) {
  for (int plane = 0; plane < frame.picture.format.planes(); ++plane) {
    for (int y = 0; y < frame.picture.format.height; ++y) {
      std::byte* row = frame.writable_row(plane, y);
      for (int x = 0; x < frame.picture.format.width; ++x) {
        row[x] = static_cast<std::byte>(palette_entry(stored, x, y) >> (shift - 8 * plane));
      }
    }
  }
}

}  // namespace

Format Layout::format(int width, int height) const {
  Format format{width, height, chroma, depth};
  if (rgb) format.colour.matrix = Colour::Matrix::kRgb;
  format.colour.full_range = rgb || name.starts_with("yuvj");
  return format;
}

Layout Layout::planar(Chroma chroma, int depth) {
  const Format format{0, 0, chroma, depth};
  Layout layout{format.pixel_format(), chroma, depth, false, {}};
  for (int plane = 0; plane < format.planes(); ++plane) {
    layout.components.push_back({plane, format.sample_bytes()});
  }
  return layout;
}

bool Layout::is_planar() const {
  if (rgb || repeats_chroma()) return false;
  const Format ours = format(0, 0);
  for (int plane = 0; plane < ours.planes(); ++plane) {
    if (components[plane] != Component{plane, ours.sample_bytes()}) return false;
  }
  return !big_endian;
}

std::string Layout::describe_repeat() const {
  return "chroma repeated from " + name + " to " + format(0, 0).pixel_format();
}

StoredPlanes Layout::tight_planes(int width, int height) const {
  const Format ours = format(width, height);
  StoredPlanes planes;
  for (int i = 0; i < std::ssize(components); ++i) {
    const int sized_as = i < ours.planes() ? i : 0;
    Plane& plane = planes[components[i].plane];
    const int across = ceil_div(ours.plane_width(sized_as), sized_as > 0 ? 1 + repeat_x : 1);
    plane.pitch = plane.width = std::max(plane.width, components[i].step * across);
    plane.height = ceil_div(ours.plane_height(sized_as), sized_as > 0 ? 1 + repeat_y : 1);
  }
  return planes;
}

void Layout::unpack(const StoredPlanes& stored, int planes, const Frame& frame) const {
  if (palette) return unpack_palette(stored, 16, frame);
  // Where nothing is shifted, the high bits should be zero, and are kept for the check on depth.
  const bool shifted = std::ranges::any_of(components, [](const Component& c) { return c.shift != 0; });
  const int mask = shifted ? (1 << depth) - 1 : 0xffff;
  const auto unpack_one = depth > 8 ? unpack_plane<uint16_t> : unpack_plane<uint8_t>;
  for (int plane = 0; plane < planes; ++plane) {
    const Component& component = components[plane];
    const Extraction how{big_endian, component.shift, mask, plane > 0 ? repeat_x : 0,
                         plane > 0 ? repeat_y : 0};
    unpack_one(stored[component.plane], component, how, frame, plane);
  }
}

void Layout::unpack_alpha(const StoredPlanes& stored, const Frame& frame) const {
  if (palette) return unpack_palette(stored, 24, frame);
  Layout{name, Chroma::k400, depth, big_endian, {components.back()}}.unpack(stored, 1, frame);
}

bool Layout::is_opaque(const StoredPlanes& stored, int width, int height) const {
  if (!palette && components.size() % 2 != 0) return true;
  const Component& alpha = components.back();
  unsigned common = ~0U;
  unsigned any = 0;
  for (int y = 0; y < height; ++y) {
    const uint8_t* at = stored[alpha.plane].row<uint8_t>(y) + alpha.offset;
    for (int x = 0; x < width; ++x, at += alpha.step) {
      const unsigned word = palette      ? palette_entry(stored, x, y) >> 24
                            : depth == 8 ? at[0]
                            : big_endian ? at[0] << 8 | at[1]
                                         : at[1] << 8 | at[0];
      common &= word;
      any |= word;
    }
  }
  // Windows pads RGB to 32 bits with a byte of zero, which FFmpeg takes for alpha.
  if (any == 0 && name == "bgra") return true;
  // Only the top 8 bits count, since FFmpeg deepens an alpha of 255 to 1020.
  return std::countr_one(common >> (alpha.shift + depth - 8)) >= 8;
}

}  // namespace isobit::media
