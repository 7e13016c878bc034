// The wavelet transform, a row at a time. Every product is of 16-bit lanes, taken in pairs: values that
// need 32 bits are kept as two halves, which are filtered apart.
#if defined(ISOBIT_KERNELS_ADM_TRANSFORM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_ADM_TRANSFORM_INL_H
#undef ISOBIT_KERNELS_ADM_TRANSFORM_INL_H
#else
#define ISOBIT_KERNELS_ADM_TRANSFORM_INL_H
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include <hwy/cache_control.h>

#include "kernels/adm/lanes-inl.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::adm::HWY_NAMESPACE {

inline constexpr int kStep = kLanes<int16_t>;

// Stands for 65536 high + low. Both halves are signed.
template <class T>
struct Split {
  T high;
  T low;
};
using SplitRow = Split<int16_t*>;

// The four inputs of each 32-bit lane's output, as two pairs.
struct Window {
  I16 first;
  I16 second;
};

// `start` plus the taps times the inputs. It fits: the taps' sizes add up to less than 2^16.
HWY_INLINE I32 filter(Window window, Taps taps, I32 start) {
  const auto pair = [](int32_t a, int32_t b) HWY_ATTR { return as<int16_t>(all(b * 65536 + (a & 0xffff))); };
  PairSum sum(start);
  sum.add(window.first, pair(taps[0], taps[1]));
  sum.add(window.second, pair(taps[2], taps[3]));
  return sum.get();
}

HWY_INLINE I32 filter(Window window, Taps taps) { return filter(window, taps, all(0)); }

// The same of 32-bit inputs, without its last kShift bits (15 or 16), rounded.
template <int kShift>
HWY_INLINE I32 filter(Split<Window> window, Taps taps) {
  const I32 low = hn::ShiftRight<kShift>(filter(window.low, taps, all(1 << (kShift - 1))));
  if constexpr (kShift == 16) return filter(window.high, taps, low);
  return hn::ShiftLeft<16 - kShift>(filter(window.high, taps)) + low;
}

// Stores the halves of 32-bit values, given their upper and lower bits.
HWY_INLINE void put_split(I16 upper_bits, I16 lower_bits, SplitRow row, int x) {
  put(upper_bits - hn::BroadcastSignBit(lower_bits), row.high + x);
  put(lower_bits, row.low + x);
}

// The same, given values in the order of zip_blocks().
HWY_INLINE void put_split_blocks(I32 lower, I32 upper, SplitRow row, int x) {
  alignas(16) static constexpr uint8_t kHalves[16] = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
  const auto order = hn::LoadDup128(kTag<uint8_t>, kHalves);
  const U64 a = as<uint64_t>(hn::TableLookupBytes(as<uint8_t>(lower), order));
  const U64 b = as<uint64_t>(hn::TableLookupBytes(as<uint8_t>(upper), order));
  put_split(as<int16_t>(hn::InterleaveUpper(kTag<uint64_t>, a, b)),
            as<int16_t>(hn::InterleaveLower(kTag<uint64_t>, a, b)), row, x);
}

// Samples as signed lanes. Those of 16 bits fit only once they are centred; the others are not centred.
HWY_INLINE I16 get_signed(const uint8_t* from) { return load_samples(from); }
HWY_INLINE I16 get_signed(const int16_t* from) { return get(from); }
HWY_INLINE I16 get_signed(const uint16_t* from) { return load_samples(from) ^ all<int16_t>(INT16_MIN); }

// The four rows that output row y reads.
template <class RowAt>
HWY_INLINE auto rows_around(int y, int size, RowAt row) {
  return std::array{row(reflect(2 * y - 1, size)), row(2 * y), row(reflect(2 * y + 1, size)),
                    row(reflect(2 * y + 2, size))};
}

template <class T>
HWY_INLINE Both<Window> windows_down(const std::array<T*, 4>& rows, int x) {
  const Both<I16> first = zip_blocks(get_signed(rows[0] + x), get_signed(rows[1] + x));
  const Both<I16> second = zip_blocks(get_signed(rows[2] + x), get_signed(rows[3] + x));
  return {{first.lower, second.lower}, {first.upper, second.upper}};
}

