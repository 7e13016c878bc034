// One launch a scale. A workgroup sums the statistic over a tile of one pair of frames, and writes that
// tile's part of the next scale.
#include <vector>

#include <fmt/core.h>

#include "kernels/float_vif/float_vif.h"
#include "kernels/parts/float_pyramid.h"
#include "kernels/parts/group_sums.h"
#include "kernels/parts/tile.h"

namespace isobit::kernels {
namespace {

using namespace wave;

#include "kernels/float_vif/pixel-generic.h"

constexpr int kThreads = 128;
// This thread's column of the reference and of the distorted frame. Element radius + i is of row i.
using Columns = std::array<std::vector<F32>, 2>;

// Trades this thread's column for its window.
Line transpose(const TileWords& words, const Line& column) {
  words.put(column);
  barrier();
  Line window = words.window();
  barrier();
  return window;
}

F32 filter_across(const Line& window, int output, FloatTaps taps) {
  return correlate(taps,
                   [&](int k) { return from_bits(window[Tile::kMargin + output + k - radius_of(taps)]); });
}

// Even rows of the tile carry the reference, and odd ones the distorted frame.
void halve(const Tile& tile, const TileWords& words, const Columns& columns, FloatTaps taps) {
  const StackArgument next = StackArgument::output();
  Line column;
  for (int row = 0; row < Tile::kRows; ++row) {
    const int first = tile.radius + (row & ~1) - radius_of(taps);
    column.push_back(bits_of(correlate(taps, [&](int k) { return columns[row & 1][first + k]; })));
  }
  const Line window = transpose(words, column);
  Line outputs;
  for (int i = 0; i < Tile::kRun; i += 2) outputs.push_back(bits_of(flushed(filter_across(window, i, taps))));
  const U32 y = tile.top + tile.row;
  when(tile.inside > 1 && (y | 1) < tile.height, [&] {
    const U32 x = (tile.left + tile.run * Tile::kRun) / 2;
    next.memory.store_words(outputs, next.row(2 * group_id(2) + (y & 1), y / 2) + 4 * x);
  });
}

void record(int scale, int sample_bytes) {
  const FloatTaps taps = FloatVif::filter(scale);
  const FloatLevelArgument level(sample_bytes);
  const Memory sums = Memory::output();
  const Tile tile(kThreads, radius_of(taps));
  const F32 gain_limit = from_bits(argument());
  const TileWords words(tile);
  const GroupSums group_sums(FloatVif::kSums);

  Columns columns;
  const U32 x = mirrored(tile.left - Tile::kMargin + thread_id(), tile.width);
  for (int i = -tile.radius; i < Tile::kRows + tile.radius; ++i) {
    const U32 y = mirrored(tile.top + i, tile.height);
    for (int side = 0; side < 2; ++side) columns[side].push_back(level.sample(side, x, y));
  }
  if (scale + 1 < FloatVif::kScales) halve(tile, words, columns, FloatVif::filter(scale + 1));

  std::array<std::array<F32, kMoments>, Tile::kRun> means;
  for (int m = 0; m < kMoments; ++m) {
    Line column;
    for (int row = 0; row < Tile::kRows; ++row) {
      const auto at = [&](int k) { return products(columns[0][row + k], columns[1][row + k])[m]; };
      column.push_back(bits_of(correlate(taps, at)));
    }
    const Line window = transpose(words, column);
    for (int i = 0; i < Tile::kRun; ++i) means[i][m] = filter_across(window, i, taps);
  }

  for (int sum = 0; sum < FloatVif::kSums; ++sum) {
    U32 total = 0;
    for (int i = 0; i < Tile::kRun; ++i) {
      total += select(tile.inside > i, U32(nearest(information(means[i], gain_limit)[sum])), U32(0));
    }
    group_sums.add(sum, U64(total));
  }
  group_sums.flush(sums, (group_id(2) * FloatVif::kScales + scale) * FloatVif::kSums);
}

}  // namespace

void FloatVif::wave(Schedule& schedule) const {
  FloatLevel level = FloatLevel::luma(schedule);
  for (int scale = 0; scale < kScales; ++scale) {
    const Stack plane = level.stacks[0];
    const Program& program =
        cached_program(fmt::format("float_vif_scale{}_bytes{}", scale, level.sample_bytes), kThreads,
                       [&] { record(scale, level.sample_bytes); });
    Arguments arguments = level.arguments(BufferId::kSums, plane.width, plane.height, bits_of(gain_limit_));
    if (scale + 1 < kScales) {
      const Stack next = FloatLevel::scratch(schedule, plane.width / 2, plane.height / 2);
      arguments.add(next);
      level = FloatLevel::of(next);
    }
    schedule.launch(program, Tile::grid(kThreads, plane, schedule.frames() * schedule.videos()), arguments);
  }
}

}  // namespace isobit::kernels
