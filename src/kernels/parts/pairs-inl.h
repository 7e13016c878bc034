// Lanes that hold a pair of values: sums of their products, and the repacking of halves.
// Included once for each target, after hwy/highway.h.
#if defined(ISOBIT_KERNELS_PAIRS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_PAIRS_INL_H
#undef ISOBIT_KERNELS_PAIRS_INL_H
#else
#define ISOBIT_KERNELS_PAIRS_INL_H
#endif

#include <cstdint>

#include "kernels/vector-inl.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {

// A running sum of dot_pairs.
class PairSum {
 public:
  HWY_INLINE PairSum() : PairSum(hn::Zero(kTag<int32_t>)) {}

#if HWY_ARCH_X86
  HWY_INLINE explicit PairSum(Vector<int32_t> start) : sum_(start) {}

  HWY_INLINE void add(Vector<int16_t> a, Vector<int16_t> b) {
#if HWY_TARGET == HWY_AVX3_DL
    // This target has VNNI, but Highway 1.0.3 does not tell the compiler so.
    asm("vpdpwssd %2, %1, %0" : "+v"(sum_.raw) : "v"(a.raw), "v"(b.raw));
#else
    sum_ += dot_pairs(a, b);
    pin(sum_);
#endif
  }
  HWY_INLINE Vector<int32_t> get() const { return sum_; }

 private:
  Vector<int32_t> sum_;
#else
  // Arm keeps the two products of a lane apart until the end, and in another order.
  HWY_INLINE explicit PairSum(Vector<int32_t> start)
      : start_(start), first_(hn::Zero(kTag<int32_t>)), second_(first_) {}

  HWY_INLINE void add(Vector<int16_t> a, Vector<int16_t> b) {
    first_ = hn::ReorderWidenMulAccumulate(kTag<int32_t>, a, b, first_, second_);
  }
  HWY_INLINE Vector<int32_t> get() const { return start_ + hn::RearrangeToOddPlusEven(first_, second_); }

 private:
  Vector<int32_t> start_;
  Vector<int32_t> first_;
  Vector<int32_t> second_;
#endif
};

// The low halves of the lanes of `even` and `odd`, alternating. Half is half as wide as those lanes.
template <class Half, class V>
HWY_INLINE Vector<Half> low_halves(V even, V odd) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  constexpr uint64_t kHighBytes = sizeof(Half) == 2 ? 0xcccccccccccccccc : 0xf0f0f0f0f0f0f0f0;
  return Vector<Half>{_mm512_mask_alignr_epi8(even.raw, kHighBytes, odd.raw, odd.raw, 16 - sizeof(Half))};
#else
  return hn::OddEven(as<Half>(hn::ShiftLeft<8 * sizeof(Half)>(odd)), as<Half>(even));
#endif
}

// The same of their high halves.
template <class Half, class V>
HWY_INLINE Vector<Half> high_halves(V even, V odd) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  constexpr uint64_t kLowBytes = sizeof(Half) == 2 ? 0x3333333333333333 : 0x0f0f0f0f0f0f0f0f;
  return Vector<Half>{_mm512_mask_alignr_epi8(odd.raw, kLowBytes, even.raw, even.raw, sizeof(Half))};
#else
  return hn::OddEven(as<Half>(odd), as<Half>(hn::ShiftRight<8 * sizeof(Half)>(even)));
#endif
}

}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
