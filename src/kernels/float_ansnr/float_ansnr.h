// The power of the reference's blurred luma, and of its difference from the encode's more blurred luma.
#pragma once

#include "kernels/kernel.h"

namespace isobit::kernels {

// The sums are the signal and the noise, on the scale of 8 bits. Each is a wide term.
class FloatAnsnr final : public Kernel {
 public:
  std::string_view name() const override { return "float_ansnr"; }
  Needs needs() const override { return {}; }
  size_t words(const Format& /*format*/) const override { return 4; }
  void reference(const Inputs& inputs, Sums sums) const override;
  void simd(const Inputs& inputs, Sums sums, Scratch& scratch) const override;
  void wave(Schedule& schedule) const override;
};

}  // namespace isobit::kernels
