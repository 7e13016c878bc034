// Visual information fidelity of luma at four scales, in floats.
#pragma once

#include <array>

#include "kernels/kernel.h"
#include "kernels/stages/stage.h"

namespace isobit::kernels {

class FloatVif final : public Kernel {
 public:
  static constexpr int kScales = 4;
  // The sums of one scale. Each pixel adds 1 to its numerator, which makes it positive.
  enum Sum { kNumeratorPlusOne, kDenominator, kSums };
  // What a bit counts in them. A variance is at most 2^14, so a term is below 2^27.
  static constexpr float kOne = 0x1p23F;

  // 1 to 100.
  explicit FloatVif(float gain_limit) : gain_limit_(gain_limit) {}

  float gain_limit() const { return gain_limit_; }

  std::string_view name() const override { return "float_vif"; }
  Needs needs() const override { return {.min_size = 8}; }
  size_t words(const Format& /*format*/) const override { return size_t{kScales} * kSums; }
  void reference(const Inputs& inputs, Sums sums) const override;
  void simd(const Inputs& inputs, Sums sums, Scratch& scratch) const override;
  void wave(Schedule& schedule) const override;

 private:
  float gain_limit_;
};

}  // namespace isobit::kernels
