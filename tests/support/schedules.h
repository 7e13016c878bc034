// Runs a kernel's WAVE body in host memory, with any means of running a program.
#pragma once

#include <cstring>
#include <functional>
#include <vector>

#include "engine/channel.h"
#include "kernels/patterns.h"
#include "wave/emulator.h"

namespace isobit::test {

using Launcher = std::function<void(const wave::Program&, const wave::Emulation&)>;

// The bytes of the sums of one frame of a synthetic clip.
inline std::vector<std::byte> run_schedule(const kernels::Kernel& kernel, const Format& format,
                                           const wave::Limits& limits, const Launcher& launcher) {
  const kernels::BatchShape shape = engine::shape_for({&kernel}, format, 1, 1);
  kernels::Schedule schedule(shape, limits);
  kernel.wave(schedule);

  std::vector<std::vector<std::byte>> buffers(2);
  FramePool frames(format);
  for (int video = 0; video < 2; ++video) {
    for (int time = 0; time <= (video == 0 ? shape.history : shape.distorted_history); ++time) {
      const Frame frame = frames.take();
      kernels::paint(frame, kernels::Pattern::kNatural, 1, time, video);
      const std::byte* bytes = frame.picture.luma().data;
      buffers[video].insert(buffers[video].end(), bytes, bytes + shape.layout().size);
    }
  }
  buffers.emplace_back(8 * kernel.total_words(format, 1));
  for (const kernels::Schedule::OwnBuffer& own : schedule.own_buffers())
    std::ranges::copy(own.contents, buffers.emplace_back(own.size).begin());

  for (const kernels::Launch& launch : schedule.launches()) {
    std::vector<std::span<std::byte>> bound;
    for (const kernels::BufferId id : launch.arguments.buffers)
      bound.emplace_back(buffers[static_cast<size_t>(id)]);
    launcher(*launch.program, {.grid = launch.grid, .buffers = bound, .scalars = launch.arguments.scalars});
  }
  return buffers[static_cast<size_t>(kernels::BufferId::kSums)];
}

}  // namespace isobit::test
