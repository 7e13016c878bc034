#include "engine/operation_channel.h"

#include <algorithm>
#include <bit>
#include <functional>

#include "engine/loader.h"

namespace isobit::engine {
namespace {

// A batch has enough searching to fill an H100 three times over, yet is little to pin for each calling
// thread.
constexpr size_t kBatchBytes = 4 << 20;
// A long call has larger batches, since each costs a wait and a waking of the threads.
constexpr size_t kMostBatchBytes = 16 << 20;
constexpr size_t kLeastBatches = 8;
// Less than this is copied sooner than another thread wakes.
constexpr size_t kBytesPerThread = 64 << 10;
// Items are counted by the second axis of a grid, which has this limit.
constexpr size_t kMostItems = 65535;

void copy_slots(ThreadPool& pool, size_t count, size_t slot_bytes, const std::function<void(size_t)>& copy) {
  const size_t shares = std::clamp<size_t>(count * slot_bytes / kBytesPerThread, 1, pool.size());
  pool.parallel_for(shares, [&](size_t share) {
    for (size_t i = count * share / shares; i < count * (share + 1) / shares; ++i) copy(i);
  });
}

}  // namespace

void OperationChannel::Slots::reserve(fabric::Device& device, size_t count, size_t slot_bytes) {
  stride = slot_bytes;
  const size_t needed = count * slot_bytes;
  if (buffer && buffer->size() >= needed) return;
  const size_t size =
      std::max(needed, std::min<size_t>(std::bit_ceil(needed), device.info().limits.buffer_bytes));
  buffer = allocate_buffer(device, size);
  host = allocate_transfer(device, size);
}

void OperationChannel::load(const kernels::Operation& call, const kernels::Dispatch& dispatch, size_t first,
                            size_t count) {
  if (!queue_) queue_ = device_.make_queue();
  input_.reserve(device_, count, dispatch.input_bytes);
  output_.reserve(device_, count, dispatch.output_bytes);
  first_ = first;
  count_ = count;
  copy_slots(pool_, count, input_.stride, [&](size_t i) { call.write_slot(first + i, input_.at(i)); });
  queue_->upload(*input_.buffer, 0, {input_.at(0), input_.at(count)});
}

void OperationChannel::launch(const kernels::Dispatch& dispatch) {
  const std::array<const fabric::Buffer*, 2> buffers = {input_.buffer.get(), output_.buffer.get()};
  queue_->launch(device_.load(*dispatch.program), {dispatch.groups, static_cast<uint32_t>(count_)}, buffers,
                 dispatch.scalars);
}

void OperationChannel::fetch() {
  queue_->download({output_.at(0), output_.at(count_)}, *output_.buffer, 0);
  queue_->flush();
}

void OperationChannel::collect(kernels::Operation& call) {
  queue_->wait();
  copy_slots(pool_, count_, output_.stride, [&](size_t i) { call.read_slot(first_ + i, output_.at(i)); });
  count_ = 0;
}

size_t batch_items(const kernels::Dispatch& dispatch, const wave::Limits& limits, size_t bytes) {
  const size_t slot = std::max(dispatch.input_bytes, dispatch.output_bytes);
  return std::clamp<size_t>(std::min<size_t>(bytes, limits.buffer_bytes) / slot, 1, kMostItems);
}

void OperationChannels::run(kernels::Operation& call, const kernels::Dispatch& dispatch, size_t& done) {
  const size_t share = call.items() * dispatch.input_bytes / kLeastBatches;
  const size_t batch = batch_items(dispatch, limits_, std::clamp(share, kBatchBytes, kMostBatchBytes));
  for (size_t turn = 0, started = 0; done < call.items(); ++turn) {
    OperationChannel& channel = channels_[turn % channels_.size()];
    if (const size_t count = channel.items(); count > 0) {
      channel.collect(call);
      done += count;
    }
    if (started == call.items()) continue;
    channel.load(call, dispatch, started, std::min(batch, call.items() - started));
    channel.launch(dispatch);
    channel.fetch();
    started += channel.items();
  }
}

}  // namespace isobit::engine
