// VIF's filters on vectors: one dot-product routine for both directions, every scale and every depth.
// Included once for each target.
#if defined(ISOBIT_KERNELS_VIF_FILTER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_VIF_FILTER_INL_H
#undef ISOBIT_KERNELS_VIF_FILTER_INL_H
#else
#define ISOBIT_KERNELS_VIF_FILTER_INL_H
#endif

#include <algorithm>
#include <array>

#include "base/integer.h"
#include "kernels/parts/pairs-inl.h"
#include "kernels/vif/definition.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
namespace {

// The filters multiply signed 16-bit lanes, so they take unsigned values "centred": less 2^15, which
// flips the top bit. The taps sum to 2^16, so a filtered value comes out centred too: less 2^31.
using Halves = Vector<int16_t>;
using Words = Vector<int32_t>;
inline constexpr int kStep = kLanes<int16_t>;

template <class V>
HWY_INLINE Halves centre(V v) {
  return as<int16_t>(v) ^ hn::Set(kTag<int16_t>, INT16_MIN);
}

// The same pointer, of which the compiler then knows nothing.
template <class T>
HWY_INLINE const T* opaque(const T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

// The sums at four neighbouring positions along a filter's direction.
using Quad = std::array<Words, 4>;

HWY_INLINE Quad quad_of(uint32_t value) {
  const Words all = as<int32_t>(hn::Set(kTag<uint32_t>, value));
  return {all, all, all, all};
}

// What a sum may start from: to round its high half, and to come out uncentred.
inline constexpr uint32_t kRound = 0x8000;
inline constexpr uint32_t kUncentre = 0x80000000;

// A 32-bit plane is filtered as two centred halves, and then drops 16 bits. Only the low half needs
// rounding, so no sum needs more than 32 bits. Filtered from kLowStart, it adds carry() to the high half.
inline constexpr uint32_t kLowStart = kUncentre + kRound;
HWY_INLINE Words carry(Words low) { return as<int32_t>(hn::ShiftRight<16>(as<uint32_t>(low))); }

// The pairs of elements that a filter reads on each side of its outputs.
template <int kScale>
inline constexpr int kReach = ceil_div(vif::kFilters[kScale].radius, 2);

// For each pair of elements from -kReach on, its taps for an even and for an odd output, in one word each.
template <int kScale>
inline constexpr auto kPairedTaps = [] {
  constexpr vif::Filter kFilter = vif::kFilters[kScale];
  const auto tap = [&](int k) { return k < -kFilter.radius || k > kFilter.radius ? 0 : kFilter.at(k); };
  std::array<uint32_t, 4 * kReach<kScale> + 2> words{};
  for (int k = 0; k < std::ssize(words); ++k) {
    const int first = 2 * (k / 2 - kReach<kScale>)-k % 2;
    words[k] = tap(first) | tap(first + 1) << 16;
  }
  return words;
}();

// The last scale's centre tap needs 17 signed bits, but its taps are even: halves of them are added twice.
constexpr int times_added(uint32_t taps) { return taps == 0 ? 0 : (taps & 0x80008000) == 0 ? 1 : 2; }

template <int kScale>
inline constexpr auto kFactors = [] {
  auto words = kPairedTaps<kScale>;
  for (uint32_t& word : words) word /= std::max(1, times_added(word));
  return words;
}();

// Adds the filtered elements 0 to 3 of each line to `quads`. Each 32-bit lane of the vector at
// address(line, i) holds elements 2i and 2i + 1 of its own window, so one load serves four products. An
// output that the caller ignores costs nothing.
template <int kScale, size_t kLines, class Address>
HWY_INLINE std::array<Quad, kLines> filter(std::array<Quad, kLines> quads, const Address& address) {
  // Loading a factor is free. If GCC knew their values, it would keep or rebuild them, and spill the sums.
  const uint32_t* table = opaque(kFactors<kScale>.data());
  const auto load = [&](size_t line, int i) HWY_ATTR {
    Halves pairs = hn::LoadU(kTag<int16_t>, address(line, i));
    pin(pairs);
    return pairs;
  };
  PairSum sums[kLines][4];
  Halves pairs[kLines][2];
#pragma GCC unroll 2
  for (size_t line = 0; line < kLines; ++line) {
#pragma GCC unroll 4
    for (int out = 0; out < 4; ++out) sums[line][out] = PairSum(quads[line][out]);
    pairs[line][1] = load(line, -kReach<kScale>);
  }
#pragma GCC unroll 9
  for (int i = -kReach<kScale>; i <= kReach<kScale>; ++i) {
#pragma GCC unroll 2
    for (size_t line = 0; line < kLines; ++line) {
      pairs[line][0] = pairs[line][1];
      pairs[line][1] = load(line, i + 1);
    }
#pragma GCC unroll 2
    for (int odd = 0; odd < 2; ++odd) {
      const int index = 2 * (i + kReach<kScale>)+odd;
      const size_t times = times_added(kPairedTaps<kScale>[index]);
      const Halves factors = as<int16_t>(hn::Set(kTag<uint32_t>, table[index]));
#pragma GCC unroll 8
      for (size_t k = 0; k < 2 * kLines * times; ++k) {
        const size_t line = k / 2 % kLines;
        sums[line][2 * (k % 2) + odd].add(pairs[line][k % 2], factors);
      }
    }
  }
#pragma GCC unroll 8
  for (size_t k = 0; k < 4 * kLines; ++k) quads[k / 4][k % 4] = sums[k / 4][k % 4].get();
  return quads;
}

}  // namespace
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