HWY_INLINE Window window_across(const int16_t* row, int x) {
  Window window = {get(row + 2 * x - 1), get(row + 2 * x + 1)};
  // GCC would load them again for each filter, and these loads often straddle cache lines.
  pin(window.first);
  pin(window.second);
  return window;
}
HWY_INLINE Split<Window> window_across(SplitRow row, int x) {
  return {window_across(row.high, x), window_across(row.low, x)};
}

// The vertical pass of scale 0. The picture is at least one vector wide.
template <class Sample>
void filter_picture(const Picture& picture, int y, Span columns, int16_t* low, int16_t* high) {
  const Plane plane = picture.luma();
  const int depth = picture.format.depth;
  const auto row = [&](int i) { return plane.row<Sample>(i); };
  const auto rows = rows_around(y, plane.height, row);
  const auto next = rows_around(std::min(y + 1, (plane.height - 1) / 2), plane.height, row);
  const int32_t half = 1 << (depth - 1);
  const I32 high_bias = all(half);
  const I32 low_bias = all(std::is_same_v<Sample, uint16_t> ? half : half - kLowSum * half);
  const auto finish = [&](Both<Window> windows, Taps taps, I32 bias) HWY_ATTR {
    return narrow_blocks(shift_right(filter(windows.lower, taps, bias), depth),
                         shift_right(filter(windows.upper, taps, bias), depth));
  };
  const auto step = [&](int x) HWY_ATTR {
    hwy::Prefetch(next[2] + x);
    hwy::Prefetch(next[3] + x);
    const Both<Window> windows = windows_down(rows, x);
    put(finish(windows, kLow, low_bias), low + x);
    put(finish(windows, kHigh, high_bias), high + x);
  };
  for (int x = columns.begin; x < columns.end - kStep; x += kStep) step(x);
  step(columns.end - kStep);
}

// The vertical pass of scale 1, which drops no bits.
inline void filter_down(std::array<int16_t*, 4> rows, Span columns, SplitRow low, SplitRow high) {
  for (int x = columns.begin; x < columns.end; x += kStep) {
    const Both<Window> windows = windows_down(rows, x);
    put_split_blocks(filter(windows.lower, kLow), filter(windows.upper, kLow), low, x);
    put_split_blocks(filter(windows.lower, kHigh), filter(windows.upper, kHigh), high, x);
  }
}

// The vertical pass of scales 2 and 3.
inline void filter_down(std::array<SplitRow, 4> rows, Span columns, SplitRow low, SplitRow high) {
  constexpr int kShift = kVerticalShift[2];
  static_assert(kShift == kVerticalShift[3]);
  const std::array highs = {rows[0].high, rows[1].high, rows[2].high, rows[3].high};
  const std::array lows = {rows[0].low, rows[1].low, rows[2].low, rows[3].low};
  for (int x = columns.begin; x < columns.end; x += kStep) {
    const Both<Window> upper_bits = windows_down(highs, x);
    const Both<Window> lower_bits = windows_down(lows, x);
    const Split<Window> lower = {upper_bits.lower, lower_bits.lower};
    const Split<Window> upper = {upper_bits.upper, lower_bits.upper};
    put_split_blocks(filter<kShift>(lower, kLow), filter<kShift>(upper, kLow), low, x);
    put_split_blocks(filter<kShift>(lower, kHigh), filter<kShift>(upper, kHigh), high, x);
  }
}

// The windows of kStep outputs of the horizontal pass, in order.
template <class Row>
HWY_INLINE auto both_across(Row row, int x) {
  return Both<decltype(window_across(row, x))>{window_across(row, x), window_across(row, x + kStep / 2)};
}

// The horizontal pass's last step, by the type of its output: any band of scale 0,
template <int kShift>
HWY_INLINE void put_filtered(Both<Window> windows, Taps taps, int16_t* row, int x) {
  static_assert(kShift == 16, "the result is the upper half of each sum");
  const I16 lower = as<int16_t>(filter(windows.lower, taps, all(32768)));
  const I16 upper = as<int16_t>(filter(windows.upper, taps, all(32768)));
  put(hn::ConcatOdd(kTag<int16_t>, upper, lower), row + x);
}

