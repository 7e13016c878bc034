#include <fmt/core.h>

#include "base/integer.h"
#include "kernels/parts/group_sums.h"
#include "kernels/parts/stack.h"
#include "kernels/psnr_hvs/definition.h"
#include "kernels/psnr_hvs/psnr_hvs.h"
#include "kernels/schedule.h"

namespace isobit::kernels {
namespace {

using namespace wave;

// A thread keeps one block of each picture in its registers.
constexpr uint32_t kThreads = 128;

void record_psnr_hvs(int sample_bytes, int plane) {
  const std::array stacks = {StackArgument::input(), StackArgument::input()};
  const Memory sums = Memory::output();
  const U32 across = argument();
  const U32 blocks = argument();
  const U32 videos = argument();
  const GroupSums group_sums(2);

  const std::array pictures = {group_id(1) / videos, group_id(1)};
  const U32 block = group_id(0) * kThreads + thread_id();
  const std::array totals = {Variable<uint32_t>(0), Variable<uint32_t>(0)};
  when(block < blocks, [&] {
    const U32 row = block / across;
    const U32 left = (block - row * across) * (PsnrHvs::kStep * sample_bytes);
    const std::array<I32, 2> units =
        psnr_hvs::block_units<F32, I32>(psnr_hvs::kWeights[plane], [&](int picture, int x, int y) {
          const StackArgument& stack = stacks[picture];
          const U32 corner = stack.row(pictures[picture], row * PsnrHvs::kStep) + left;
          return I32(stack.memory.load(sample_bytes, corner + stack.pitch * y, x * sample_bytes));
        });
    for (int i = 0; i < 2; ++i) totals[i].set(U32(units[i]));
  });
  barrier();
  for (int i = 0; i < 2; ++i) group_sums.add(i, totals[i].get());
  group_sums.flush(sums, group_id(1) * PsnrHvs::kWords + 2 * plane);
}

}  // namespace

void PsnrHvs::wave(Schedule& schedule) const {
  const Format& format = schedule.format();
  for (int plane = 0; plane < 3; ++plane) {
    // The weights are constants of the program, which saves a load for each.
    const Program& program =
        cached_program(fmt::format("psnr_hvs_bytes{}_plane{}", format.sample_bytes(), plane), kThreads,
                       [&] { record_psnr_hvs(format.sample_bytes(), plane); });
    const uint32_t across = blocks_across(format, plane);
    const uint32_t blocks = across * blocks_down(format, plane);
    schedule.launch(program, {ceil_div(blocks, kThreads), schedule.frames() * schedule.videos(), 1},
                    Arguments(schedule.reference(plane), schedule.distorted(plane), BufferId::kSums, across,
                              blocks, schedule.videos()));
  }
}

}  // namespace isobit::kernels
