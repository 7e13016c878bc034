#include <algorithm>
#include <array>
#include <numeric>

#include "kernels/xpsnr/xpsnr.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/xpsnr/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
#if ISOBIT_HAS_VECTORS
namespace {

// Sums each row of blocks down its columns, and then the columns across each block. A lane of 16 bits serves
// up to a depth of 10, where no filtered value passes 24 times the peak. Its columns are summed in pairs.
template <class Sample, class Lane>
class BlockSummer {
 public:
  BlockSummer(const Inputs& inputs, const Xpsnr::Blocks& blocks, Scratch& scratch)
      : inputs_(inputs), format_(inputs.reference.format), blocks_(blocks) {
    const int width = round_up(format_.width, kStep);
    const auto take = [&] {
      Lane* line = scratch.take<Lane>(width + 2 * kStep);
      std::fill_n(line, width + 2 * kStep, 0);
      return line + kStep;
    };
    lines_ = {take(), take(), take(), take()};
    for (int32_t*& sums : columns_) sums = reinterpret_cast<int32_t*>(take());
    const int cell = blocks.cell;
    for (int x = cell; x < format_.width - cell; x += cell) std::fill_n(lines_.interior + x, cell, -1);
  }

  template <int kCell, int kOrder>
  void add_activity(int row, Sums sums) const {
    for (int y = row * blocks_.side; y < std::min((row + 1) * blocks_.side, format_.height); y += kCell) {
      filter_down<kCell, kOrder>(y);
      if (y >= kCell && y < format_.height - kCell) filter_across<kCell>();
    }
    for (const int sum : {Xpsnr::kSpatial, Xpsnr::kTemporal, Xpsnr::kOpening})
      drain(columns_[sum], 0, 0, sums.subspan(blocks_.word(sum, 0, row)));
  }

  void add_errors(const Picture& distorted, int plane, int row, Sums sums) const {
    const int height = blocks_.side >> format_.shift_y(plane);
    int32_t* const low = columns_[0];
    int32_t* const high = columns_[1];
    for (int y = row * height; y < std::min((row + 1) * height, format_.plane_height(plane)); ++y) {
      const auto* ref = inputs_.reference.planes[plane].template row<Sample>(y);
      const auto* dis = distorted.planes[plane].row<Sample>(y);
      along<1>(format_.plane_width(plane), [=](int x, const auto& load) HWY_ATTR {
        const auto error = load(ref) - load(dis);
        if constexpr (kSpan == 2) {
          add(low, x, dot_pairs(error, error));
        } else {
          const auto square = as<uint32_t>(error) * as<uint32_t>(error);
          add(low, x, as<int32_t>(square & hn::Set(kTag<uint32_t>, 0xffff)));
          add(high, x, as<int32_t>(hn::ShiftRight<16>(square)));
        }
      });
    }
    const Sums own = sums.subspan(blocks_.word(Xpsnr::kErrors + plane, 0, row));
    drain(low, plane, 0, own);
    if (kSpan == 1) drain(high, plane, 16, own);
  }

 private:
  using V = Vector<Lane>;
  static constexpr int kStep = kLanes<Lane>;
  static constexpr int kSpan = sizeof(int32_t) / sizeof(Lane);  // How many columns share a sum.

  // What a column gives to the filter of its own cell, and takes from those of cells one and two columns off.
  struct Lines {
    Lane* own;
    Lane* near;
    Lane* far;
    Lane* interior;  // A mask.
  };

  static HWY_INLINE V widened(const Sample* samples) {
    if constexpr (kSpan == 2) {
      return load_samples(samples);
    } else {
      return hn::PromoteTo(kTag<Lane>, hn::LoadU(hn::Rebind<Sample, hn::ScalableTag<Lane>>(), samples));
    }
  }

  // Calls step(x, load) for each vector of a row. Past the width, load(row) completes the last cell with a
  // copy of the last sample, and then gives zeros.
  template <int kCell, class Step>
  static HWY_INLINE void along(int width, const Step& step) {
    int x = 0;
    for (; x + kStep <= width; x += kStep)
      step(x, [x](const Sample* row) HWY_ATTR { return widened(row + x); });
    if (x == width) return;
    step(x, [=](const Sample* row) HWY_ATTR {
      std::array<Sample, kStep> tail{};
      std::copy(row + x, row + width, tail.begin());
      if (width % kCell != 0) tail[width - x] = row[width - 1];
      return widened(tail.data());
    });
  }

  // A column of a block stays below 2^31: at most 728 values of 12 peaks or 364 of 48, or 2024 squares of 10
  // bits.
  static HWY_INLINE void add(int32_t* columns, int x, Vector<int32_t> values) {
    int32_t* const at = columns + static_cast<unsigned>(x) / kSpan;
    hn::Store(hn::Load(kTag<int32_t>, at) + values, kTag<int32_t>, at);
  }

  // Adds the magnitude of each cell, given what each of its columns has of it.
  template <int kCell>
  static HWY_INLINE void add_cells(int32_t* columns, int x, V parts) {
    if constexpr (kSpan == 2) {
      const V ones = hn::Set(kTag<Lane>, 1);
      add(columns, x, kCell == 1 ? dot_pairs(hn::Abs(parts), ones) : hn::Abs(dot_pairs(parts, ones)));
    } else {
      add(columns, x,
          hn::Abs(kCell == 1 ? parts : hn::OddEven(hn::Zero(kTag<Lane>), parts + hn::Shuffle2301(parts))));
    }
  }

