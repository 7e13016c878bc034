// A kernel's WAVE body run over a clip in memory, as kernels/clip.h runs the others.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/channel.h"
#include "kernels/clip.h"

namespace isobit::engine {

// One channel, loaded with the whole clip.
class DeviceClip {
 public:
  // With `padding`, the frames are first put on the device with that many bytes before each row, and reach
  // the batch through the ingest program. The kernel must outlive this.
  DeviceClip(fabric::Device& device, const kernels::Kernel& kernel, const kernels::Clip& clip,
             ThreadPool& pool, std::optional<size_t> padding = std::nullopt);

  // The sums of each frame in turn.
  std::vector<uint64_t> run();

 private:
  std::vector<Job> jobs_;
  Channel channel_;
};

}  // namespace isobit::engine
