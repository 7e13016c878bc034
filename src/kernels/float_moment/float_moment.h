// The sums of luma and of its squares, in each video, on the scale of 8 bits.
#pragma once

#include "kernels/kernel.h"

namespace isobit::kernels {

// The sums are the reference's luma, the encode's, the reference's squares and the encode's. Each is a wide
// term.
class FloatMoment final : public Kernel {
 public:
  std::string_view name() const override { return "float_moment"; }
  Needs needs() const override { return {}; }
  size_t words(const Format& /*format*/) const override { return 8; }
  void reference(const Inputs& inputs, Sums sums) const override;
  void simd(const Inputs& inputs, Sums sums, Scratch& scratch) const override;
  void wave(Schedule& schedule) const override;
};

}  // namespace isobit::kernels
