#include "report/pictures.h"

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

#include "kernels/conform/conform.h"

namespace isobit::report {
namespace {

constexpr int kLongestSide = 768;
// The size of a detail.
constexpr int kWidth = 480;
constexpr int kHeight = 270;
constexpr Colour kRgb{.matrix = Colour::Matrix::kRgb, .full_range = true};
constexpr Colour kGrey{.full_range = true};

// Nothing maps tones, so HDR is drawn as its code values are, as is what cannot be converted.
Frame convert(Picture source, const Format& format) {
  Colour& colour = source.format.colour;
  if (colour.is_hdr() || kernels::inconvertible_tag(source.format, format))
    colour = {.matrix = colour.matrix, .full_range = colour.full_range};
  if (kernels::inconvertible_tag(source.format, format)) colour.matrix = Colour::Matrix::kBt709;
  return kernels::convert(source, format);
}

Frame difference(const Picture& reference, const Picture& distorted, int width, int height) {
  const Format format{width, height, Chroma::k400, 8, kGrey};
  Frame result = convert(reference, format);
  const Frame other = convert(distorted, format);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const int size = std::abs(result.picture.sample(0, x, y) - other.picture.sample(0, x, y));
      result.writable_row(0, y)[x] = static_cast<std::byte>(std::min(255, kDifferenceGain * size));
    }
  }
  return result;
}

struct Window {
  int left;
  int top;
  int width;
  int height;
};

// Of windows that overlap by half.
Window brightest_window(const Picture& picture) {
  const Format& format = picture.format;
  const int width = std::min(kWidth, format.width);
  const int height = std::min(kHeight, format.height);
  Window best{};
  int64_t most = -1;
  for (int top = 0; top < format.height; top += kHeight / 2) {
    for (int left = 0; left < format.width; left += kWidth / 2) {
      const Window window{std::min(left, format.width - width), std::min(top, format.height - height), width,
                          height};
      int64_t energy = 0;
      for (int y = window.top; y < window.top + height; ++y) {
        const uint8_t* row = picture.luma().row<uint8_t>(y) + window.left;
        for (int x = 0; x < width; ++x) energy += row[x] * row[x];
      }
      if (energy > most) best = window;
      most = std::max(most, energy);
    }
  }
  return best;
}

// The picture is 8-bit RGB or grey.
Raster raster_of(const Picture& picture, const Window& window) {
  const int channels = picture.format.planes();
  Raster raster{window.width, window.height, channels, {}};
  raster.samples.resize(size_t{1} * window.width * window.height * channels);
  for (int plane = 0; plane < channels; ++plane) {
    size_t at = plane;
    for (int y = window.top; y < window.top + window.height; ++y) {
      for (const uint8_t sample :
           std::span(picture.planes[plane].row<uint8_t>(y) + window.left, window.width))
        raster.samples[std::exchange(at, at + channels)] = sample;
    }
  }
  return raster;
}

}  // namespace

PairPictures draw_pair(const Picture& reference, const Picture& distorted, int width, int height,
                       const Picture* map) {
  const Format colour{width, height, Chroma::k444, 8, kRgb};
  const std::array frames = {convert(reference, colour), convert(distorted, colour),
                             map != nullptr ? convert(*map, {width, height, Chroma::k400, 8, kGrey})
                                            : difference(reference, distorted, width, height)};
  const int longest = std::max({width, height, kLongestSide});
  const Window reduced{0, 0, std::max(1, width * kLongestSide / longest),
                       std::max(1, height * kLongestSide / longest)};
  const Window detail = brightest_window(frames.back().picture);

  PairPictures pictures;
  if (longest > kLongestSide || width * height > kWidth * kHeight) pictures.detail.emplace();
  for (size_t i = 0; i < frames.size(); ++i) {
    Format format = frames[i].picture.format;
    format.width = reduced.width;
    format.height = reduced.height;
    const Raster whole = raster_of(convert(frames[i].picture, format).picture, reduced);
    pictures.whole[i] = pictures.detail ? to_jpeg(whole) : to_png(whole);
    if (pictures.detail) (*pictures.detail)[i] = to_png(raster_of(frames[i].picture, detail));
  }
  return pictures;
}

}  // namespace isobit::report
