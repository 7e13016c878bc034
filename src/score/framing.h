// The shapes of pictures, and the part of each that is scored.
#pragma once

#include <string>

#include "base/colour_tags.h"
#include "engine/job.h"
#include "media/geometry.h"
#include "media/source.h"
#include "score/pairing.h"

namespace isobit::score {

struct Shape {
  static Shape of(const media::StreamInfo& info) { return of(info, media::Window::whole(info.format)); }
  static Shape of(const media::StreamInfo& info, const media::Window& part) {
    return {part.width, part.height, info.sample_aspect};
  }

  double stored_ratio() const { return static_cast<double>(width) / height; }
  double sample_ratio() const { return sample_aspect > 0 ? sample_aspect : 1; }
  double ratio() const { return stored_ratio() * sample_ratio(); }
  // Whether the two are displayed in one ratio, within that share of it.
  bool is_near(const Shape& other, double tolerance) const;
  // Such as "320x180 (1.78:1)".
  std::string describe() const;

  int width;
  int height;
  double sample_aspect;  // 0 when untagged.
};

// Whether their sizes alone say that one picture is the other scaled whole.
bool same_shape(const Shape& a, const Shape& b);
inline bool same_shape(const media::StreamInfo& a, const media::StreamInfo& b) {
  return same_shape(Shape::of(a), Shape::of(b));
}

// Narrows one of two windows, which have these shapes, to the middle that both have.
void crop_to_middle(const Shape& a, const Shape& b, media::Window& in_a, media::Window& in_b);

// The part of a video that is scored, and the colour that it is taken to have.
struct Framing {
  int width = 0;  // Of the first frame.
  int height = 0;
  media::Window window;
  ColourTags colour{};  // These overrule each frame's own.

  // The same part of a frame of any size.
  media::Window window_in(const Format& format) const;
  Format labelled(Format format) const;
  Frame apply(const Frame& frame) const;
  engine::AnyFrame apply(const NumberedFrame& given) const;
  friend bool operator==(const Framing&, const Framing&) = default;
};

}  // namespace isobit::score
