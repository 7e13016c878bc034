// A staged kernel that uses what no metric does yet: a pointwise stage, a plain blur, and the powers.
#pragma once

#include "kernels/kernel.h"

namespace isobit::kernels {

class Powers final : public Kernel {
 public:
  std::string_view name() const override { return "powers"; }
  Needs needs() const override { return {}; }
  size_t words(const Format& /*format*/) const override { return 3; }
  void reference(const Inputs& inputs, Sums sums) const override;
  void simd(const Inputs& inputs, Sums sums, Scratch& scratch) const override;
  void wave(Schedule& schedule) const override;
};

}  // namespace isobit::kernels
