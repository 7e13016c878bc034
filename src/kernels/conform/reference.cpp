#include <algorithm>
#include <cstring>

#include "base/integer.h"
#include "kernels/conform/mixing.h"
#include "kernels/grid.h"

namespace isobit::kernels {
namespace {

template <class Line>
int64_t filter(const Mixing::Axis& axis, int output, Line line) {
  int64_t sum = 0;
  for (int tap = 0; tap < axis.taps && tap < axis.inputs; ++tap)
    sum += axis.weight(output, tap) * line(axis.first[output] + tap);
  return sum;
}

// The rows of the target from `rows.top` on.
Grid resample(const Picture& source, int source_top, const Mixing::Term& term, const Mixing::Rows& rows,
              int across_shift) {
  const int64_t middle = 1 << (source.format.depth - 1);
  const int top = term.down.first[rows.top];
  const int end = std::min(term.down.first[rows.end - 1] + term.down.taps, term.down.inputs);
  const Grid across(term.across.outputs, end - top, [&](int x, int y) {
    const auto line = [&](int at) { return source.sample(term.plane, at, top + y - source_top) - middle; };
    return round_shift(filter(term.across, x, line), across_shift);
  });
  return {term.across.outputs, rows.end - rows.top, [&](int x, int y) {
            return filter(term.down, rows.top + y, [&](int at) { return across(x, at - top); });
          }};
}

}  // namespace

void Mixing::reference(const Picture& source, int source_top, const Strip& strip) const {
  for (int plane = 0; plane < std::ssize(mixes_); ++plane) {
    const Mix& mix = mixes_[plane];
    const Rows& rows = strip[plane];
    if (rows.top == rows.end) continue;
    std::vector<Grid> values;
    for (const Term& term : mix.terms)
      values.push_back(resample(source, source_top, term, rows, across_shift()));
    for (int y = 0; y < rows.end - rows.top; ++y) {
      for (int x = 0; x < to_.plane_width(plane); ++x) {
        int64_t sum = mix.offset;
        for (size_t i = 0; i < values.size(); ++i) sum += mix.terms[i].gain * values[i](x, y);
        const auto sample =
            static_cast<uint16_t>(std::clamp<int64_t>(sum >> level_shift(), 0, to_.max_sample()));
        std::memcpy(rows.data + y * rows.pitch + x * to_.sample_bytes(), &sample, to_.sample_bytes());
      }
    }
  }
}

}  // namespace isobit::kernels
