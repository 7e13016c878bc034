// The first half of VIF's work on a tile: reading it, and filtering down its columns.
// Included once for each target.
#if defined(ISOBIT_KERNELS_VIF_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_VIF_TILE_INL_H
#undef ISOBIT_KERNELS_VIF_TILE_INL_H
#else
#define ISOBIT_KERNELS_VIF_TILE_INL_H
#endif

#include <algorithm>
#include <array>

#include <hwy/cache_control.h>

#include "base/integer.h"
#include "base/memory.h"
#include "base/picture.h"
#include "kernels/vif/filter-inl.h"
#include "kernels/vif/statistic-inl.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
namespace {

// All that a tile needs stays in the second-level cache, and each loop's share in the first.
inline constexpr int kTileWidth = kMaxPixels;
inline constexpr int kTileHeight = 24;
// The columns kept on each side of a tile.
inline constexpr int kMargin = vif::kFilters[0].radius;
// A tile is worked on in blocks of this many columns: four for each 32-bit lane, which are its phases.
inline constexpr int kBlock = 4 * kLanes<int32_t>;
inline constexpr int kTileBlocks = ceil_div(kTileWidth + 2 * kMargin, kBlock);
static_assert(kBlock % kBatch == 0 && kTileWidth % (2 * kBlock) == 0 && kTileHeight % 4 == 0);

// A rectangle of one scale's picture.
struct Tile {
  // The width that is computed. The excess holds arbitrary values.
  int span() const { return round_up(width, kBlock); }
  // The blocks across the width and its margins.
  int blocks() const { return ceil_div(width + 2 * kMargin, kBlock); }
  // The pairs of rows that are computed, which come in twos.
  int pairs() const { return 2 * ceil_div(height, 4); }

  int left;
  int top;
  int width;
  int height;
};

// The rows of a tile, and those above and below that its filter reads.
inline constexpr int kMostRows = kTileHeight + 2 * kMargin;

// Two neighbouring phases of a block, ready for filtering down. Each vector has a pair of rows, with the
// upper one in the low half of each 32-bit lane.
class Strip {
 public:
  Halves load(int pair, int phase) const { return hn::Load(kTag<int16_t>, &values_[index(pair, phase)]); }
  void store(int pair, int phase, Halves values) {
    hn::Store(values, kTag<int16_t>, &values_[index(pair, phase)]);
  }

  // Filters the four rows from `pair` on. The sums are indexed by phase, then by row.
  template <int kScale>
  HWY_INLINE std::array<Quad, 2> filter_down(int pair, const std::array<Quad, 2>& start) const {
    // GCC would carry the rows that windows share from one to the next, through the stack.
    const int16_t* first = opaque(&values_[index(pair, 0)]);
    return filter<kScale>(start, [first](size_t phase, int i) { return first + index(i, phase); });
  }

 private:
  static ptrdiff_t index(ptrdiff_t pair, ptrdiff_t phase) { return (2 * pair + phase) * kStep; }

  HWY_ALIGN std::array<int16_t, kMostRows * kStep> values_;
};

// A block's samples. They are scaled to 16 bits, which changes no rounded result and gives every depth the
// same shifts.
using Block = std::array<Strip, 2>;

// Centred values that have been filtered down, and are yet to be filtered across. A row keeps the pairs of
// columns from each strip apart.
class HalfPlane {
 public:
  void store(int y, int block, int strip, Halves values) {
    hn::Store(values, kTag<int16_t>, &rows_[y][strip][block * kStep]);
  }

  // The pairs of columns 2i and 2i + 1 of each lane of the block that starts at x.
  const int16_t* pairs(int x, int y, int i) const {
    const int pair = kMargin / 2 + i;
    return rows_[y][pair % 2].data() + static_cast<size_t>(x) / 2 + (pair - pair % 2);
  }

 private:
  using HalfRow = std::array<int16_t, kTileBlocks * kStep>;
  HWY_ALIGN std::array<std::array<HalfRow, 2>, kTileHeight> rows_;
};

// The same, of 32 bits.
struct WordPlane {
  HalfPlane high;
  HalfPlane low;
};

// The processor cannot guess so many short rows. So while row y of a tile is worked on, this asks for one
// of the rows that the next tile will be the first to read.
template <class Sample>
HWY_INLINE void prefetch_next_tile(const Plane& plane, const Tile& tile, int radius, int y) {
  const bool wraps = tile.left + kTileWidth >= plane.width;
  const int left = wraps ? 0 : tile.left + kTileWidth;
  const int top = wraps ? tile.top + kTileHeight : tile.top;
  const auto* row = plane.row<Sample>(std::min(top + radius + y, plane.height - 1));
  const int end = std::min(left + kTileBlocks * kBlock, plane.width);
  for (int x = left; x < end; x += kAlignment / sizeof(Sample)) hwy::Prefetch(row + x);
}

// Reads the blocks of one tile, with `reach` pairs of rows above and below.
template <class Sample>
class TileReader {
 public:
  TileReader(const Plane& plane, int depth, const Tile& tile, int reach)
      : width_(plane.width), left_(tile.left - kMargin), depth_(depth), pairs_(tile.pairs() + 2 * reach) {
    for (int i = 0; i < 2 * pairs_; ++i) {
      rows_[i] = plane.row<Sample>(mirror(tile.top - 2 * reach + i, plane.height));
    }
  }

