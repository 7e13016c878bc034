#include "codec/weights.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace isobit::codec {
namespace {

// Terms are scaled to at most this, so a sum of kMaxExamples products fits 30 bits.
constexpr int kLargestTerm = 700;
// This is added to the diagonal. Elimination rounds each entry at most kTaps times, which moves no eigenvalue
// by more than (kTaps + 1)^2. So the matrix stays positive definite: pivots are positive, and entries never
// grow.
constexpr int kRidge = 2048;

int64_t divide_rounding(int64_t value, int64_t divisor) {
  return (value + (value < 0 ? -divisor : divisor) / 2) / divisor;
}

}  // namespace

// Scaling each example by its own size keeps edges from outweighing the rest: the cost of an error in bits is
// relative to its surroundings.
void WeightFit::add(const Example& example) {
  int largest = 0;
  for (const int term : example) largest = std::max(largest, std::abs(term));
  const int scale = (kLargestTerm << 16) / (largest + noise_);
  for (int i = 0; i <= kTaps; ++i) terms_[i * kPitch + examples_] = (example[i] * scale + (1 << 15)) >> 16;
  ++examples_;
}

Weights WeightFit::solve() {
  // The normal equations' upper triangle, with their right side as the last column.
  std::array<std::array<int64_t, kTaps + 1>, kTaps> matrix{};
  for (int i = 0; i < kTaps; ++i) {
    const int16_t* row = &terms_[i * kPitch];
    for (int j = i; j <= kTaps; ++j)
      matrix[i][j] = std::inner_product(row, row + examples_, &terms_[j * kPitch], 0);
    matrix[i][i] += kRidge;
  }
  examples_ = 0;
  for (int k = 0; k < kTaps; ++k) {
    for (int i = k + 1; i < kTaps; ++i)
      for (int j = i; j <= kTaps; ++j) matrix[i][j] -= matrix[k][i] * matrix[k][j] / matrix[k][k];
  }
  // Each weight makes up for the rounding of those after it.
  Weights weights{};
  for (int k = kTaps - 1; k >= 0; --k) {
    int64_t rest = matrix[k][kTaps] * (1 << kWeightBits);
    for (int j = k + 1; j < kTaps; ++j) rest -= matrix[k][j] * weights[j];
    weights[k] = std::clamp<int64_t>(divide_rounding(rest, matrix[k][k]), -kMaxWeight, kMaxWeight);
  }
  return weights;
}

}  // namespace isobit::codec
