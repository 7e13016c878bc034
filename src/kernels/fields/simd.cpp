#include "kernels/fields/fields.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/fields/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/fields/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {

Combing run_combing(const FieldPlanes& planes) { return comb_with<ManySamples>(planes); }
void run_deinterlacing(const Deinterlacing& job) { deinterlace_with<ManySamples>(job); }

}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::kernels {

HWY_EXPORT(run_combing);
HWY_EXPORT(run_deinterlacing);

Combing measure_combing(const FieldPlanes& planes) { return HWY_DYNAMIC_DISPATCH(run_combing)(planes); }
void deinterlace(const Deinterlacing& job) { HWY_DYNAMIC_DISPATCH(run_deinterlacing)(job); }

// The reference takes one sample at a time, in plain integers.
Combing measure_combing_reference(const FieldPlanes& planes) {
  return HWY_NAMESPACE::comb_with<HWY_NAMESPACE::OneSample>(planes);
}
void deinterlace_reference(const Deinterlacing& job) {
  HWY_NAMESPACE::deinterlace_with<HWY_NAMESPACE::OneSample>(job);
}

}  // namespace isobit::kernels
#endif
