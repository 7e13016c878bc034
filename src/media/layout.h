// How a pixel format stores its samples, and their unpacking to planes.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "base/frame.h"

namespace isobit::media {

// A stored picture has at most four planes; here a Plane's width counts bytes.
using StoredPlanes = std::array<Plane, 4>;

struct Layout {
  // Sample x of a row is the byte or 16-bit word at offset + x * step, shifted right.
  struct Component {
    int plane = 0;
    int step = 1;
    int offset = 0;
    int shift = 0;

    friend bool operator==(const Component&, const Component&) = default;
  };

  // Our own layout.
  static Layout planar(Chroma chroma, int depth);

  // Its colour is what the layout alone says: RGB, and the range of RGB and of the JPEG formats.
  Format format(int width, int height) const;
  // Whether Y, Cb and Cr are stored as in our own layout.
  bool is_planar() const;
  bool repeats_chroma() const { return repeat_x + repeat_y > 0; }
  // That conversion, as a report lists it.
  std::string describe_repeat() const;
  // The sizes of the planes of a picture that has no padding. Their addresses are left null.
  StoredPlanes tight_planes(int width, int height) const;
  // Fills the first `planes` planes of a pooled frame.
  void unpack(const StoredPlanes& stored, int planes, const Frame& frame) const;
  // Fills a pooled grey frame with the alpha, which the layout must have.
  void unpack_alpha(const StoredPlanes& stored, const Frame& frame) const;
  // Whether there is no alpha, or it hides nothing.
  bool is_opaque(const StoredPlanes& stored, int width, int height) const;

  std::string name;  // FFmpeg's.
  Chroma chroma = Chroma::k420;
  int depth = 8;
  bool big_endian = false;
  std::vector<Component> components;  // Y, then any Cb and Cr, or R, G and B; then any alpha.
  bool rgb = false;
  // The one component indexes the second plane, which holds 256 words of 0xAARRGGBB.
  bool palette = false;
  // 1 where each stored chroma sample makes two of ours, across or down: 4:1:1, 4:1:0 and 4:4:0.
  int repeat_x = 0;
  int repeat_y = 0;
};

}  // namespace isobit::media
