// From luma to the masked, mode-filtered levels of every scale. A thread works down one column, or two.
#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "base/integer.h"
#include "kernels/cambi/wave_steps.h"
#include "kernels/parts/stack.h"

namespace isobit::kernels::cambi {
namespace {

using namespace wave;
using Column = std::vector<U32>;

constexpr uint32_t kThreads = 128;
constexpr uint32_t kMaskSide = 2 * kMaskRadius + 1;
// A column's flat samples, margins included, are the 32 bits of a word. Both sides are even, for halving.
constexpr uint32_t kMaskRows = 32 - 2 * kMaskRadius;
constexpr uint32_t kMarginThreads = 2;
constexpr uint32_t kMaskColumns = 2 * (kThreads - 2 * kMarginThreads);
constexpr uint32_t kRowsRead = 34;
constexpr uint32_t kModeRows = 8;

// The position may have wrapped below 0.
U32 clamp_index(U32 position, U32 size) { return U32(clamp(I32(position), I32(0), I32(size - 1))); }

struct Luma {
  // Three columns of 33 codes, from row `top` on.
  std::array<Column, 3> codes(U32 x, U32 top) const {
    std::array<Column, 3> columns;
    const Memory offsets = Memory::local(4 * kThreads);
    offsets.store(4, positions.load(4, 4 * (width + clamp_index(top + thread_id(), height))) * stack.pitch,
                  4 * thread_id());
    barrier();
    Column rows;
    for (uint32_t i = 0; i < kRowsRead; i += 4)
      std::ranges::copy(offsets.load_words(4, 4 * i), std::back_inserter(rows));
    Column right = samples(x, rows);
    for (uint32_t j = 0; j < columns.size(); ++j) {
      Column& column = columns[j] = std::exchange(right, samples(x + (j + 1), rows));
      if (!smoothed) continue;
      for (size_t i = 0; i < column.size(); ++i) column[i] += right[i];
      for (size_t i = 0; i + 1 < column.size(); ++i) column[i] = (column[i] + column[i + 1]) >> 2;
    }
    return columns;
  }

  Column samples(U32 x, const Column& rows) const {
    const int bytes = depth > 8 ? 2 : 1;
    const U32 first = stack.row(group_id(2), 0) + positions.load(4, 4 * clamp_index(x, width)) * bytes;
    Column column;
    for (uint32_t i = 0; i < kRowsRead; ++i) {
      const U32 sample = stack.memory.load(bytes, first + rows[i]);
      column.push_back(depth <= 10 ? sample << (10 - depth) : wave::round_shift(sample, depth - 10));
    }
    return column;
  }