// a later detail band,
template <int kShift>
HWY_INLINE void put_filtered(Both<Split<Window>> windows, Taps taps, int32_t* row, int x) {
  put(filter<kShift>(windows.lower, taps), row + x);
  put(filter<kShift>(windows.upper, taps), row + x + kStep / 2);
}

// or a later approximation.
template <int kShift>
HWY_INLINE void put_filtered(Both<Split<Window>> windows, Taps taps, SplitRow row, int x) {
  const I16 lower = as<int16_t>(filter<kShift>(windows.lower, taps));
  const I16 upper = as<int16_t>(filter<kShift>(windows.upper, taps));
  put_split(hn::ConcatOdd(kTag<int16_t>, upper, lower), hn::ConcatEven(kTag<int16_t>, upper, lower), row, x);
}

template <int kShift, class Row>
void approximate_across(Row low, Span columns, Row out) {
  for (int x = columns.begin; x < columns.end; x += kStep)
    put_filtered<kShift>(both_across(low, x), kLow, out, x);
}

template <int kShift, class Row, class T>
void detail_across(Row low, Row high, Span columns, BandRows<T> out) {
  for (int x = columns.begin; x < columns.end; x += kStep) {
    put_filtered<kShift>(both_across(low, x), kHigh, out[kV], x);
    const auto windows = both_across(high, x);
    put_filtered<kShift>(windows, kLow, out[kH], x);
    put_filtered<kShift>(windows, kHigh, out[kD], x);
  }
}

// The type of a scale's detail coefficients.
template <int kScale>
using Coefficient = std::conditional_t<kScale == 0, int16_t, int32_t>;

// One scale of the transform of any number of pictures.
template <int kScale>
class Transform {
 public:
  using Row = std::conditional_t<kScale == 0, int16_t*, SplitRow>;
  // The rows of one picture that the next scale has yet to read.
  using Approximation = Ring<Row, 4>;

  Transform(const Extent& across, const Extent& down, Scratch& scratch)
      : across_(across), down_(down), low_(take(scratch, across.input)), high_(take(scratch, across.input)) {}

  Approximation take_approximation(Scratch& scratch) const {
    return Approximation([&] { return take(scratch, across_.approximation); });
  }

  // Computes what is needed of row y. The source is a picture, or the approximation of the scale before.
  template <class Source>
  void run(const Source& source, int y, const Approximation& approximation,
           const BandRows<Coefficient<kScale>>& detail) const {
    filter_source(source, y);
    constexpr int kShift = kHorizontalShift[kScale];
    if (down_.approximation.contains(y))
      approximate_across<kShift>(low_, across_.approximation, approximation[y]);
    if (down_.detail.contains(y)) detail_across<kShift>(low_, high_, across_.detail, detail);
  }

 private:
  static Row take(Scratch& scratch, Span columns) {
    if constexpr (kScale == 0) {
      return take_row<int16_t>(scratch, columns);
    } else {
      return {take_row<int16_t>(scratch, columns), take_row<int16_t>(scratch, columns)};
    }
  }

  void filter_source(const Picture& picture, int y) const {
    const int depth = picture.format.depth;
    const auto pass = depth == 8   ? filter_picture<uint8_t>
                      : depth < 16 ? filter_picture<int16_t>
                                   : filter_picture<uint16_t>;
    pass(picture, y, across_.input, low_, high_);
    for (int16_t* row : {low_, high_}) reflect_ends(row, across_.input, across_.input_size);
  }

  template <class SourceRow>
  void filter_source(const Ring<SourceRow, 4>& source, int y) const {
    filter_down(rows_around(y, down_.input_size, [&](int i) { return source[i]; }), across_.input, low_,
                high_);
    for (int16_t* row : {low_.high, low_.low, high_.high, high_.low}) {
      reflect_ends(row, across_.input, across_.input_size);
    }
  }

  Extent across_;
  Extent down_;
  Row low_;  // The results of the vertical pass.
  Row high_;
};

}  // namespace isobit::kernels::adm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
