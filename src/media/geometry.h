// Crops, quarter turns and mirror images, which move samples without changing them.
#pragma once

#include <optional>
#include <string>

#include "base/frame.h"

namespace isobit::engine {
struct DeviceFrame;
}

namespace isobit::media {

// In luma samples.
struct Window {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;

  static Window whole(const Format& format) { return {0, 0, format.width, format.height}; }
  friend bool operator==(const Window&, const Window&) = default;
};

// The part of a stored picture that a tag shows.
struct TaggedCrop {
  int width = 0;
  int height = 0;
  Window window;

  friend bool operator==(const TaggedCrop&, const TaggedCrop&) = default;
};

// A view of a window that lies within the frame. Subsampled chroma starts at the sample that covers the
// corner.
Frame crop(Frame frame, const Window& window);
// The same, of a frame that is planar or semi-planar, and not tiled.
engine::DeviceFrame crop(engine::DeviceFrame frame, const Window& window);
// Such as "cropped from 320x180 to 320x132 at 0,24".
std::string describe_crop(const Format& format, const Window& window);

// Rows and columns change places first; the flips are of the result.
struct Orientation {
  bool transpose = false;
  bool flip_x = false;
  bool flip_y = false;

  // Of the map from (x, y) to (a x + c y, b x + d y). Nothing unless it keeps edges level and upright.
  static std::optional<Orientation> of_matrix(double a, double b, double c, double d);

  bool moves() const { return transpose || flip_x || flip_y; }
  // Such as "rotated 90 degrees clockwise".
  std::string describe() const;
  // 4:2:2 on its side becomes 4:4:4, with each chroma sample repeated.
  Format turn(Format format) const;
  TaggedCrop turn(TaggedCrop tag) const;
  // Fills the first `planes` planes of a pooled frame of the turned format.
  void turn(const Picture& picture, int planes, const Frame& target) const;
};

}  // namespace isobit::media
