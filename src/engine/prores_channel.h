// A queue and its buffers, on which a device decodes one batch of ProRes frames at a time.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/device_frame.h"
#include "kernels/prores/wave.h"

namespace isobit::engine {

// Its calls throw DeviceError.
class ProresChannel {
 public:
  ProresChannel(fabric::Device& device, const kernels::prores::Batch& batch, size_t most_frames);

  // Starts a batch of packets of these sizes.
  void begin(std::span<const size_t> sizes);
  // The caller reads a packet into this pinned memory, parses it there and adds it. The batch must take it.
  // Several threads may do so for different frames.
  std::span<std::byte> room(size_t frame) const { return rooms_[frame]; }
  void add(size_t frame, const kernels::prores::Packet& packet) const;
  // Decodes the first `frames` into the buffer from `offset` on, and waits. Returns those before the first
  // that is damaged. In a frame of luma alone, the chroma planes repeat luma's memory.
  std::vector<DeviceFrame> decode(size_t frames, const std::shared_ptr<const fabric::Buffer>& buffer,
                                  size_t offset);

 private:
  fabric::Device& device_;
  kernels::prores::Batch batch_;
  Bytes packets_;
  Bytes damage_on_host_;
  std::vector<std::span<std::byte>> rooms_;
  size_t used_ = 0;
  std::unique_ptr<fabric::Buffer> input_;
  std::unique_ptr<fabric::Buffer> coefficients_;
  std::unique_ptr<fabric::Buffer> damage_;
  std::unique_ptr<fabric::Queue> queue_;
};

// Whether the device gives the reference's samples for a batch of packets, and stops at the first that the
// reference finds damaged. All must parse, and be laid out alike.
bool decodes_as_the_reference(fabric::Device& device, std::span<const std::string> packets, int depth,
                              int planes);

// Why the device may not decode ProRes of this depth, or nothing if it may.
std::optional<std::string> disqualify_prores(fabric::Device& device, int depth);

}  // namespace isobit::engine