  // Adds the differences in time of the cells that start in row y, and fills the lines for their filter.
  template <int kCell, int kOrder>
  void filter_down(int y) const {
    const auto row = [&](const Picture& picture, int dy) {
      return picture.luma().row<Sample>(std::clamp(y + dy, 0, format_.height - 1));
    };
    std::array<const Sample*, 3 * kCell> rows;
    for (int i = 0; i < 3 * kCell; ++i) rows[i] = row(inputs_.reference, i - kCell);
    const std::array last = {row(inputs_.earlier[0], 0), row(inputs_.earlier[0], 1)};
    const std::array oldest = {row(inputs_.earlier[kOrder - 1], 0), row(inputs_.earlier[kOrder - 1], 1)};
    along<kCell>(format_.width, [=, lines = lines_, columns = columns_](int x, const auto& load) HWY_ATTR {
      const auto cells = [&](const Sample* const* pair)
                             HWY_ATTR { return kCell == 1 ? load(pair[0]) : load(pair[0]) + load(pair[1]); };
      const V now = cells(&rows[kCell]);
      const V before = cells(last.data());
      const V opening = kOrder == 1 ? now : now - before - before;
      add_cells<kCell>(columns[Xpsnr::kTemporal], x,
                       kOrder == 1 ? now - before : opening + cells(oldest.data()));
      add_cells<kCell>(columns[Xpsnr::kOpening], x, opening);

      // The filter is 16 times the cell, less a blur.
      const V beside = load(rows[kCell - 1]) + load(rows[2 * kCell]);
      V near = now + now + beside;
      V blur = near + near;
      if constexpr (kCell == 2) {
        const V far = now + beside;
        near = near + far + load(rows[0]) + load(rows[5]);
        blur = near + far;
        hn::Store(far, kTag<Lane>, lines.far + x);
      }
      hn::Store(near, kTag<Lane>, lines.near + x);
      hn::Store(hn::ShiftLeft<4>(now) - blur, kTag<Lane>, lines.own + x);
    });
  }

  template <int kCell>
  void filter_across() const {
    const Lines lines = lines_;
    int32_t* const columns = columns_[Xpsnr::kSpatial];
    for (int x = 0, width = format_.width; x < width; x += kStep) {
      const auto at = [x](const Lane* line, int dx) HWY_ATTR { return hn::LoadU(kTag<Lane>, line + x + dx); };
      const V around = kCell == 1 ? at(lines.near, -1) + at(lines.near, 1)
                                  : hn::OddEven(at(lines.near, 1) + at(lines.far, 2),
                                                at(lines.near, -1) + at(lines.far, -2));
      add_cells<kCell>(columns, x, (at(lines.own, 0) - around) & at(lines.interior, 0));
    }
  }

  // Adds a plane's columns to a row of blocks, and zeroes them.
  void drain(int32_t* columns, int plane, int shift, Sums sums) const {
    const int count = ceil_div(format_.plane_width(plane), kSpan);
    const int each = (blocks_.side >> format_.shift_x(plane)) / kSpan;
    for (int block = 0; block < blocks_.across; ++block) {
      sums[block] +=
          std::accumulate(columns + block * each, columns + std::min((block + 1) * each, count), uint64_t{0})
          << shift;
    }
    std::fill_n(columns, count, 0);
  }

  const Inputs& inputs_;
  Format format_;
  Xpsnr::Blocks blocks_;
  Lines lines_{};
  std::array<int32_t*, 3> columns_{};
};

template <class Summer>
void sum_blocks(const Xpsnr& kernel, const Inputs& inputs, Sums sums, Scratch& scratch) {
  constexpr std::array kActivities = {
      &Summer::template add_activity<1, 1>, &Summer::template add_activity<1, 2>,
      &Summer::template add_activity<2, 1>, &Summer::template add_activity<2, 2>};
  const Format& format = inputs.reference.format;
  const Xpsnr::Blocks blocks = kernel.blocks(format);
  const size_t words = kernel.words(format);
  const Summer summer(inputs, blocks, scratch);
  for (int row = 0; row < blocks.down; ++row) {
    (summer.*kActivities[2 * (blocks.cell - 1) + kernel.order() - 1])(row, sums);
    for (size_t video = 0; video < inputs.distorted.size(); ++video) {
      for (int plane = 0; plane < format.planes(); ++plane)
        summer.add_errors(inputs.distorted[video], plane, row, sums.subspan(video * words));
    }
  }
  for (size_t video = 1; video < inputs.distorted.size(); ++video)
    std::copy_n(sums.begin(), Xpsnr::kErrors * blocks.count(), sums.subspan(video * words).begin());
}

}  // namespace

void on_vectors(const Xpsnr& kernel, const Inputs& inputs, Sums sums, Scratch& scratch) {
  const int depth = inputs.reference.format.depth;
  const auto run = depth == 8    ? sum_blocks<BlockSummer<uint8_t, int16_t>>
                   : depth <= 10 ? sum_blocks<BlockSummer<uint16_t, int16_t>>
                                 : sum_blocks<BlockSummer<uint16_t, int32_t>>;
  run(kernel, inputs, sums, scratch);
}

#endif
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define ISOBIT_KERNEL Xpsnr
#include "kernels/simd_body-inl.h"
