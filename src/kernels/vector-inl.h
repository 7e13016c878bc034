// What the SIMD bodies share: vector types, and the operations that Highway 1.0.3 lacks.
// Included once for each target, after hwy/highway.h.
#if defined(ISOBIT_KERNELS_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_VECTOR_INL_H
#undef ISOBIT_KERNELS_VECTOR_INL_H
#else
#define ISOBIT_KERNELS_VECTOR_INL_H
#endif

#include <array>
#include <cstddef>
#include <cstdint>

#include <hwy/highway.h>

// On a processor without vectors, a SIMD body calls its reference.
#undef ISOBIT_HAS_VECTORS
#define ISOBIT_HAS_VECTORS (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Vector = hn::Vec<hn::ScalableTag<T>>;
template <class T>
inline constexpr hn::ScalableTag<T> kTag;
template <class T>
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(hn::ScalableTag<T>()));

template <class T, class V>
HWY_INLINE Vector<T> as(V v) {
  return hn::BitCast(kTag<T>, v);
}

// Lane i is a[2i] b[2i] + a[2i + 1] b[2i + 1], wrapping.
HWY_INLINE Vector<int32_t> dot_pairs(Vector<int16_t> a, Vector<int16_t> b) {
  auto odd = hn::Zero(kTag<int32_t>);
  const auto even = hn::ReorderWidenMulAccumulate(kTag<int32_t>, a, b, hn::Zero(kTag<int32_t>), odd);
  return hn::RearrangeToOddPlusEven(even, odd);
}

// Has `v` computed here, in a register. GCC otherwise regroups long unrolled chains, and spills them.
template <class V>
HWY_INLINE void pin([[maybe_unused]] V& v) {
#if HWY_ARCH_X86
  asm("" : "+v"(v.raw));
#endif
}

// One sample in each 16-bit lane, from any address.
HWY_INLINE Vector<int16_t> load_samples(const uint8_t* samples) {
  return hn::PromoteTo(kTag<int16_t>, hn::LoadU(hn::Rebind<uint8_t, hn::ScalableTag<int16_t>>(), samples));
}
HWY_INLINE Vector<int16_t> load_samples(const uint16_t* samples) {
  return as<int16_t>(hn::LoadU(kTag<uint16_t>, samples));
}

// Wrapping. Highway's SumOfLanes ends in a signed addition on AVX-512, which may not overflow.
HWY_INLINE uint64_t sum_lanes(Vector<uint64_t> v) {
  HWY_ALIGN std::array<uint64_t, kLanes<uint64_t>> lanes;
  hn::Store(v, kTag<uint64_t>, lanes.data());
  uint64_t sum = 0;
  for (const uint64_t lane : lanes) sum += lane;
  return sum;
}

// The sum of all lanes, which need not fit 32 bits.
HWY_INLINE uint64_t total(Vector<uint32_t> v) {
  const auto pairs = as<uint64_t>(v);
  const auto low = hn::And(pairs, hn::Set(kTag<uint64_t>, 0xffffffffU));
  return hn::GetLane(hn::SumOfLanes(kTag<uint64_t>, hn::Add(low, hn::ShiftRight<32>(pairs))));
}

}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
