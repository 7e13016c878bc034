// A plane that owns its samples, with a margin on every side.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "base/picture.h"

namespace isobit::codec {

template <class Sample>
class Grid {
 public:
  // Every sample starts as zero.
  Grid(int width, int height, int margin = 0)
      : width_(width), height_(height), margin_(margin), samples_(pitch() * (height + 2 * margin)) {}

  ptrdiff_t pitch() const { return width_ + 2 * margin_; }  // In samples.
  Sample* row(int y) { return samples_.data() + (y + margin_) * pitch() + margin_; }
  const Sample* row(int y) const { return samples_.data() + (y + margin_) * pitch() + margin_; }

  Plane plane() const {
    return {reinterpret_cast<const std::byte*>(row(0)), pitch() * static_cast<ptrdiff_t>(sizeof(Sample)),
            width_, height_};
  }

  // Repeats the edges over `reach` samples of the margin.
  void extend(int reach) {
    for (int y = 0; y < height_; ++y) {
      std::fill_n(row(y) - reach, reach, row(y)[0]);
      std::fill_n(row(y) + width_, reach, row(y)[width_ - 1]);
    }
    for (int i = 1; i <= reach; ++i) {
      std::copy_n(row(0) - reach, width_ + 2 * reach, row(-i) - reach);
      std::copy_n(row(height_ - 1) - reach, width_ + 2 * reach, row(height_ - 1 + i) - reach);
    }
  }

 private:
  int width_;
  int height_;
  int margin_;
  std::vector<Sample> samples_;
};

}  // namespace isobit::codec
