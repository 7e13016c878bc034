// Takes an operation's items through a device.
#pragma once

#include <array>
#include <memory>

#include "base/thread_pool.h"
#include "fabric/device.h"
#include "kernels/operation.h"

namespace isobit::engine {

// A queue and the buffers for one batch, which grow as needed. Belongs to one thread at a time. The device
// and the pool must outlive it. Every call may throw DeviceError.
class OperationChannel {
 public:
  OperationChannel(fabric::Device& device, ThreadPool& pool) : device_(device), pool_(pool) {}

  // Call these in this order. Only collect() waits, and only it changes the call.
  void load(const kernels::Operation& call, const kernels::Dispatch& dispatch, size_t first, size_t count);
  void launch(const kernels::Dispatch& dispatch);
  void fetch();
  void collect(kernels::Operation& call);

  // Benchmarks use this to time launches alone.
  void wait() { queue_->wait(); }
  // Counts the items that are loaded and not yet collected.
  size_t items() const { return count_; }

 private:
  // The slots of a batch, on both sides.
  struct Slots {
    void reserve(fabric::Device& device, size_t count, size_t slot_bytes);
    std::byte* at(size_t index) const { return host.get() + index * stride; }

    size_t stride = 0;
    Bytes host;
    std::unique_ptr<fabric::Buffer> buffer;
  };

  fabric::Device& device_;
  ThreadPool& pool_;
  size_t first_ = 0;
  size_t count_ = 0;
  Slots input_;
  Slots output_;
  std::unique_ptr<fabric::Queue> queue_;  // Last, since its destructor waits for what uses the rest.
};

// Returns how many items a channel may take at once, in about `bytes` of input. That is at least one.
size_t batch_items(const kernels::Dispatch& dispatch, const wave::Limits& limits, size_t bytes);

// Two channels, so that the host fills one while the device works on the other. After a DeviceError it is
// spent.
class OperationChannels {
 public:
  OperationChannels(fabric::Device& device, ThreadPool& pool)
      : limits_(device.info().limits),
        channels_{OperationChannel(device, pool), OperationChannel(device, pool)} {}

  // Runs every item, in order, and counts in `done` those that are. Does not finish() the call.
  void run(kernels::Operation& call, const kernels::Dispatch& dispatch, size_t& done);

 private:
  wave::Limits limits_;
  std::array<OperationChannel, 2> channels_;
};

}  // namespace isobit::engine
