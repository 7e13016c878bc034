// Makes a kernel's simd() choose its Highway target at run time. It has no guard. A source includes it last,
// with ISOBIT_KERNEL naming the class, after defining this in each target's namespace that has vectors:
//
//   void on_vectors(const Class& kernel, const Inputs& inputs, Sums sums, Scratch& scratch)

// The last two let their argument expand first.
#define ISOBIT_OWN(name) HWY_CONCAT(name, ISOBIT_KERNEL)
#define ISOBIT_EXPORT(function) HWY_EXPORT(function)
#define ISOBIT_DISPATCH(function) HWY_DYNAMIC_DISPATCH(function)

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
void ISOBIT_OWN(run_)(const ISOBIT_KERNEL& kernel, const Inputs& inputs, Sums sums,
                      [[maybe_unused]] Scratch& scratch) {
#if ISOBIT_HAS_VECTORS
  on_vectors(kernel, inputs, sums, scratch);
#else
  kernel.reference(inputs, sums);
#endif
}
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::kernels {
ISOBIT_EXPORT(ISOBIT_OWN(run_));
void ISOBIT_KERNEL::simd(const Inputs& inputs, Sums sums, Scratch& scratch) const {
  ISOBIT_DISPATCH(ISOBIT_OWN(run_))(*this, inputs, sums, scratch);
}
}  // namespace isobit::kernels
#endif

#undef ISOBIT_KERNEL
