// Gets a batch's frames into the two buffers that kernels read, from wherever they are.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/thread_pool.h"
#include "engine/excess_watch.h"
#include "engine/job.h"
#include "kernels/schedule.h"

namespace isobit::engine {

// These throw DeviceError beyond the device's limit, and give ordinary memory when none can be pinned.
std::unique_ptr<fabric::Buffer> allocate_buffer(fabric::Device& device, size_t size);
Bytes allocate_transfer(fabric::Device& device, size_t size);

// `buffers` is indexed by BufferId.
void enqueue(fabric::Device& device, fabric::Queue& queue, const kernels::Launch& launch,
             std::span<const fabric::Buffer* const> buffers);

class Loader {
 public:
  // The device and the pool must outlive it.
  Loader(fabric::Device& device, const kernels::BatchShape& capacity, ThreadPool& pool);

  // Of the last load.
  const kernels::BatchShape& shape() const { return shape_; }
  const fabric::Buffer& reference() const { return *reference_; }
  const fabric::Buffer& distorted() const { return *distorted_; }

  // Takes consecutive jobs with equal counts of videos. The queue must have finished the last load, and the
  // jobs must live until it finishes this one. A TimeoutError leaves nothing queued that reads them.
  // `previous`, which may be this loader, took the jobs just before these. The frames that they share are
  // then copied on the device, if it can do that.
  void load(fabric::Queue& queue, std::span<const Job> jobs, Loader* previous = nullptr);
  // Once the queue has finished the load. Throws InputError if a checked frame passed its bit depth.
  void refuse_excess() const { excess_.refuse(); }

 private:
  // One frame's way to its place in a buffer.
  struct Slot {
    size_t source_bytes() const { return FrameLayout(conversion->from(), planes).size; }

    const AnyFrame* frame;
    const fabric::Buffer* buffer;
    size_t offset;
    std::shared_ptr<const kernels::Conversion> conversion;
    int planes = 0;  // Those that are read.
    // For a host frame: where the device can read it.
    const Frame* host = nullptr;
    std::span<const std::byte> bytes = {};
  };

  std::vector<Slot> assign_slots(std::span<const Job> jobs, bool with_history) const;
  void copy_history(fabric::Queue& queue, const Loader& previous) const;
  void stage(std::span<Slot> slots);
  void reserve_for_conversions(fabric::Queue& queue, std::span<const Slot> slots);
  static std::span<const Slot> first_group(std::span<const Slot> slots);
  void convert(fabric::Queue& queue, std::span<const Slot> group);
  void bring(fabric::Queue& queue, const Slot& slot, const fabric::Buffer& to, size_t offset,
             std::vector<Unpacking>& resident);

  fabric::Device& device_;
  ThreadPool& pool_;
  kernels::BatchShape shape_;
  std::shared_ptr<const fabric::Fence> loaded_;  // Null unless a later load may copy from this one.
  std::shared_ptr<const fabric::Fence> copied_;  // Behind that copy, if another loader makes it.
  FrameLayout layout_;
  std::unique_ptr<fabric::Buffer> reference_;
  std::unique_ptr<fabric::Buffer> distorted_;
  // For host frames that are not pinned.
  Bytes staging_;
  size_t staging_size_ = 0;
  ExcessWatch excess_;
  // Conversions take turns with these.
  std::unique_ptr<fabric::Buffer> unconverted_;
  std::unique_ptr<fabric::Buffer> conversion_scratch_;
  std::map<std::shared_ptr<const kernels::Conversion>, std::unique_ptr<fabric::Buffer>> tables_;
};

}  // namespace isobit::engine
