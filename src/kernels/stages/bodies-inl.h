// Makes the three bodies of a kernel from its stages. It has no guard. A metric's bodies.cpp includes it
// after hwy/foreach_target.h, with ISOBIT_STAGED naming the kernel's class and ISOBIT_STAGES the file that
// defines
//
//   template <class Driver> void run_stages(const Class& kernel, const Format& format, Driver& driver)
#include "kernels/stages/vector_driver-inl.h"
#include "kernels/stages/wave_driver.h"

// The second of each pair of macros lets its argument expand first.
#define ISOBIT_OWN(name) HWY_CONCAT(name, ISOBIT_STAGED)
#define ISOBIT_EXPORT(function) HWY_EXPORT(function)
#define ISOBIT_DISPATCH(function) HWY_DYNAMIC_DISPATCH(function)

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {

#if ISOBIT_HAS_VECTORS
namespace staged::ISOBIT_OWN(stages_of_) {
#undef ISOBIT_LAMBDA
#define ISOBIT_LAMBDA HWY_ATTR
#include ISOBIT_STAGES
}  // namespace staged::ISOBIT_OWN(stages_of_)
#endif

void ISOBIT_OWN(run_)(const ISOBIT_STAGED& kernel, const Inputs& inputs, Sums sums,
                      [[maybe_unused]] Scratch& scratch) {
#if ISOBIT_HAS_VECTORS
  const size_t words = kernel.row_words(inputs.reference.format);
  for (size_t video = 0; video < sums.size() / words; ++video) {
    staged::VectorDriver driver(inputs, video, sums.subspan(video * words), scratch);
    staged::ISOBIT_OWN(stages_of_)::run_stages(kernel, inputs.reference.format, driver);
    driver.finish();
  }
#else
  kernel.reference(inputs, sums);
#endif
}

}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::kernels {

namespace ISOBIT_OWN(stages_of_) {
#undef ISOBIT_LAMBDA
#define ISOBIT_LAMBDA
#include ISOBIT_STAGES
}  // namespace )

void ISOBIT_STAGED::reference(const Inputs& inputs, Sums sums) const {
  const size_t words = row_words(inputs.reference.format);
  for (size_t video = 0; video < sums.size() / words; ++video) {
    PlainDriver driver(inputs, video, sums.subspan(video * words));
    ISOBIT_OWN(stages_of_)::run_stages(*this, inputs.reference.format, driver);
  }
}

ISOBIT_EXPORT(ISOBIT_OWN(run_));

void ISOBIT_STAGED::simd(const Inputs& inputs, Sums sums, Scratch& scratch) const {
  ISOBIT_DISPATCH(ISOBIT_OWN(run_))(*this, inputs, sums, scratch);
}

void ISOBIT_STAGED::wave(Schedule& schedule) const {
  WaveDriver driver(*this, schedule);
  ISOBIT_OWN(stages_of_)::run_stages(*this, schedule.format(), driver);
}

}  // namespace isobit::kernels
#endif

#undef ISOBIT_STAGED
#undef ISOBIT_STAGES
