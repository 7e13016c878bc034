// One pass down the frame: a ring of five rows of differences, blurred down into one row and then across.
#include <algorithm>
#include <array>
#include <cstdint>

#include "base/integer.h"
#include "kernels/motion/motion.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/motion/simd.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
#if ISOBIT_HAS_VECTORS
namespace {

using I32 = Vector<int32_t>;

constexpr int kStep = kLanes<int16_t>;
constexpr int kRadius = 2;
constexpr int kWindow = 2 * kRadius + 1;
constexpr auto kTaps = Motion::kTaps;

// A row with its even and odd columns apart, which is how products of 16-bit lanes come out.
struct Phases {
  int32_t* even;
  int32_t* odd;

  int32_t& operator[](int x) const {
    // As one expression, GCC 12's -fsanitize=shift checks a copy of `x` before it has made it.
    int32_t* phase = (x & 1) == 0 ? even : odd;
    return phase[x >> 1];
  }
};

template <class Change, class Sample>
void subtract(const Sample* older, const Sample* newer, int width, Change* change) {
  const auto load = [](const Sample* from) HWY_ATTR {
    if constexpr (sizeof(Change) == 2) {
      return load_samples(from);
    } else {
      return hn::PromoteTo(kTag<Change>, hn::LoadU(hn::Rebind<Sample, hn::ScalableTag<Change>>(), from));
    }
  };
  int x = 0;
  for (; x + kLanes<Change> <= width; x += kLanes<Change>) {
    hn::Store(load(older + x) - load(newer + x), kTag<Change>, change + x);
  }
  for (; x < width; ++x) change[x] = older[x] - newer[x];
}

// The rounded blur of 17-bit values, given the sums of the outer and the inner pair. The whole sum would
// need 33 bits, so it is halved first: only the outer tap is odd.
HWY_INLINE I32 blur(I32 outer, I32 inner, I32 centre, int shift) {
  static_assert(kTaps[0] % 2 == 0 && kTaps[1] % 2 == 0);
  const auto all = [](int32_t value) HWY_ATTR { return hn::Set(kTag<int32_t>, value); };
  I32 inner_tap = all(kTaps[1] / 2);
  pin(inner_tap);  // GCC would turn this product into five shifts and additions.
  const I32 half = hn::ShiftRight<1>(outer * all(kTaps[2]) + all(1 << (shift - 1))) + inner * inner_tap +
                   centre * all(kTaps[0] / 2);
  return hn::ShiftRightSame(half, shift - 1);
}

// Blurs kStep columns down, from column 2i. Up to 14 bits, the sum of two differences fits a 16-bit lane.
HWY_INLINE void blur_down(const std::array<int16_t*, kWindow>& rows, ptrdiff_t i, int depth, Phases out) {
  const auto at = [&](int k) HWY_ATTR { return hn::Load(kTag<int16_t>, rows[k] + 2 * i); };
  const auto outer = at(0) + at(4);
  const auto inner = at(1) + at(3);
  const auto centre = at(2);
  const auto phase = [&](int bits) HWY_ATTR {
    const auto tap = [&](int k) HWY_ATTR { return as<int16_t>(hn::Set(kTag<int32_t>, kTaps[k] << bits)); };
    const I32 sum = dot_pairs(outer, tap(2)) + dot_pairs(inner, tap(1)) + dot_pairs(centre, tap(0));
    return hn::ShiftRightSame(sum + hn::Set(kTag<int32_t>, 1 << (depth - 1)), depth);
  };
  hn::Store(phase(0), kTag<int32_t>, out.even + i);
  hn::Store(phase(16), kTag<int32_t>, out.odd + i);
}

HWY_INLINE void blur_down(const std::array<int32_t*, kWindow>& rows, ptrdiff_t i, int depth, Phases out) {
  const auto blurred = [&](ptrdiff_t column) HWY_ATTR {
    const auto at = [&](int k) HWY_ATTR { return hn::Load(kTag<int32_t>, rows[k] + column); };
    return blur(at(0) + at(4), at(1) + at(3), at(2), depth);
  };
  const I32 lower = blurred(2 * i);
  const I32 upper = blurred(2 * i + kStep / 2);
  hn::Store(hn::ConcatEven(kTag<int32_t>, upper, lower), kTag<int32_t>, out.even + i);
  hn::Store(hn::ConcatOdd(kTag<int32_t>, upper, lower), kTag<int32_t>, out.odd + i);
}

// The sum of the sizes of the row blurred across. A term is below 2^16, so a lane holds a whole row.
template <class Sample>
uint64_t sum_across(Phases row, int width, const Sample* upcoming) {
  for (int k = 1; k <= kRadius; ++k) {
    row[-k] = row[mirror(-k, width)];
    row[width - 1 + k] = row[mirror(width - 1 + k, width)];
  }
  // The sizes at columns 2i on, and at columns 2i + 1 on.
  const auto sizes = [&](ptrdiff_t i) HWY_ATTR {
    const auto at = [&](int k) HWY_ATTR {
      I32 v = hn::LoadU(kTag<int32_t>, &row[k] + i);
      pin(v);  // Loads are what limits this loop, and GCC would repeat them.
      return v;
    };
    const std::array<I32, 6> v = {at(-2), at(-1), at(0), at(1), at(2), at(3)};
    return std::array{hn::Abs(blur(v[0] + v[4], v[1] + v[3], v[2], 16)),
                      hn::Abs(blur(v[1] + v[5], v[2] + v[4], v[3], 16))};
  };
  I32 sum = hn::Zero(kTag<int32_t>);
  const int whole = (width - width % kStep) / 2;
  for (int i = 0; i < whole; i += kStep / 2) {
    hwy::Prefetch(upcoming + 2 * i);
    const auto [even, odd] = sizes(i);
    sum += even + odd;
  }
  const auto [even, odd] = sizes(whole);
  sum += hn::IfThenElseZero(hn::FirstN(kTag<int32_t>, (width + 1) / 2 - whole), even);
  sum += hn::IfThenElseZero(hn::FirstN(kTag<int32_t>, width / 2 - whole), odd);
  return total(as<uint32_t>(sum));
}

// A zeroed row with a cache line to spare before it, and two after.
template <class T>
T* take_row(Scratch& scratch, int length) {
  constexpr int kLine = kAlignment / sizeof(T);
  T* row = scratch.take<T>(length + 3 * kLine);
  std::fill_n(row, length + 3 * kLine, T{0});
  return row + kLine;
}

// Change is a type that holds the sum of two differences.
template <class Sample, class Change>
uint64_t sum_motion(const Plane& older, const Plane& newer, int depth, Scratch& scratch) {
  const int width = newer.width;
  const int height = newer.height;
  std::array<Change*, kWindow> ring{};
  for (Change*& row : ring) row = take_row<Change>(scratch, width);
  const Phases blurred = {take_row<int32_t>(scratch, width / 2), take_row<int32_t>(scratch, width / 2)};
  uint64_t sum = 0;
  for (int y = 0, next = 0; y < height; ++y) {
    for (; next < std::min(y + kRadius + 1, height); ++next) {
      subtract(older.row<Sample>(next), newer.row<Sample>(next), width, ring[next % kWindow]);
    }
    std::array<Change*, kWindow> rows{};
    for (int k = 0; k < kWindow; ++k) rows[k] = ring[mirror(y + k - kRadius, height) % kWindow];
    // Each blur prefetches the next row of one frame, which spreads the traffic to memory.
    const auto* next_older = older.row<Sample>(std::min(next, height - 1));
    const auto* next_newer = newer.row<Sample>(std::min(next, height - 1));
    for (ptrdiff_t i = 0; 2 * i < width; i += kStep / 2) {
      hwy::Prefetch(next_older + 2 * i);
      blur_down(rows, i, depth, blurred);
    }
    sum += sum_across(blurred, width, next_newer);
  }
  return sum;
}

}  // namespace

void on_vectors(const Motion& kernel, const Inputs& inputs, Sums sums, Scratch& scratch) {
  const int depth = inputs.reference.format.depth;
  const auto sum = depth == 8    ? sum_motion<uint8_t, int16_t>
                   : depth <= 14 ? sum_motion<uint16_t, int16_t>
                                 : sum_motion<uint16_t, int32_t>;
  sums[0] = sum(inputs.earlier[kernel.needs().history - 1].luma(), inputs.reference.luma(), depth, scratch);
}

#endif
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define ISOBIT_KERNEL Motion
#include "kernels/simd_body-inl.h"
