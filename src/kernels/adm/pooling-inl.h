// The sums of cubes: of the reference, and of one part of the distorted picture as the other masks it.
#if defined(ISOBIT_KERNELS_ADM_POOLING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_ADM_POOLING_INL_H
#undef ISOBIT_KERNELS_ADM_POOLING_INL_H
#else
#define ISOBIT_KERNELS_ADM_POOLING_INL_H
#endif

#include <array>
#include <cstdint>

#include "kernels/adm/lanes-inl.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::adm::HWY_NAMESPACE {

// Adds up signed 32-bit lanes, 2^15 vectors at most, without widening them.
struct LongSum {
  I32 wrapped;
  I32 upper;

  HWY_INLINE void add(I32 v) {
    wrapped += v;
    upper += hn::ShiftRight<16>(v);
  }
  HWY_INLINE uint64_t result() const {
    const uint64_t upper_total =
        total(as<uint32_t>(upper ^ all(INT32_MIN))) - (uint64_t{kLanes<int32_t>} << 31);
    return (upper_total << 16) + total(as<uint32_t>(wrapped - hn::ShiftLeft<16>(upper)));
  }
};

// One row of the denominator at scale 0. Each square is taken as two signed halves.
inline uint64_t reference_cubes(const int16_t* row, Span columns, const Geometry& /*geometry*/) {
  LongSum highs = {all(0), all(0)};
  LongSum lows = highs;
  scan<int16_t>(columns, [&](int x, auto keep) HWY_ATTR {
    const I16 size = keep(hn::Abs(get(row + x)));
    const I16 low = size * size;
    highs.add(dot_pairs(hn::MulHigh(size, size) - hn::BroadcastSignBit(low), size));
    lows.add(dot_pairs(low, size));
  });
  return (highs.result() << 16) + lows.result();
}

// One row of the denominator at later scales.
inline uint64_t reference_cubes(const int32_t* row, Span columns, const Geometry& geometry) {
  const int square_shift = geometry.denominator_square_shift();
  const int cube_shift = geometry.denominator_cube_shift();
  const auto even_cubes = [&](U32 size) HWY_ATTR {
    const U64 square = shift_right(hn::MulEven(size, size), square_shift) + all<uint64_t>(1);
    const U64 cube = hn::MulEven(as<uint32_t>(square), size);
    return shift_right(cube + all(uint64_t{1} << cube_shift >> 1), cube_shift);
  };
  U64 sum = all<uint64_t>(0);
  scan<int32_t>(columns, [&](int x, auto keep) HWY_ATTR {
    const U32 size = as<uint32_t>(keep(hn::Abs(get(row + x))));
    sum += even_cubes(size) + even_cubes(hn::DupOdd(size));
  });
  return sum_lanes(sum);
}

// What one row of a masker, in all three bands, adds to thresholds.
struct Shares {
  int32_t* around;  // To the nine positions that each is the centre of.
  int32_t* centre;  // To its own position, on top of that.
};

// Scale 0. A weighted masker c is at most 25510 in H and V and 8646 in D, so each sum fits 16 unsigned bits.
inline void find_shares(BandRows<int16_t> masker, Adm::Weights weights, Span columns, Shares shares) {
  // The weights do not fit signed lanes, so each is applied less a power of two, which is added back.
  const I16 straight = all(static_cast<int16_t>(weights.straight - 32768));
  const I16 negated_diagonal = all(static_cast<int16_t>(-weights.diagonal));
  const I16 diagonal_wrapped = all<int16_t>(weights.diagonal > 32768 ? -1 : 0);
  const auto weigh_straight = [&](I16 v) HWY_ATTR { return hn::Abs(v + hn::MulFixedPoint15(v, straight)); };
  const auto weigh_diagonal = [&](I16 v) HWY_ATTR {
    return hn::Abs(hn::ShiftRight<1>((v & diagonal_wrapped) - hn::MulHigh(v, negated_diagonal)));
  };
  for (int x = columns.begin; x < columns.end; x += kLanes<int16_t>) {
    const I16 h = weigh_straight(get(masker[kH] + x));
    const I16 v = weigh_straight(get(masker[kV] + x));
    const I16 d = weigh_diagonal(get(masker[kD] + x));
    const auto fractions = [&](int16_t factor) HWY_ATTR {
      return hn::MulFixedPoint15(h, all(factor)) + hn::MulFixedPoint15(v, all(factor)) +
             hn::MulFixedPoint15(d, all(factor));
    };
    // A neighbour takes 4369 / 4096 of c, and the centre 8738 / 4096, less 65536 if that reaches 32768.
    const auto wraps = [](I16 c) HWY_ATTR { return hn::VecFromMask(kTag<int16_t>, c > all<int16_t>(15359)); };
    const I16 whole = h + v + d;
    const I16 single = fractions((4369 - 4096) * 8);
    const I16 twofold = fractions((8738 - 8192) * 8);
    hn::StoreInterleaved2(whole + single, all<int16_t>(0), kTag<int16_t>,
                          reinterpret_cast<int16_t*>(shares.around + x));
    hn::StoreInterleaved2(whole + twofold - single, wraps(h) + wraps(v), kTag<int16_t>,
                          reinterpret_cast<int16_t*>(shares.centre + x));
  }
}

