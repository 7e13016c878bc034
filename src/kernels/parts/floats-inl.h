// Vectors with the words of floats.h. Included once for each target, after hwy/highway.h.
#if defined(ISOBIT_KERNELS_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_FLOATS_INL_H
#undef ISOBIT_KERNELS_FLOATS_INL_H
#else
#define ISOBIT_KERNELS_FLOATS_INL_H
#endif

#include <bit>
#include <cstdint>

#include "kernels/parts/floats.h"
#include "kernels/vector-inl.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {

// A constant converts to all lanes.
template <class T>
struct Lanewise {
  Lanewise() = default;
  HWY_INLINE Lanewise(T constant) : v(hn::Set(kTag<T>, constant)) {}
  HWY_INLINE Lanewise(Vector<T> vector) : v(vector) {}
  // Between float and int32_t, as static_cast does.
  template <class S>
  HWY_INLINE explicit Lanewise(Lanewise<S> other) : v(hn::ConvertTo(kTag<T>, other.v)) {}

  // At any address.
  static HWY_INLINE Lanewise load(const T* from) { return hn::LoadU(kTag<T>, from); }
  HWY_INLINE void store(T* to) const { hn::StoreU(v, kTag<T>, to); }

  Vector<T> v;
};
using Floats = Lanewise<float>;
using FloatBits = Lanewise<uint32_t>;
using FloatMask = hn::Mask<hn::ScalableTag<float>>;

HWY_INLINE Floats operator+(Floats a, Floats b) { return hn::Add(a.v, b.v); }
HWY_INLINE Floats operator-(Floats a, Floats b) { return hn::Sub(a.v, b.v); }
HWY_INLINE Floats operator*(Floats a, Floats b) { return hn::Mul(a.v, b.v); }
HWY_INLINE Floats operator/(Floats a, Floats b) { return hn::Div(a.v, b.v); }
HWY_INLINE Floats operator-(Floats a) { return hn::Neg(a.v); }
HWY_INLINE FloatMask operator<(Floats a, Floats b) { return hn::Lt(a.v, b.v); }
HWY_INLINE FloatMask operator<=(Floats a, Floats b) { return hn::Le(a.v, b.v); }
HWY_INLINE FloatMask operator>(Floats a, Floats b) { return b < a; }
HWY_INLINE FloatMask operator>=(Floats a, Floats b) { return b <= a; }
HWY_INLINE Floats min(Floats a, Floats b) { return hn::Min(b.v, a.v); }
HWY_INLINE Floats max(Floats a, Floats b) { return hn::Max(b.v, a.v); }
HWY_INLINE Floats at_least(Floats a, float least) { return hn::Max(a.v, Floats(least).v); }
HWY_INLINE Floats abs(Floats a) { return hn::Abs(a.v); }
HWY_INLINE Floats select(FloatMask condition, Floats then, Floats otherwise) {
  return hn::IfThenElse(condition, then.v, otherwise.v);
}
HWY_INLINE Vector<int32_t> nearest(Floats a) { return hn::NearestInt(a.v); }

HWY_INLINE FloatBits bits_of(Floats a) { return as<uint32_t>(a.v); }
HWY_INLINE Floats from_bits(FloatBits a) { return as<float>(a.v); }
HWY_INLINE FloatBits operator+(FloatBits a, FloatBits b) { return hn::Add(a.v, b.v); }
HWY_INLINE FloatBits operator-(FloatBits a, FloatBits b) { return hn::Sub(a.v, b.v); }
HWY_INLINE FloatBits operator*(FloatBits a, FloatBits b) { return hn::Mul(a.v, b.v); }
HWY_INLINE FloatBits operator&(FloatBits a, FloatBits b) { return hn::And(a.v, b.v); }
HWY_INLINE FloatBits operator|(FloatBits a, FloatBits b) { return hn::Or(a.v, b.v); }
HWY_INLINE FloatBits operator^(FloatBits a, FloatBits b) { return hn::Xor(a.v, b.v); }
HWY_INLINE FloatBits operator>>(FloatBits a, uint32_t count) { return hn::ShiftRightSame(a.v, count); }

#include "kernels/parts/powers-generic.h"
#include "kernels/parts/roots-generic.h"

}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
