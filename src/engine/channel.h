// One batch's path through a device: its own queue and buffers, from frames to sums. Several channels in
// flight overlap one batch's uploads with another's kernels.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "engine/loader.h"
#include "kernels/kernel.h"
#include "kernels/schedule.h"

namespace isobit::engine {

using KernelList = std::vector<const kernels::Kernel*>;

// For each kernel, the device as its variant sees it. One that is null or missing is the device itself.
using Tunings = std::vector<std::shared_ptr<fabric::Device>>;

// One channel uploads while one computes and the host fills the third.
inline constexpr size_t kChannels = 3;
// Sixteen pairs of 1080p frames fill an H100 even at the coarsest scales.
inline constexpr uint32_t kBatchPixels = 32 * 1920 * 1080;
// Larger batches hide more of the serial steps. They suit frames that need no pinned memory on their way.
inline constexpr uint32_t kResidentBatchPixels = 2 * kBatchPixels;

KernelList kernels_of(std::span<const Pass> passes);

// The shape that holds what these kernels read.
kernels::BatchShape shape_for(const KernelList& kernels, const Format& format, int frames, int videos);

// Whether every buffer that these kernels need for that shape is within the limits, and all within `budget`.
bool fits(const KernelList& kernels, const kernels::BatchShape& shape, const wave::Limits& limits,
          size_t budget);

// The frames of a batch: as many as have that many luma samples (or kBatchPixels for 0), and as fit.
int batch_frames(const fabric::DeviceInfo& device, const KernelList& kernels, kernels::BatchShape shape,
                 uint32_t pixels);

// Any call may throw DeviceError.
class Channel {
 public:
  // The device, kernels and pool must outlive the channel.
  Channel(fabric::Device& device, const std::vector<Pass>& passes, const kernels::BatchShape& capacity,
          ThreadPool& pool, Tunings tunings = {});

  // Queues the frames of consecutive jobs that have equal counts of videos. They must live until wait(),
  // or until a mark() made after this has passed. After a TimeoutError the channel is as it was.
  // `previous` loaded the jobs just before these, as for Loader::load.
  void load(std::span<const Job> jobs, Channel* previous = nullptr);
  // Queues the kernels over what was loaded.
  void launch();
  // A fence behind what has been queued.
  std::shared_ptr<const fabric::Fence> mark() { return queue_->mark(); }
  // Throws InputError for a checked frame with a sample above its depth.
  void wait() {
    queue_->wait();
    loader_.refuse_excess();
  }
  // After wait(): each job's Sums in turn.
  kernels::Sums sums(size_t kernel) const;

 private:
  using Buffers = std::vector<std::unique_ptr<fabric::Buffer>>;

  struct Step {
    Pass pass;
    fabric::Device* tuning;
    Buffers buffers;  // From BufferId::kSums on.
    Bytes sums;
    std::optional<int> only = {};  // The place of its video in what was loaded.
  };

  void launch_step(const Step& step);
  size_t words(const Step& step) const {
    const kernels::BatchShape& shape = loader_.shape();
    return shape.frames * step.pass.words(shape.format, shape.videos);
  }

  Tunings tunings_;
  Loader loader_;
  std::vector<Step> steps_;
  // Last, so that it waits for its commands before the memory goes.
  std::unique_ptr<fabric::Queue> queue_;
};

}  // namespace isobit::engine
