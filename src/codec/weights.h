// Fits the weights of the refinement's predictor, by least squares in integers.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace isobit::codec {

inline constexpr int kTaps = 23;
inline constexpr int kWeightBits = 8;
inline constexpr int kMaxWeight = 1023;

using Weights = std::array<int16_t, kTaps>;

class WeightFit {
 public:
  static constexpr int kMaxExamples = 2048;
  // The taps and then the sample to predict, each less the sample above.
  using Example = std::array<int, kTaps + 1>;

  // `depth` is the bit depth of the samples.
  explicit WeightFit(int depth) : noise_(4 << (depth - 8)), terms_((kTaps + 1) * kPitch) {}

  void add(const Example& example);
  // Solving uses up the examples.
  Weights solve();

 private:
  // The pitch is not a power of two, or the rows would evict each other from the cache.
  static constexpr int kPitch = kMaxExamples + 32;

  int noise_;
  int examples_ = 0;
  std::vector<int16_t> terms_;  // A row for each term.
};

}  // namespace isobit::codec
