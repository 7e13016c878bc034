#include "kernels/conform/conform.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/integer.h"

namespace isobit::kernels {
namespace {

// Keys's cubic with B = 0 and C = 0.6.
double cubic(double distance) {
  const double x = std::abs(distance);
  if (x < 1) return (1.4 * x - 2.4) * x * x + 1;
  return x < 2 ? ((-0.6 * x + 3) * x - 4.8) * x + 2.4 : 0;
}

// How a plane's codes stand for a value: luma and R, G, B from 0 to 1, chroma from -1/2 to 1/2.
struct Levels {
  Levels(const Format& format, int plane, bool full_range) {
    const bool chroma = plane > 0 && !format.colour.is_rgb();
    const double unit = 1 << (format.depth - 8);
    zero = (chroma ? 128 : full_range ? 0 : 16) * unit;
    span = full_range ? format.max_sample() : (chroma ? 224 : 219) * unit;
  }
  double zero;
  double span;
};

// The values of the target's planes, from those of the source's.
std::array<std::array<double, 3>, 3> colour_matrix(const Colour& from, const Colour& to) {
  if (from.is_rgb() == to.is_rgb()) return {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const auto [r, b] = luma_shares(from.is_rgb() ? to.matrix : from.matrix);
  const double g = 1 - r - b;
  const double u = 2 * (1 - b);
  const double v = 2 * (1 - r);
  if (from.is_rgb()) return {{{r, g, b}, {-r / u, -g / u, 0.5}, {0.5, -g / v, -b / v}}};
  return {{{1, 0, v}, {1, -b * u / g, -r * v / g}, {1, u, 0}}};
}

Conversion::Mix make_mix(const Format& from, const Format& to, int plane) {
  const bool recolours = from.colour.is_rgb() != to.colour.is_rgb();
  // Within one range, a change of depth is a shift, which is what the limited range's levels give.
  const bool shifts = !recolours && from.colour.full_range == to.colour.full_range;
  const Levels out(to, plane, !shifts && to.colour.full_range);
  const double depth_ratio = std::ldexp(1, to.depth - from.depth);
  const std::array<double, 3> row = colour_matrix(from.colour, to.colour)[plane];

  Conversion::Mix mix{};
  double offset = out.zero + 0.5;
  for (int source = 0; source < from.planes(); ++source) {
    // A grey picture's chroma is its luma with no gain.
    if (!recolours && source != std::min(plane, from.planes() - 1)) continue;
    const Levels in(from, source, !shifts && from.colour.full_range);
    const double gain = row[source] * out.span / in.span;
    offset += gain * ((1 << (from.depth - 1)) - in.zero);
    mix.terms.push_back(
        {source,
         static_cast<int32_t>(std::lround(std::ldexp(gain / depth_ratio, Conversion::kGainBits))),
         {from.plane_width(source), to.plane_width(plane)},
         {from.plane_height(source), to.plane_height(plane)}});
  }
  mix.offset = std::llround(std::ldexp(offset, 30 + Conversion::kGainBits - to.depth));
  return mix;
}

template <class T>
void append(std::vector<std::byte>& bytes, const std::vector<T>& values) {
  std::ranges::copy(std::as_bytes(std::span(values)), std::back_inserter(bytes));
}

}  // namespace

bool needs_conforming(const Format& from, const Format& to) {
  Format relabelled = from;
  relabelled.colour.transfer = to.colour.transfer;
  if (from.colour.is_rgb() == to.colour.is_rgb()) relabelled.colour.matrix = to.colour.matrix;
  return relabelled != to;
}

Conversion::Axis::Axis(int input_count, int output_count)
    : inputs(input_count), outputs(output_count), first(round_up(output_count, 16)) {
  // The step has 16 fraction bits, as swscale's has, so that the two stay in register across a wide picture.
  const int64_t fixed_step = ((int64_t{inputs} << 16) + outputs / 2) / outputs;
  const double step = static_cast<double>(fixed_step) / 65536;
  const double width = std::max(1.0, step);
  const int reach = inputs == outputs ? 1 : static_cast<int>(std::ceil(4 * width));
  taps = round_up(std::min(reach, inputs), 2);
  weights.resize(first.size() * taps);
  for (int i = 0; i < outputs; ++i) {
    const double centre = (i + 0.5) * step - 0.5;
    const int start = inputs == outputs ? i : static_cast<int>(std::floor(centre - 2 * width)) + 1;
    first[i] = std::clamp(start, 0, std::max(0, inputs - taps));
    // The edge samples repeat.
    std::vector<double> exact(taps);
    for (int at = start; at < start + reach; ++at)
      exact[std::clamp(at, 0, inputs - 1) - first[i]] += cubic((at - centre) / width);
    // Rounding the running total makes the weights sum to exactly one.
    std::partial_sum(exact.begin(), exact.end(), exact.begin());
    long before = 0;
    for (int tap = 0; tap < taps; ++tap) {
      const long total = std::lround(exact[tap] / exact.back() * (1 << kWeightBits));
      weights[(tap / 2 * first.size() + i) * 2 + tap % 2] = static_cast<int16_t>(total - before);
      before = total;
    }
  }
}

Conversion::Conversion(const Format& from, const Format& to, int planes) : from_(from), to_(to) {
  for (int plane = 0; plane < planes; ++plane) {
    for (const Term& term : mixes_.emplace_back(make_mix(from, to, plane)).terms) {
      for (const Axis* axis : {&term.across, &term.down}) {
        append(table_, axis->first);
        append(table_, axis->weights);
      }
    }
  }
}

int Conversion::source_planes() const { return mixes_.back().terms.back().plane + 1; }

}  // namespace isobit::kernels
