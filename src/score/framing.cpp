#include "score/framing.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace isobit::score {
namespace {

// Of a line, the middle samples. Chroma stays in step, as they start at an even sample.
void centre(int& start, int& length, int kept) {
  start += (length - kept) / 4 * 2;
  length = kept;
}

int even_part(int length, double share) {
  return std::min(std::max(2 * static_cast<int>(std::lround(length * share / 2)), 2), length);
}

// The same share of a line of another length.
void rescale(int& start, int& length, int from, int to) {
  const bool is_whole = length == from;
  length = is_whole ? to : even_part(to, 1.0 * length / from);
  start = std::min(static_cast<int>(int64_t{start} * to / from / 2 * 2), to - length);
}

}  // namespace

bool Shape::is_near(const Shape& other, double tolerance) const {
  const auto near = [&](double x, double y) { return std::abs(x - y) <= tolerance * std::min(x, y); };
  const bool untagged = sample_aspect == 0 || other.sample_aspect == 0;
  return near(ratio(), other.ratio()) || (untagged && near(stored_ratio(), other.stored_ratio()));
}

std::string Shape::describe() const { return fmt::format("{}x{} ({:.2f}:1)", width, height, ratio()); }

bool same_shape(const Shape& a, const Shape& b) {
  if (a.width == b.width && a.height == b.height) return true;
  // One side kept and samples of one shape: the other was cut or padded, however little, as 1080 is to 1088.
  if ((a.width == b.width || a.height == b.height) && a.sample_ratio() == b.sample_ratio()) return false;
  // Encoders round sizes: by two samples, or by a hundredth to reach a multiple of 16.
  return a.is_near(b, std::max(0.01, 2.0 / std::min({a.width, a.height, b.width, b.height})));
}

// Bars are taken to be above and below, unless the heights are equal.
void crop_to_middle(const Shape& a, const Shape& b, media::Window& in_a, media::Window& in_b) {
  if (a.ratio() > b.ratio()) return crop_to_middle(b, a, in_b, in_a);
  const double share = a.ratio() / b.ratio();
  const auto keep = [&](int length, int other) {
    return std::abs(length * share - other) < 1 ? std::min(other, length) : even_part(length, share);
  };
  if (a.height == b.height) {
    centre(in_b.left, in_b.width, keep(b.width, a.width));
  } else {
    centre(in_a.top, in_a.height, keep(a.height, b.height));
  }
}

media::Window Framing::window_in(const Format& format) const {
  if (format.width == width && format.height == height) return window;
  media::Window part = window;
  rescale(part.left, part.width, width, format.width);
  rescale(part.top, part.height, height, format.height);
  return part;
}

Format Framing::labelled(Format format) const {
  format.colour = colour.applied_to(format.colour);
  return format;
}

Frame Framing::apply(const Frame& frame) const {
  Frame part = media::crop(frame, window_in(frame.picture.format));
  part.picture.format = labelled(part.picture.format);
  return part;
}

engine::AnyFrame Framing::apply(const NumberedFrame& given) const {
  if (!given.on_device) return apply(given.frame);
  engine::DeviceFrame frame = media::crop(*given.on_device, window_in(given.frame.picture.format));
  frame.format = labelled(frame.format);
  // If a program that it needs does not qualify, the run goes on and counts the copies.
  frame.may_visit_host = true;
  return frame;
}

}  // namespace isobit::score
