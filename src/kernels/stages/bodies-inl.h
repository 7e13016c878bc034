// Makes the three bodies of a kernel from its stages. It has no guard. A metric's bodies.cpp includes it
// after hwy/foreach_target.h, with ISOBIT_KERNEL naming the kernel's class and ISOBIT_STAGES the file that
// defines
//
//   template <class Driver> void run_stages(const Class& kernel, const Format& format, Driver& driver)
#include "kernels/stages/vector_driver-inl.h"
#include "kernels/stages/wave_driver.h"

#define ISOBIT_OWN_STAGES HWY_CONCAT(stages_of_, ISOBIT_KERNEL)

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {

namespace staged::ISOBIT_OWN_STAGES {
#undef ISOBIT_LAMBDA
#define ISOBIT_LAMBDA HWY_ATTR
#include ISOBIT_STAGES
}  // namespace staged::ISOBIT_OWN_STAGES

void on_vectors(const ISOBIT_KERNEL& kernel, const Inputs& inputs, Sums sums, Scratch& scratch) {
  const size_t words = kernel.row_words(inputs.reference.format);
  for (size_t video = 0; video < sums.size() / words; ++video) {
    staged::VectorDriver driver(inputs, video, sums.subspan(video * words), scratch);
    staged::ISOBIT_OWN_STAGES::run_stages(kernel, inputs.reference.format, driver);
    driver.finish();
  }
}

}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace isobit::kernels {

namespace ISOBIT_OWN_STAGES {
#undef ISOBIT_LAMBDA
#define ISOBIT_LAMBDA
#include ISOBIT_STAGES
}  // namespace ISOBIT_OWN_STAGES

void ISOBIT_KERNEL::reference(const Inputs& inputs, Sums sums) const {
  const size_t words = row_words(inputs.reference.format);
  for (size_t video = 0; video < sums.size() / words; ++video) {
    PlainDriver driver(inputs, video, sums.subspan(video * words));
    ISOBIT_OWN_STAGES::run_stages(*this, inputs.reference.format, driver);
  }
}

void ISOBIT_KERNEL::wave(Schedule& schedule) const {
  WaveDriver driver(*this, schedule);
  ISOBIT_OWN_STAGES::run_stages(*this, schedule.format(), driver);
}

}  // namespace isobit::kernels
#endif

#undef ISOBIT_STAGES
#include "kernels/simd_body-inl.h"
