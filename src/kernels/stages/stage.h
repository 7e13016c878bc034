// Float metrics as chains of stages. A metric states its arithmetic once, and three drivers run it: plain
// loops, vectors and WAVE. The drivers own the borders, buffers, tiles and sums. docs/internals/new-metric.md
// shows how.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "base/integer.h"
#include "kernels/parts/floats.h"

namespace isobit::kernels {

// Lines are mirrored at their ends, where the edge sample may be repeated.
struct Border {
  constexpr int fold(int i, int size) const {
    if (size == 1) return 0;
    while (i < 0 || i >= size)
      i = i < 0 ? -i - (repeats_first ? 1 : 0) : 2 * size - i - (repeats_last ? 1 : 2);
    return i;
  }

  bool repeats_first = false;
  bool repeats_last = false;
};

// A stage filters its input planes down into columns, and then those across into output planes and terms. It
// derives from this, hides the constants that differ, and has these two templates over the lane type:
//
//   std::array<F, kColumns> down(const In& in) const
//     in(plane, dy) is an input's sample, so many rows from the centre.
//   std::array<F, kOutputs + kTerms> across(const In& in) const
//     in(column, dx) is a result of down(), in.centre(plane) an input's sample, and in.parameter(i) a
//     parameter.
//
// A pointwise stage has no columns and no down(). A stage halves with a step of 2, and reduces with terms.
// Each term is from 0 to below 2^30, and its nearest integers are summed exactly.
struct Stage {
  static constexpr int kInputs = 1;
  static constexpr int kColumns = 0;  // At most 7.
  static constexpr int kOutputs = 0;
  static constexpr int kTerms = 0;
  static constexpr int kStep = 1;           // 1 or 2.
  static constexpr bool kRoundsUp = false;  // Whether halving keeps a last odd row or column.
  static constexpr Border kBorder = {};

  // It is part of a C identifier, and spells out all that the arithmetic depends on but the parameters.
  std::string name;
  int radius = 0;  // At most 16.
  std::vector<float> parameters = {};
};

// What a driver gives to across(), made of three functions. Its namespace keeps the plain templates of
// this file from being found beside the vectors' own.
namespace access {
template <class Column, class Centre, class Parameter>
struct Across : Column {
  Centre centre;
  Parameter parameter;
};
template <class... Functions>
Across(Functions...) -> Across<Functions...>;
}  // namespace access
using access::Across;

// One plane of floats, as a driver knows it. A stage takes the size of its first input, which a metric may
// lower to leave out an edge.
struct Image {
  int source;
  int plane;
  int width;
  int height;
};
using Images = std::vector<Image>;

template <class S>
constexpr int output_size(int size) {
  return S::kRoundsUp ? ceil_div(size, S::kStep) : size / S::kStep;
}

// The planes that a stage makes, if a driver gives them that number.
template <class S>
Images outputs_of(int source, const Images& inputs) {
  Images outputs;
  for (int plane = 0; plane < S::kOutputs; ++plane)
    outputs.push_back({source, plane, output_size<S>(inputs[0].width), output_size<S>(inputs[0].height)});
  return outputs;
}

// A stage's terms go to the sums from `word` on. So many columns and rows at each edge are left out of them.
struct Reduction {
  int word = 0;
  int margin_x = 0;
  int margin_y = 0;
};

// The picture that a driver's samples() reads. They come in 8-bit levels, from -128 to just under 128.
enum class Side : uint8_t { kReference, kDistorted, kEarlierReference };

// A filter, from the lowest index to the highest.
using FloatTaps = std::span<const float>;

// The whole of a symmetric filter that is given from its edge to its centre.
template <size_t N>
constexpr std::array<float, 2 * N - 1> symmetric_taps(const std::array<float, N>& half) {
  std::array<float, 2 * N - 1> taps{};
  for (size_t i = 0; i < N; ++i) taps[i] = taps[2 * N - 2 - i] = half[i];
  return taps;
}

constexpr int radius_of(FloatTaps taps) { return static_cast<int>(taps.size() / 2); }

// What one step of a sample is worth, in 8-bit levels.
constexpr float sample_step(int depth) { return 1.0F / static_cast<float>(1 << (depth - 8)); }

// Of a value from 0 to 2^31.
inline float whole_part(float a) { return std::trunc(a); }
inline wave::F32 whole_part(wave::F32 a) { return wave::F32(wave::I32(a)); }

// Marks a lambda in a "-generic.h" file, which must be compiled for the vectors that it may be given.
#define ISOBIT_LAMBDA
#include "kernels/stages/filters-generic.h"

}  // namespace isobit::kernels