  int depth;
  bool smoothed;
  StackArgument stack = StackArgument::input();
  Memory positions = Memory::input();
  U32 width = argument();
  U32 height = argument();
};

// The sum of seven words, bit by bit: its ones, twos and fours.
std::array<U32, 3> add_bits(const Column& words) {
  const auto add = [](U32 a, U32 b, U32 c) { return std::array{a ^ b ^ c, (a & b) | (c & (a ^ b))}; };
  const auto first = add(words[0], words[1], words[2]);
  const auto second = add(words[3], words[4], words[5]);
  const auto ones = add(first[0], second[0], words[6]);
  const auto twos = add(first[1], second[1], ones[1]);
  return {ones[0], twos[0], twos[1]};
}

void record_mask(int depth, bool smoothed) {
  const Luma luma{depth, smoothed};
  const StackArgument levels = StackArgument::output();
  const U32 threshold = argument();
  const U32 halved = argument();
  const Memory flats = Memory::local(8 * kThreads);

  const U32 left = group_id(0) * kMaskColumns + 2 * (thread_id() - kMarginThreads);
  const U32 top = group_id(1) * kMaskRows - kMaskRadius;
  const std::array<Column, 3> codes = luma.codes(left, top);
  const U32 inside = select(group_id(1) == 0, U32(~0U << kMaskRadius), U32(~0U)) &
                     U32(~0U) >> (32 - min(luma.height - top, U32(32)));
  std::array<U32, 2> flat = {0, 0};
  Column pairs;
  for (uint32_t i = 0; i < 32; ++i) {
    for (size_t j = 0; j < 2; ++j)
      flat[j] |=
          select(codes[j][i] == codes[j + 1][i] && codes[j][i] == codes[j][i + 1], U32(1U << i), U32(0));
    pairs.push_back(permute(codes[0][i], codes[1][i], 0x5410));
  }
  for (uint32_t j = 0; j < 2; ++j) flat[j] = select(left + j < luma.width, flat[j] & inside, U32(0));
  flats.store_words(flat, 8 * thread_id());
  barrier();

  for_range(0, select(thread_id() - kMarginThreads < kMaskColumns / 2, 2 - halved, U32(0)), 1, [&](U32 j) {
    const U32 x = left + j;
    Column around;
    for (uint32_t i = 0; i < kMaskSide; ++i)
      around.push_back(flats.load(4, 4 * (2 * thread_id() + j - kMaskRadius), 4 * i));
    const std::array<U32, 3> sum = add_bits(around);
    const U32 first = levels.row(group_id(2), (top + kMaskRadius) >> halved) + 2 * (x >> halved);
    const auto store_rows = [&](uint32_t parity) {
      for (uint32_t i = parity; i < kMaskRows; i += 2) {
        const auto count = [&](int bit) { return popcount(sum[bit] & ((1U << kMaskSide) - 1) << i) << bit; };
        const U32 masked = select(count(0) + count(1) + count(2) > threshold, U32(kMasked), U32(0));
        const U32 level = pairs[kMaskRadius + i] >> 16 * j | masked;
        when(x < luma.width && (inside & 1U << (kMaskRadius + i)) != 0,
             [&] { levels.memory.store(2, level, first + i * (levels.pitch >> halved)); });
      }
    };
    store_rows(0);
    when(halved == 0, [&] { store_rows(1); });
  });
}

U32 mode(U32 a, U32 b, U32 c) { return select(a == b || a == c, a, select(b == c, b, min(a, min(b, c)))); }

// Filters a plane whose samples lie `step` bytes apart into another of the same buffer.
void record_mode() {
  const StackArgument from = StackArgument::output();
  const U32 step = argument();
  const U32 to = argument();
  const U32 width = argument();
  const U32 height = argument();
  const U32 x = group_id(0) * kThreads + thread_id();
  const U32 top = group_id(1) * kModeRows;
  when(x < width, [&] {
    Column levels;
    Column across;
    // A repeated edge sample is its own mode.
    for (uint32_t i = 0; i < kModeRows + 2; ++i) {
      const U32 row = from.row(group_id(2), clamp_index(top + i - 1, height));
      const auto at = [&](U32 column) {
        return from.memory.load(2, row + clamp_index(column, width) * step);
      };
      levels.push_back(at(x));
      across.push_back(mode(at(x - 1) & kCodeBits, levels.back() & kCodeBits, at(x + 1) & kCodeBits));
    }
    for (uint32_t i = 0; i < kModeRows; ++i) {
      const U32 y = top + i;
      const U32 filtered = mode(across[i], across[i + 1], across[i + 2]) | (levels[i + 1] & kMasked);
      const U32 level = select(y == 0 || y == height - 1, levels[i + 1], filtered);
      when(y < height,
           [&] { from.memory.store(2, level, group_id(2) * from.stride + to + 2 * (y * width + x)); });
    }
  });
}

}  // namespace

Stack launch_levels(const Batch& batch, const Stack& luma, std::span<const uint32_t> positions) {
  Schedule& schedule = batch.schedule;
  const View& view = batch.view;
  // Scale 0 as it is before the filter lies after the filtered scales.
  const auto stride = static_cast<uint32_t>(2 * (view.samples + view.scales[1].offset));
  const BufferId buffer = schedule.scratch(size_t{stride} * batch.pictures);
  const auto plane = [&](size_t offset, uint32_t pitch) {
    return Stack{buffer, static_cast<uint32_t>(2 * offset), pitch, stride, 0, 0};
  };
  Stack from = plane(view.samples, 2 * view.scales[0].width);

  const int depth = schedule.format().depth;
  const uint32_t width = view.size.width;
  const uint32_t height = view.size.height;
  schedule.launch(cached_program(fmt::format("cambi_mask_depth{}{}", depth, view.smoothed ? "_smoothed" : ""),
                                 kThreads, [&] { record_mask(depth, view.smoothed); }),
                  {ceil_div(width, kMaskColumns), ceil_div(height, kMaskRows), batch.pictures},
                  Arguments(luma, schedule.table(std::as_bytes(positions)), width, height, from,
                            view.mask_threshold, view.halved));

  uint32_t step = 2;
  for (const View::Scale& scale : view.scales) {
    schedule.launch(cached_program("cambi_mode", kThreads, record_mode),
                    {ceil_div<uint32_t>(scale.width, kThreads), ceil_div<uint32_t>(scale.height, kModeRows),
                     batch.pictures},
                    Arguments(from, step, 2 * scale.offset, scale.width, scale.height));
    from = plane(scale.offset, 4 * scale.width);
    step = 4;
  }
  return plane(0, 0);
}

}  // namespace isobit::kernels::cambi
