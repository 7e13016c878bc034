#include "kernels/float_adm/float_adm.h"

#include <cmath>

namespace isobit::kernels {

FloatAdm::FloatAdm(float gain_limit, const Weights& weights, bool additive)
    : gain_limit_(gain_limit), weights_(weights), additive_(additive) {
  for (int scale = 0; scale < kScales; ++scale) {
    for (int band = 0; band < kBands; ++band) {
      float& weight = weights_[scale][band];
      if (weight < 0x1p-40F) weight = 0;  // Smaller ones could give subnormals.
      // Coefficients are at most 359, 692, 1435 and 2835 at the four scales, and so below 2^(9 + scale).
      int exponent = 0;
      std::frexp(weight, &exponent);
      zooms_[scale][band] = std::ldexp(1.0F, 1 - scale - exponent);
    }
  }
}

double FloatAdm::cubes(std::span<const uint64_t> sums, int scale, Pool pool, int band) const {
  const uint64_t* words = &sums[scale * kScaleWords + index(pool, band)];
  const double zoom = zooms_[scale][band];
  return (static_cast<double>(words[0]) + static_cast<double>(words[1]) / kFractionOne) /
         (zoom * zoom * zoom);
}

}  // namespace isobit::kernels
