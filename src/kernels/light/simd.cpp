#include "kernels/light/curves.h"
#include "kernels/light/light.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/light/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/parts/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
#if ISOBIT_HAS_VECTORS
namespace {

#include "kernels/light/pixel-generic.h"

struct VectorLightTable {
  HWY_INLINE Floats constant(int place) const { return table[place]; }
  HWY_INLINE Floats entry(int curve, FloatBits index) const {
    return hn::GatherIndex(kTag<float>, table + starts[curve], as<int32_t>(index.v));
  }
  static HWY_INLINE FloatBits whole(Floats value) {
    return as<uint32_t>(hn::ConvertTo(kTag<int32_t>, value.v));
  }
  static HWY_INLINE Floats real(FloatBits value) { return hn::ConvertTo(kTag<float>, as<int32_t>(value.v)); }

  const float* table;
  std::array<uint32_t, Relighting::kCurves> starts;
};

}  // namespace

void run_light(const Relighting& relighting, const std::array<uint16_t*, 3>& planes, size_t count) {
  const VectorLightTable table{relighting.table().data(), relighting.starts()};
  const Relighting::Gains gains = relighting.gains();
  const hn::Rebind<uint16_t, hn::ScalableTag<int32_t>> samples;
  for (size_t at = 0; at < count; at += kLanes<float>) {
    Channels<Floats> codes;
    for (int i = 0; i < 3; ++i)
      codes[i] = hn::ConvertTo(kTag<float>, hn::PromoteTo(kTag<int32_t>, hn::LoadU(samples, planes[i] + at)));
    codes = relight(table, gains, codes);
    for (int i = 0; i < 3; ++i) hn::StoreU(hn::DemoteTo(samples, nearest(codes[i])), samples, planes[i] + at);
  }
}

#else
void run_light(const Relighting& relighting, const std::array<uint16_t*, 3>& planes, size_t count) {
  relighting.reference(planes, count);
}
#endif
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::kernels {

HWY_EXPORT(run_light);

void Relighting::simd(const std::array<uint16_t*, 3>& planes, size_t count) const {
  HWY_DYNAMIC_DISPATCH(run_light)(*this, planes, count);
}

}  // namespace isobit::kernels
#endif
