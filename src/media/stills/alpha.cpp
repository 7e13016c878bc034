#include "media/stills/alpha.h"

#include <algorithm>
#include <array>
#include <utility>

#include "kernels/light/colorimetry.h"

namespace isobit::media {
namespace {

// These are whole numbers.
struct Levels {
  Levels(const Format& format, int plane) {
    const kernels::Levels levels(format, plane);
    black = static_cast<int64_t>(levels.zero);
    span = static_cast<int64_t>(levels.span);
  }
  int64_t black;
  int64_t span;
};

int64_t sample_of(const Plane& plane, int depth, int x, int y) {
  return depth > 8 ? plane.row<uint16_t>(y)[x] : plane.row<uint8_t>(y)[x];
}

// The mean alpha of the pixels that share a sample of a plane.
int64_t cover_of(const Picture& picture, int plane, int x, int y) {
  const Format& format = picture.format;
  const auto at = [&](int column, int row) { return sample_of(picture.alpha, format.depth, column, row); };
  if (format.shift_x(plane) == 0) return at(x, y);
  const int right = std::min(2 * x + 1, format.width - 1);
  const int top = y << format.shift_y(plane);
  const int bottom = std::min(top + format.shift_y(plane), format.height - 1);
  return (at(2 * x, top) + at(right, top) + at(2 * x, bottom) + at(right, bottom) + 2) / 4;
}

// Sets each sample of a plane to a quotient, with halves rounded up.
template <class Fraction>
void fill(const Frame& frame, int plane, Fraction fraction) {
  const Format& format = frame.picture.format;
  const Plane& samples = frame.picture.planes[plane];
  for (int y = 0; y < samples.height; ++y) {
    std::byte* row = frame.writable_row(plane, y);
    for (int x = 0; x < samples.width; ++x) {
      const auto [top, bottom] = fraction(x, y);
      const int64_t value = std::clamp<int64_t>((top + bottom / 2) / bottom, 0, format.max_sample());
      if (format.depth > 8) {
        reinterpret_cast<uint16_t*>(row)[x] = static_cast<uint16_t>(value);
      } else {
        row[x] = static_cast<std::byte>(value);
      }
    }
  }
}

Frame at_depth(const Frame& grey, int depth) {
  const Picture& from = grey.picture;
  if (from.format.depth == depth) return grey;
  Frame to = FramePool({from.format.width, from.format.height, Chroma::k400, depth}).take();
  fill(to, 0, [&](int x, int y) {
    return std::pair<int64_t, int64_t>(int64_t{from.sample(0, x, y)} * to.picture.format.max_sample(),
                                       from.format.max_sample());
  });
  return to;
}

Frame divided_by(const Picture& picture, const Picture& alpha) {
  Frame straight = FramePool(picture.format).take();
  for (int plane = 0; plane < picture.format.planes(); ++plane) {
    const int64_t black = Levels(picture.format, plane).black;
    fill(straight, plane, [&](int x, int y) {
      const int64_t cover = std::max(alpha.sample(0, x, y), 1);
      return std::pair(black * cover + (picture.sample(plane, x, y) - black) * alpha.format.max_sample(),
                       cover);
    });
  }
  return straight;
}

}  // namespace

bool is_opaque(const Picture& alpha) {
  int common = alpha.format.max_sample();
  for (int y = 0; y < alpha.format.height && common == alpha.format.max_sample(); ++y) {
    for (int x = 0; x < alpha.format.width; ++x) common &= alpha.sample(0, x, y);
  }
  return common == alpha.format.max_sample();
}

std::optional<Frame> alpha_of(const Layout& layout, const StoredPlanes& stored, const Format& format) {
  if (layout.is_opaque(stored, format.width, format.height)) return std::nullopt;
  Frame alpha = FramePool({format.width, format.height, Chroma::k400, format.depth}).take();
  layout.unpack_alpha(stored, alpha);
  return alpha;
}

Frame with_alpha(const Frame& frame, const Frame& alpha, bool premultiplied) {
  const Frame cover = at_depth(alpha, frame.picture.format.depth);
  Frame joined = premultiplied ? divided_by(frame.picture, alpha.picture) : frame;
  joined.picture.alpha = cover.picture.luma();
  joined.owner =
      std::make_shared<std::array<std::shared_ptr<const void>, 2>>(std::array{joined.owner, cover.owner});
  return joined;
}

// The products have three factors of 16 bits and one of 4.
Frame seen_over(const Picture& picture, Backdrop backdrop, int depth) {
  Format format = picture.format;
  format.depth = std::max(format.depth, depth);
  Frame seen = FramePool(format).take();
  seen.picture.fields = picture.fields;
  seen.picture.stated = picture.stated;
  const int64_t opaque = picture.format.max_sample();
  for (int plane = 0; plane < format.planes(); ++plane) {
    const Levels from(picture.format, plane);
    const Levels to(format, plane);
    const int64_t grey = plane > 0 && !format.colour.is_rgb() ? 0 : static_cast<int>(backdrop) * from.span;
    const int64_t whole = 10 * from.span * opaque;
    fill(seen, plane, [&](int x, int y) {
      const int64_t cover = cover_of(picture, plane, x, y);
      const int64_t blend = cover * 10 * (picture.sample(plane, x, y) - from.black) + (opaque - cover) * grey;
      return std::pair(to.black * whole + blend * to.span, whole);
    });
  }
  return seen;
}

}  // namespace isobit::media