// The size of a weighted coefficient.
HWY_INLINE I32 weigh(const int16_t* from, I32 weight) {
  const hn::Rebind<int16_t, hn::ScalableTag<int32_t>> narrow;
  return hn::Abs(hn::PromoteTo(kTag<int32_t>, hn::LoadU(narrow, from))) * weight;
}
HWY_INLINE I32 weigh(const int32_t* from, I32 weight) {
  return hn::Abs(multiply_shift<28>(get(from), weight));
}

inline int32_t band_weight(Adm::Weights weights, int band) {
  return static_cast<int32_t>(band == kD ? weights.diagonal : weights.straight);
}

// Later scales. The factors are 2^32 / 30 and 2^32 / 15, and the definition subtracts its half.
inline void find_shares(BandRows<int32_t> masker, Adm::Weights weights, Span columns, Shares shares) {
  for (int x = columns.begin; x < columns.end; x += kLanes<int32_t>) {
    const auto size = [&](int band) HWY_ATTR {
      return as<uint32_t>(weigh(masker[band] + x, all(band_weight(weights, band))));
    };
    const U32 h = size(kH);
    const U32 v = size(kV);
    const U32 d = size(kD);
    const auto sum = [&](uint32_t factor) HWY_ATTR {
      return as<int32_t>(multiply_shift<32>(h, all(factor), INT32_MIN) +
                         multiply_shift<32>(v, all(factor), INT32_MIN) +
                         multiply_shift<32>(d, all(factor), INT32_MIN));
    };
    const I32 around = sum(143165577);
    put(around, shares.around + x);
    put(sum(286331153) - around, shares.centre + x);
  }
}

// Adds up the cubes of what one band's signal exceeds its thresholds by. Scale 0 has 16-bit coefficients.
template <class T, int kBand>
class MaskedCubes {
 public:
  HWY_INLINE MaskedCubes(const BandRows<T>& signal, Adm::Weights weights, const Geometry& geometry)
      : signal_(signal[kBand]),
        cube_shift_(geometry.masked_cube_shift(kBand)),
        weight_(all(band_weight(weights, kBand))),
        sum_(all<uint64_t>(0)) {}

  // Lanes count only where keep(v) does not zero them.
  template <class Keep>
  HWY_INLINE void add(int x, I32 threshold, Keep keep) {
    const I32 hidden = hn::ShiftLeft<kShifts.threshold_shift(kBand)>(threshold);
    const I32 visible = keep(hn::Max(weigh(signal_ + x, weight_) - hidden, all(0)));
    sum_ += even_cubes(visible) + even_cubes(hn::DupOdd(visible));
  }

  HWY_INLINE uint64_t result(Span columns) const {
    return sum_lanes(sum_) - round_up(columns.end - columns.begin, kLanes<int32_t>) * (kLift >> cube_shift_);
  }

 private:
  // For the shifts that are the same at every size, and at every scale after the first.
  static constexpr Geometry kShifts{kMaxDimension, kMaxDimension, sizeof(T) == 2 ? 0 : 1};
  // A square that wraps makes a negative cube. Lifting every cube by this lets its shift be unsigned.
  static constexpr uint64_t kLift = uint64_t{1} << 63;

  HWY_INLINE U64 even_cubes(I32 v) const {
    constexpr int kShift = kShifts.masked_square_shift(kBand);
    const U64 square =
        hn::ShiftRight<kShift>(as<uint64_t>(hn::MulEven(v, v)) + all(uint64_t{1} << kShift >> 1));
    const U64 cube = as<uint64_t>(hn::MulEven(as<int32_t>(square), v));
    return shift_right(cube + all(kLift + (uint64_t{1} << cube_shift_ >> 1)), cube_shift_);
  }

  const T* signal_;
  int cube_shift_;
  I32 weight_;
  U64 sum_;
};

// One row of the masked sums of each band, given the shares of the rows above, at and below it.
template <class T>
std::array<uint64_t, Adm::kBands> masked_cubes(const BandRows<T>& signal, Adm::Weights weights, Shares above,
                                               Shares own, Shares below, Span columns,
                                               const Geometry& geometry) {
  MaskedCubes<T, kH> h(signal, weights, geometry);
  MaskedCubes<T, kV> v(signal, weights, geometry);
  MaskedCubes<T, kD> d(signal, weights, geometry);
  scan<int32_t>(columns, [&](int x, auto keep) HWY_ATTR {
    const auto three = [&](const int32_t* row)
                           HWY_ATTR { return get(row + x - 1) + get(row + x) + get(row + x + 1); };
    const I32 threshold = three(above.around) + three(own.around) + three(below.around) + get(own.centre + x);
    h.add(x, threshold, keep);
    v.add(x, threshold, keep);
    d.add(x, threshold, keep);
  });
  return {h.result(columns), v.result(columns), d.result(columns)};
}

}  // namespace isobit::kernels::adm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
