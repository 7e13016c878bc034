// The vector operations that the steps of ADM share.
#if defined(ISOBIT_KERNELS_ADM_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_ADM_LANES_INL_H
#undef ISOBIT_KERNELS_ADM_LANES_INL_H
#else
#define ISOBIT_KERNELS_ADM_LANES_INL_H
#endif

#include <cstdint>

#include "kernels/adm/rows.h"
#include "kernels/parts/pairs-inl.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::adm::HWY_NAMESPACE {

using namespace kernels::HWY_NAMESPACE;

using I16 = Vector<int16_t>;
using I32 = Vector<int32_t>;
using U32 = Vector<uint32_t>;
using U64 = Vector<uint64_t>;
using F32 = Vector<float>;

template <class T>
HWY_INLINE Vector<T> all(T value) {
  return hn::Set(kTag<T>, value);
}

template <class T>
HWY_INLINE Vector<T> get(const T* from) {
  return hn::LoadU(kTag<T>, from);
}

template <class T>
HWY_INLINE void put(Vector<T> v, T* to) {
  hn::StoreU(v, kTag<T>, to);
}

template <class V>
HWY_INLINE V clamp(V v, V low, V high) {
  return hn::Min(hn::Max(v, low), high);
}

// From AVX2 on, Intel takes one operation to shift by a vector of counts, and two to shift by one count.
template <class V>
HWY_INLINE V shift_right(V v, int bits) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return v >> all(static_cast<hn::TFromV<V>>(bits));
#else
  return hn::ShiftRightSame(v, bits);
#endif
}

// The two vectors that one vector's lanes fill at twice their width.
template <class V>
struct Both {
  V lower;
  V upper;
};

// Pairs each lane of `a` with that of `b`. This works within 128-bit blocks, so the lanes are out of order
// until narrow_blocks() puts them back.
HWY_INLINE Both<I16> zip_blocks(I16 a, I16 b) {
  return {hn::InterleaveLower(kTag<int16_t>, a, b), hn::InterleaveUpper(kTag<int16_t>, a, b)};
}
HWY_INLINE I16 narrow_blocks(I32 lower, I32 upper) {
  return hn::ReorderDemote2To(kTag<int16_t>, lower, upper);
}

// Bits kShift to kShift + 31 of a b + bias.
template <int kShift, class V>
HWY_INLINE V multiply_shift(V a, V b, int64_t bias = int64_t{1} << (kShift - 1)) {
  using T = hn::TFromV<V>;
  const U64 even = as<uint64_t>(hn::MulEven(a, b)) + all<uint64_t>(bias);
  const U64 odd = as<uint64_t>(hn::MulEven(hn::DupOdd(a), hn::DupOdd(b))) + all<uint64_t>(bias);
  if constexpr (kShift == 32) return high_halves<T>(even, odd);
  return hn::OddEven(as<T>(hn::ShiftLeft<32 - kShift>(odd)), as<T>(hn::ShiftRight<kShift>(even)));
}

// Calls step(x, keep) for each vector of `columns`, where keep(v) is v with zeros in the lanes past their
// end.
template <class T, class Step>
HWY_INLINE HWY_FLATTEN void scan(Span columns, Step step) {
  int x = columns.begin;
  for (; x + kLanes<T> <= columns.end; x += kLanes<T>) step(x, [](Vector<T> v) HWY_ATTR { return v; });
  if (x == columns.end) return;
  step(x, [&](Vector<T> v) HWY_ATTR { return hn::IfThenElseZero(hn::FirstN(kTag<T>, columns.end - x), v); });
}

}  // namespace isobit::kernels::adm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
