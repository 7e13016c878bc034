#include <fmt/core.h>

#include "kernels/motion/motion.h"
#include "kernels/parts/group_sums.h"
#include "kernels/parts/tile.h"

namespace isobit::kernels {
namespace {

using namespace wave;

constexpr int kRadius = 2;
// The wider tile spends less on its margins, and takes up to 21 KiB of local memory.
int threads_for(const Limits& limits) { return limits.local_bytes >= 32 << 10 ? 256 : 128; }

// round_shift(blur, bits) of signed inputs of up to 16 bits and a sign.
I32 blur(const Line& in, int centre, int bits) {
  const auto [tap0, tap1, tap2] = Motion::kTaps;
  const I32 middle(in[centre]);
  const I32 inner(in[centre - 1] + in[centre + 1]);
  const I32 outer(in[centre - 2] + in[centre + 2]);
  if (bits < 16) return round_shift(middle * tap0 + inner * tap1 + outer * tap2, bits);
  // The sum needs 33 bits, so it is halved. Only the outer tap is odd, and its lost bit cannot matter.
  return round_shift(middle * (tap0 / 2) + inner * (tap1 / 2) + outer * (tap2 / 2) + (outer >> 1), 15);
}

void record_motion(int depth, int threads) {
  const StackArgument older = StackArgument::input();
  const StackArgument newer = StackArgument::input();
  const Memory sums = Memory::output();
  const Tile tile(threads, kRadius);
  const TileSamples older_samples(tile, depth > 8 ? 2 : 1);
  const TileSamples newer_samples(tile, depth > 8 ? 2 : 1);
  const TileWords words(tile);
  const GroupSums group_sums(1);
  older_samples.fetch(older, group_id(2));
  newer_samples.fetch(newer, group_id(2));
  barrier();

  Line change = older_samples.column();
  const Line subtracted = newer_samples.column();
  for (size_t i = 0; i < change.size(); ++i) change[i] -= subtracted[i];
  Line column;
  for (int i = 0; i < Tile::kRows; ++i) column.emplace_back(blur(change, kRadius + i, depth));
  words.put(column);
  barrier();

  const Line window = words.window();
  U32 sum = 0;
  for (int i = 0; i < Tile::kRun; ++i) {
    sum += select(tile.inside > i, U32(abs(blur(window, Tile::kMargin + i, 16))), U32(0));
  }
  group_sums.add(0, sum);
  group_sums.flush(sums, group_id(2));
}

}  // namespace

void Motion::wave(Schedule& schedule) const {
  const int depth = schedule.format().depth;
  const int threads = threads_for(schedule.limits());
  const Stack newer = schedule.reference(0);
  schedule.launch(
      cached_program(fmt::format("motion_depth{}_threads{}", depth, threads), threads,
                     [&] { record_motion(depth, threads); }),
      Tile::grid(threads, newer, schedule.frames()),
      Arguments(schedule.reference(0, distance_), newer, BufferId::kSums, newer.width, newer.height));
}

}  // namespace isobit::kernels
