#include "kernels/adm/wave_options.h"

#include <array>
#include <cmath>
#include <limits>

namespace isobit::kernels::adm::device {

using namespace wave;

namespace {
constexpr uint32_t kLargest = std::numeric_limits<int32_t>::max();
}

Parameters::Gain Parameters::gain_of(const Adm::Variant& variant) {
  if (variant.gain_limit == 1) return Gain::kOne;
  return variant.gain_limit == std::floor(variant.gain_limit) ? Gain::kWhole : Gain::kFraction;
}

std::string Parameters::shape_name(const Adm::Variant& variant) {
  constexpr std::array kNames = {"_one", "_whole", "_fraction"};
  return std::string(kNames[static_cast<size_t>(gain_of(variant))]) + (variant.additive ? "_additive" : "");
}

void Parameters::pass(const Adm::Variant& variant, int scale, Arguments& arguments) {
  arguments.add(variant.weights[scale].straight);
  arguments.add(variant.weights[scale].diagonal);
  if (gain_of(variant) == Gain::kFraction) SoftDouble::pass(variant.gain_limit, arguments);
  if (gain_of(variant) != Gain::kWhole) return;
  const auto factor = static_cast<uint32_t>(variant.gain_limit);
  arguments.add(factor);
  arguments.add(kLargest / factor);
}

Parameters::Parameters(const Adm::Variant& variant, int scale)
    : scale_(scale), additive_(variant.additive), gain_(gain_of(variant)) {
  if (gain_ == Gain::kFraction) fraction_ = SoftDouble::argument();
  if (gain_ != Gain::kWhole) return;
  factor_ = I32(argument());
  largest_part_ = I32(argument());
}

I32 Parameters::amplified(I32 part) const {
  if (gain_ == Gain::kOne) return part;
  if (gain_ == Gain::kWhole)
    return (scale_ == 0 ? part : clamp(part, -largest_part_, largest_part_)) * factor_;
  const SoftDouble product = SoftDouble::of(max(U32(abs(part)), U32(1))) * fraction_;
  return I32(min(product.truncate(), U32(kLargest))) * clamp(part, -1, 1);
}

}  // namespace isobit::kernels::adm::device
