#include "kernels/targets.h"

#include <hwy/targets.h>

#include "base/error.h"

namespace isobit::kernels {
namespace {

// Asked once, since forcing a target hides the others.
const std::vector<int64_t>& target_bits() {
  static const std::vector<int64_t> bits = hwy::SupportedAndGeneratedTargets();
  return bits;
}

}  // namespace

const std::vector<std::string>& simd_targets() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> list;
    for (const int64_t bit : target_bits()) list.emplace_back(hwy::TargetName(bit));
    return list;
  }();
  return names;
}

void force_simd_target(const std::string& name) {
  for (const int64_t bit : target_bits()) {
    if (name != hwy::TargetName(bit)) continue;
    // Only some kernels are built for AVX3_DL.
    return hwy::SetSupportedTargetsForTest(bit == HWY_AVX3_DL ? bit | HWY_AVX3 : bit);
  }
  throw UsageError("this processor has no SIMD target {}", name);
}

}  // namespace isobit::kernels