  HWY_NOINLINE void read(int block, Block& out) const {
    const int first = left_ + block * kBlock;
    if (first >= 0 && first + kBlock <= width_) return spread([&](int i) { return rows_[i] + first; }, out);
    std::array<std::array<Sample, kBlock>, kMostRows> copies{};
    const int inner = std::clamp(first, 0, width_);
    const int count = std::min(first + kBlock, width_) - inner;
    if (count > 0) {
      for (int i = 0; i < 2 * pairs_; ++i) std::copy_n(rows_[i] + inner, count, &copies[i][inner - first]);
    }
    const auto reflect = [&](int x) {
      const int from = mirror(x, width_);
      for (int i = 0; i < 2 * pairs_; ++i) copies[i][x - first] = rows_[i][from];
    };
    for (int x = first; x < 0; ++x) reflect(x);
    for (int x = std::max(first, width_); x < std::min(first + kBlock, width_ + kMargin); ++x) reflect(x);
    spread([&](int i) { return copies[i].data(); }, out);
  }

 private:
  template <class Row>
  HWY_INLINE void spread(const Row& row, Block& out) const {
    const Halves scale = hn::Set(kTag<int16_t>, static_cast<int16_t>(1 << (16 - depth_)));
    for (int pair = 0, pairs = pairs_; pair < pairs; ++pair) {
      const auto load = [&](int y, int x)
                            HWY_ATTR { return as<int32_t>(hn::LoadU(kTag<Sample>, row(2 * pair + y) + x)); };
      if constexpr (sizeof(Sample) == 1) {
        const auto store = [&](Strip& strip, Halves bytes) HWY_ATTR {
          strip.store(pair, 0, hn::ShiftLeft<8>(bytes));
          strip.store(pair, 1, bytes & hn::Set(kTag<int16_t>, -256));
        };
        const Words upper = load(0, 0);
        const Words lower = load(1, 0);
        store(out[0], low_halves<int16_t>(upper, lower));
        store(out[1], high_halves<int16_t>(upper, lower));
      } else {
        const auto store = [&](Strip& strip, Words upper, Words lower) HWY_ATTR {
          strip.store(pair, 0, low_halves<int16_t>(upper, lower) * scale);
          strip.store(pair, 1, high_halves<int16_t>(upper, lower) * scale);
        };
        constexpr auto kW = kTag<int32_t>;
        const Quad v = {load(0, 0), load(0, kStep), load(1, 0), load(1, kStep)};
        store(out[0], hn::ConcatEven(kW, v[1], v[0]), hn::ConcatEven(kW, v[3], v[2]));
        store(out[1], hn::ConcatOdd(kW, v[1], v[0]), hn::ConcatOdd(kW, v[3], v[2]));
      }
    }
  }

  int width_;
  int left_;
  int depth_;
  int pairs_;
  std::array<const Sample*, kMostRows> rows_{};
};

// Makes the local means' first pass, and that of the next scale's picture, which has the even rows only.
template <int kScale>
HWY_NOINLINE void filter_samples_down(const Block& samples, int block, int pairs, HalfPlane& means,
                                      HalfPlane& shrunk) {
  const std::array start = {quad_of(kRound), quad_of(kRound)};
  Block centred;
  for (int i = 0; i < pairs + 2 * kReach<kScale>; ++i) {
    for (int k = 0; k < 4; ++k) centred[k / 2].store(i, k % 2, centre(samples[k / 2].load(i, k % 2)));
  }
  for (int strip = 0; strip < 2; ++strip) {
    for (int i = 0; i < pairs; i += 2) {
      const auto [even, odd] = centred[strip].filter_down<kScale>(kReach<kScale> + i, start);
#pragma GCC unroll 4
      for (int row = 0; row < 4; ++row) {
        means.store(2 * i + row, block, strip, high_halves<int16_t>(even[row], odd[row]));
      }
    }
    if constexpr (kScale + 1 < vif::kFilters.size()) {
      for (int i = 0; i < pairs; i += 2) {
        const auto [even, odd] = centred[strip].filter_down<kScale + 1>(kReach<kScale> + i, start);
        shrunk.store(i, block, strip, high_halves<int16_t>(even[0], odd[0]));
        shrunk.store(i + 1, block, strip, high_halves<int16_t>(even[2], odd[2]));
      }
    }
  }
}

// Makes the first pass of a second moment. Unless kDeep the samples have 8 bits, so that the low halves
// of their products are 0.
template <int kScale, bool kDeep>
HWY_NOINLINE void filter_products_down(const Block& first, const Block& second, int block, int pairs,
                                       WordPlane& out) {
  for (int strip = 0; strip < 2; ++strip) {
    Strip high;
    Strip low;
    for (int i = 0; i < pairs + 2 * kReach<kScale>; ++i) {
      for (int phase = 0; phase < 2; ++phase) {
        const auto p = as<uint16_t>(first[strip].load(i, phase));
        const auto q = as<uint16_t>(second[strip].load(i, phase));
        high.store(i, phase, centre(hn::MulHigh(p, q)));
        if constexpr (kDeep) low.store(i, phase, centre(p * q));
      }
    }
    for (int i = 0; i < pairs; i += 2) {
      std::array start = {quad_of(0), quad_of(0)};
      if constexpr (kDeep) {
        start = low.filter_down<kScale>(kReach<kScale> + i, {quad_of(kLowStart), quad_of(kLowStart)});
#pragma GCC unroll 8
        for (int k = 0; k < 8; ++k) start[k / 4][k % 4] = carry(start[k / 4][k % 4]);
      }
      const auto [even, odd] = high.filter_down<kScale>(kReach<kScale> + i, start);
#pragma GCC unroll 4
      for (int row = 0; row < 4; ++row) {
        out.high.store(2 * i + row, block, strip, high_halves<int16_t>(even[row], odd[row]));
        out.low.store(2 * i + row, block, strip, centre(low_halves<int16_t>(even[row], odd[row])));
      }
    }
  }
}

}  // namespace
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
