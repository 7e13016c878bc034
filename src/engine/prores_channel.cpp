#include "engine/prores_channel.h"

#include <algorithm>
#include <cstring>

#include "base/integer.h"
#include "engine/loader.h"

namespace isobit::engine {

ProresChannel::ProresChannel(fabric::Device& device, const kernels::prores::Batch& batch, size_t most_frames)
    : device_(device),
      batch_(batch),
      damage_on_host_(allocate_transfer(device, 4 * most_frames)),
      coefficients_(allocate_buffer(device, most_frames * batch.coefficient_bytes())),
      damage_(allocate_buffer(device, 4 * most_frames)),
      queue_(device.make_queue()) {}

void ProresChannel::begin(std::span<const size_t> sizes) {
  const size_t tables = round_up(sizes.size() * batch_.table_bytes(), kAlignment);
  used_ = tables + kernels::prores::Batch::kInputPadding;
  for (const size_t size : sizes) used_ += round_up(size, kAlignment);
  if (!input_ || input_->size() < used_) {
    // Allocating stalls a device, so there is room for later batches to be larger.
    const size_t size =
        std::max<size_t>(used_, std::min<size_t>(used_ + used_ / 2, device_.info().limits.buffer_bytes));
    input_ = allocate_buffer(device_, size);
    packets_ = allocate_transfer(device_, size);
  }
  rooms_.clear();
  std::byte* next = packets_.get() + tables;
  for (const size_t size : sizes) {
    rooms_.emplace_back(next, size);
    next += round_up(size, kAlignment);
  }
}

void ProresChannel::add(size_t frame, const kernels::prores::Packet& packet) const {
  batch_.write_table(packet, rooms_[frame].data() - packets_.get(),
                     packets_.get() + frame * batch_.table_bytes());
}

std::vector<DeviceFrame> ProresChannel::decode(size_t frames,
                                               const std::shared_ptr<const fabric::Buffer>& buffer,
                                               size_t offset) {
  if (frames == 0) return {};
  const std::array<const fabric::Buffer*, 4> buffers = {input_.get(), coefficients_.get(), damage_.get(),
                                                        buffer.get()};
  const std::span damage(reinterpret_cast<uint32_t*>(damage_on_host_.get()), frames);
  queue_->upload(*input_, 0, {packets_.get(), used_});
  queue_->clear(*damage_);
  for (const kernels::Launch& launch : batch_.launches(frames, offset))
    enqueue(device_, *queue_, launch, buffers);
  queue_->download(std::as_writable_bytes(damage), *damage_, 0);
  queue_->wait();

  const FrameLayout layout = batch_.layout();
  std::vector<DeviceFrame> sound;
  for (size_t i = 0; i < frames && damage[i] == 0; ++i) {
    DeviceFrame& frame = sound.emplace_back(DeviceFrame{.format = batch_.format()});
    for (int plane = 0; plane < 3; ++plane) {
      const int stored = plane < batch_.planes() ? plane : 0;
      frame.planes[plane] = {buffer, offset + i * layout.size + layout.offset[stored], layout.pitch[stored]};
    }
  }
  return sound;
}

}  // namespace isobit::engine
