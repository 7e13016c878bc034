// The error bounds that the shared roots and powers state.
#include <algorithm>
#include <cmath>

#include "kernels/parts/floats.h"
#include "support/support.h"

namespace isobit::kernels {
namespace {

double worst_error(float (*function)(float), double exponent, float least, float most) {
  double worst = 0;
  for (uint32_t bits = bits_of(least); bits <= bits_of(most); bits += 20011) {
    const float t = from_bits(bits);
    worst = std::max(worst, std::abs(function(t) / std::pow(double{t}, exponent) - 1));
  }
  return worst;
}

TEST(Roots, KeepTheirBounds) {
  EXPECT_LT(worst_error([](float t) { return reciprocal(t); }, -1, 0x1p-100F, 0x1p60F), 1e-7);
  EXPECT_LT(worst_error([](float t) { return inverse_root<2>(t); }, -0.5, 0x1p-100F, 0x1p60F), 1e-7);
  EXPECT_LT(worst_error([](float t) { return cube_root(t); }, 1.0 / 3, 0x1p-100F, 0x1p60F), 3e-7);
  EXPECT_LT(worst_error([](float t) { return power_2_4(t); }, 2.4, 0x1p-40F, 0x1p40F), 6e-7);
  EXPECT_EQ(square_root(0.0F), 0);
  EXPECT_EQ(cube_root(0.0F), 0);
}

TEST(Powers, KeepTheirBounds) {
  for (uint32_t bits = bits_of(0x1p-120F); bits < bits_of(0x1p120F); bits += 20011) {
    const float t = from_bits(bits);
    const double exact = std::log2(double{t});
    ASSERT_NEAR(log2_of(t), exact, 3e-7 * std::abs(exact)) << t;
    const auto v = static_cast<float>(exact);
    ASSERT_NEAR(exp2_of(v) / std::exp2(double{v}), 1, 2e-7) << v;
    ASSERT_NEAR(pow_of(t, 0.7F) / std::pow(double{t}, double{0.7F}), 1, 3e-7 * (1 + std::abs(0.7 * exact)))
        << t;
  }
  for (int whole = -125; whole <= 127; ++whole) {
    EXPECT_EQ(exp2_of(static_cast<float>(whole)), std::ldexp(1.0F, whole));
    EXPECT_EQ(log2_of(std::ldexp(1.0F, whole)), whole);
  }
}

}  // namespace
}  // namespace isobit::kernels
