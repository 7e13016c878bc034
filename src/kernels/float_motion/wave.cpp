// One launch a plane.
#include <algorithm>

#include <fmt/core.h>

#include "kernels/float_motion/float_motion.h"
#include "kernels/parts/float_planes.h"
#include "kernels/parts/float_pyramid.h"
#include "kernels/parts/group_sums.h"
#include "kernels/parts/tile.h"

namespace isobit::kernels {
namespace {

using namespace wave;

constexpr int kRadius = FloatMotion::kRadius;
constexpr int kThreads = 128;

void record(const FloatMotion::Taps& taps, int sample_bytes) {
  const FloatLevelArgument frames(sample_bytes);
  const Memory sums = Memory::output();
  const Tile tile(kThreads, kRadius);
  const U32 planes = argument();
  const U32 plane = argument();
  const TileWords words(tile);
  const GroupSums group_sums(1);

  const U32 x = mirrored(tile.left - Tile::kMargin + thread_id(), tile.width);
  std::vector<F32> change;
  for (int i = -kRadius; i < Tile::kRows + kRadius; ++i) {
    const U32 y = mirrored(tile.top + i, tile.height);
    change.push_back(frames.sample(0, x, y) - frames.sample(1, x, y));
  }
  Line column;
  for (int i = 0; i < Tile::kRows; ++i) {
    column.push_back(bits_of(correlate(taps, [&](int k) { return change[i + k]; })));
  }
  words.put(column);
  barrier();

  const Line window = words.window();
  U32 sum = 0;
  for (int i = 0; i < Tile::kRun; ++i) {
    const F32 blurred =
        correlate(taps, [&](int k) { return from_bits(window[Tile::kMargin + i + k - kRadius]); });
    sum += select(tile.inside > i, U32(nearest(abs(blurred) * FloatMotion::kOne)), U32(0));
  }
  group_sums.add(0, U64(sum));
  group_sums.flush(sums, group_id(2) * planes + plane);
}

}  // namespace

void FloatMotion::wave(Schedule& schedule) const {
  const Format& format = schedule.format();
  const auto size = std::ranges::count_if(taps_, [](float tap) { return tap != 0; });
  const Program& program =
      cached_program(fmt::format("float_motion_taps{}_bytes{}", size, format.sample_bytes()), kThreads,
                     [&] { record(taps_, format.sample_bytes()); });
  for (int plane = 0; plane < planes(); ++plane) {
    Stack scored = schedule.reference(plane);
    scored.width = width(format, plane);
    scored.height = height(format, plane);
    const FloatLevel frames = {
        {schedule.reference(plane, 1), scored}, format.sample_bytes(), sample_step(format.depth)};
    schedule.launch(program, Tile::grid(kThreads, scored, schedule.frames()),
                    frames.arguments(BufferId::kSums, scored.width, scored.height, planes(), plane));
  }
}

}  // namespace isobit::kernels
