#include <cstdlib>

#include "kernels/xpsnr/xpsnr.h"

namespace isobit::kernels {
namespace {

int luma(const Picture& picture, int x, int y) {
  return picture.sample(0, std::min(x, picture.format.width - 1), std::min(y, picture.format.height - 1));
}

int cell_sum(const Picture& picture, int x, int y, int cell) {
  int sum = 0;
  for (int dy = 0; dy < cell; ++dy) {
    for (int dx = 0; dx < cell; ++dx) sum += luma(picture, x + dx, y + dy);
  }
  return sum;
}

int high_pass(const Picture& picture, int x, int y, int cell) {
  int sum = 0;
  for (int dy = -cell; dy < 2 * cell; ++dy) {
    for (int dx = -cell; dx < 2 * cell; ++dx) sum += Xpsnr::tap(cell, dx, dy) * luma(picture, x + dx, y + dy);
  }
  return sum;
}

void add_activity(const Inputs& inputs, const Xpsnr::Blocks& blocks, int order, Sums sums) {
  const Format& format = inputs.reference.format;
  const int cell = blocks.cell;
  for (int y = 0; y < format.height; y += cell) {
    for (int x = 0; x < format.width; x += cell) {
      const auto add = [&](Xpsnr::Sum sum, int value) {
        sums[blocks.word(sum, x / blocks.side, y / blocks.side)] += std::abs(value);
      };
      if (x >= cell && y >= cell && x < format.width - cell && y < format.height - cell)
        add(Xpsnr::kSpatial, high_pass(inputs.reference, x, y, cell));
      const int now = cell_sum(inputs.reference, x, y, cell);
      const int before = cell_sum(inputs.earlier[0], x, y, cell);
      if (order == 1) {
        add(Xpsnr::kTemporal, now - before);
        add(Xpsnr::kOpening, now);
      } else {
        add(Xpsnr::kTemporal, now - 2 * before + cell_sum(inputs.earlier[1], x, y, cell));
        // In the first frame `before` equals `now`, which gives the magnitude that zeros would.
        add(Xpsnr::kOpening, now - 2 * before);
      }
    }
  }
}

void add_errors(const Picture& reference, const Picture& distorted, const Xpsnr::Blocks& blocks, Sums sums) {
  const Format& format = reference.format;
  for (int plane = 0; plane < format.planes(); ++plane) {
    const int width = blocks.side >> format.shift_x(plane);
    const int height = blocks.side >> format.shift_y(plane);
    for (int y = 0; y < format.plane_height(plane); ++y) {
      for (int x = 0; x < format.plane_width(plane); ++x) {
        const int64_t error = reference.sample(plane, x, y) - distorted.sample(plane, x, y);
        sums[blocks.word(Xpsnr::kErrors + plane, x / width, y / height)] += error * error;
      }
    }
  }
}

}  // namespace

void Xpsnr::reference(const Inputs& inputs, Sums sums) const {
  const Format& format = inputs.reference.format;
  for (size_t video = 0; video < inputs.distorted.size(); ++video) {
    const Sums own = sums.subspan(video * words(format));
    add_activity(inputs, blocks(format), order_, own);
    add_errors(inputs.reference, inputs.distorted[video], blocks(format), own);
  }
}

}  // namespace isobit::kernels
