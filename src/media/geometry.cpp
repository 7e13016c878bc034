#include "media/geometry.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "engine/device_frame.h"

namespace isobit::media {
namespace {

// A transpose reads this many rows at a time, so that they stay in the first-level cache.
constexpr int kStrip = 64;

template <class Sample>
void turn_plane(const Plane& from, const Orientation& how, const Frame& target, int plane) {
  const Plane& to = target.picture.planes[plane];
  const int repeat = how.transpose && to.height > from.width ? 1 : 0;
  const ptrdiff_t along = how.transpose ? from.pitch / ptrdiff_t{sizeof(Sample)} : 1;
  const ptrdiff_t step = how.flip_x ? -along : along;
  const int strip = how.transpose ? kStrip : to.width;
  for (int left = 0; left < to.width; left += strip) {
    const int right = std::min(left + strip, to.width);
    for (int y = 0; y < to.height; ++y) {
      const int line = (how.flip_y ? to.height - 1 - y : y) >> repeat;
      const Sample* start = how.transpose ? from.row<Sample>(0) + line : from.row<Sample>(line);
      if (how.flip_x) start += (to.width - 1) * along;
      auto* row = reinterpret_cast<Sample*>(target.writable_row(plane, y));
      for (int x = left; x < right; ++x) row[x] = start[x * step];
    }
  }
}

}  // namespace

Frame crop(Frame frame, const Window& window) {
  Format& format = frame.picture.format;
  if (window == Window::whole(format)) return frame;
  format.width = window.width;
  format.height = window.height;
  for (int index = 0; index < format.planes(); ++index) {
    Plane& plane = frame.picture.planes[index];
    const ptrdiff_t left = window.left >> format.shift_x(index);
    plane = {plane.row<std::byte>(window.top >> format.shift_y(index)) + left * format.sample_bytes(),
             plane.pitch, format.plane_width(index), format.plane_height(index)};
  }
  if (Plane& alpha = frame.picture.alpha; alpha.data != nullptr) {
    alpha = {alpha.row<std::byte>(window.top) + ptrdiff_t{window.left} * format.sample_bytes(), alpha.pitch,
             window.width, window.height};
  }
  frame.pinned = false;
  return frame;
}

engine::DeviceFrame crop(engine::DeviceFrame frame, const Window& window) {
  Format& format = frame.format;
  format.width = window.width;
  format.height = window.height;
  for (int index = 0; index < format.planes(); ++index) {
    const kernels::Component component = kernels::component(frame.layout, format, index);
    if (component.first > 0) continue;  // It shares its stored plane with the one before.
    engine::DevicePlane& plane = frame.planes[component.stored_plane];
    const size_t left = window.left >> format.shift_x(index);
    plane.offset +=
        (window.top >> format.shift_y(index)) * plane.pitch + left * component.step * format.sample_bytes();
  }
  return frame;
}

std::string describe_crop(const Format& format, const Window& window) {
  return fmt::format("cropped from {}x{} to {}x{} at {},{}", format.width, format.height, window.width,
                     window.height, window.left, window.top);
}

std::optional<Orientation> Orientation::of_matrix(double a, double b, double c, double d) {
  constexpr double kTilt = 0.01;  // About half a degree.
  const double straight = std::abs(a) + std::abs(d);
  const double crossed = std::abs(b) + std::abs(c);
  if (crossed <= kTilt * straight) return Orientation{false, a < 0, d < 0};
  if (straight <= kTilt * crossed) return Orientation{true, c < 0, b < 0};
  return std::nullopt;
}

std::string Orientation::describe() const {
  constexpr std::array kNames = {"left upright",
                                 "flipped left to right",
                                 "flipped top to bottom",
                                 "rotated 180 degrees",
                                 "rotated 90 degrees clockwise and flipped left to right",
                                 "rotated 90 degrees clockwise",
                                 "rotated 90 degrees anticlockwise",
                                 "rotated 90 degrees clockwise and flipped top to bottom"};
  return kNames[(transpose ? 4 : 0) + (flip_y ? 2 : 0) + (flip_x ? 1 : 0)];
}

Format Orientation::turn(Format format) const {
  if (!transpose) return format;
  std::swap(format.width, format.height);
  if (format.chroma == Chroma::k422) format.chroma = Chroma::k444;
  return format;
}

TaggedCrop Orientation::turn(TaggedCrop tag) const {
  Window& in = tag.window;
  if (transpose) tag = {tag.height, tag.width, {in.top, in.left, in.height, in.width}};
  if (flip_x) in.left = tag.width - in.left - in.width;
  if (flip_y) in.top = tag.height - in.top - in.height;
  return tag;
}

void Orientation::turn(const Picture& picture, int planes, const Frame& target) const {
  const auto turn_one = picture.format.depth > 8 ? turn_plane<uint16_t> : turn_plane<uint8_t>;
  for (int plane = 0; plane < planes; ++plane) turn_one(picture.planes[plane], *this, target, plane);
}

}  // namespace isobit::media
