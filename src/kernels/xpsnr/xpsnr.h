// The sums of XPSNR's blocks: how busy the reference's luma is, and each plane's squared error.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "base/integer.h"
#include "kernels/kernel.h"

namespace isobit::kernels {

class Xpsnr final : public Kernel {
 public:
  // A video's sums are one of these for every block in raster order, then the next for every block.
  enum Sum : uint8_t {
    kSpatial,   // Of the high-pass filter's magnitude, over the cells in the interior.
    kTemporal,  // Of the magnitude of each cell's difference in time.
    // The same with zeros for the frames before the clip, for which the inputs have copies of the first. It
    // is right only while the difference reaches that far back.
    kOpening,
    kErrors,  // Those of Cb and Cr follow.
  };

  // The blocks tile luma from the top left, and chroma in the same grid.
  struct Blocks {
    int count() const { return across * down; }
    int word(int sum, int column, int row) const { return sum * count() + row * across + column; }

    bool weighted;  // If false, one block covers the picture and only its errors count.
    int side;       // A multiple of 4. It is at most 728 where there are weights.
    int across;
    int down;
    int cell;  // Activity is measured on squares of 1 or 2. The interior is this far from the picture's
               // edges.
  };

  // Pictures with more samples than this have cells of 2.
  static constexpr int kMostFineArea = 2048 * 1152;

  // The high-pass filter of a cell's size, from the cell's own row and column outwards.
  static constexpr int tap(int cell, int dx, int dy) {
    constexpr std::array<std::array<int, 2>, 2> kFine = {{{12, -2}, {-2, -1}}};
    constexpr std::array<std::array<int, 3>, 3> kCoarse = {{{12, -3, -1}, {-3, -2, -1}, {-1, -1, 0}}};
    const auto outwards = [&](int d) { return d < 0 ? -d : std::max(d - cell + 1, 0); };
    if (outwards(dx) > cell || outwards(dy) > cell) return 0;
    return cell == 1 ? kFine[outwards(dy)][outwards(dx)] : kCoarse[outwards(dy)][outwards(dx)];
  }

  // The difference in time is the first or the second. Tests lower the area to reach cells of 2.
  explicit Xpsnr(int order, int most_fine_area = kMostFineArea)
      : order_(order), most_fine_area_(most_fine_area) {}

  int order() const { return order_; }
  Blocks blocks(const Format& format) const {
    const int area = format.width * format.height;
    const int size = 4 * ((static_cast<int>(std::sqrt(area)) + 45) / 90);
    const int side = size > 0 ? size : round_up(std::max(format.width, format.height), 4);
    return {size > 0, side, ceil_div(format.width, side), ceil_div(format.height, side),
            area > most_fine_area_ ? 2 : 1};
  }

  std::string_view name() const override { return "xpsnr"; }
  Needs needs() const override { return {.chroma = true, .history = order_}; }
  Format trial_format(const Format& format) const override {
    Format trial = Kernel::trial_format(format);
    if (blocks(format).cell == 1) return trial;
    trial.width = 2051;
    trial.height = (most_fine_area_ / trial.width + 1) | 1;
    return trial;
  }
  size_t words(const Format& format) const override {
    return static_cast<size_t>(kErrors + format.planes()) * blocks(format).count();
  }
  void reference(const Inputs& inputs, Sums sums) const override;
  void simd(const Inputs& inputs, Sums sums, Scratch& scratch) const override;
  void wave(Schedule& schedule) const override;

 private:
  int order_;
  int most_fine_area_;
};

}  // namespace isobit::kernels
