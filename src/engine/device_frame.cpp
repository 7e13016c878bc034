#include "engine/device_frame.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/integer.h"
#include "engine/loader.h"
#include "kernels/ingest/ingest.h"

namespace isobit::engine {

void check(const DeviceFrame& frame) {
  if (const auto reason = layout_refusal(frame.layout, frame.format)) throw InputError("{}", *reason);
  const std::vector<kernels::StoredPlane> stored = stored_planes(frame.layout, frame.format);
  for (size_t i = 0; i < stored.size(); ++i) {
    const DevicePlane& plane = frame.planes[i];
    if (!plane.buffer)
      throw InputError("plane {} is missing: the {} layout has {}", i, name_of(frame.layout), stored.size());
    if (const auto reason = stored[i].pitch_refusal(plane.tiling, plane.pitch))
      throw InputError("plane {}: {}", i, *reason);
    const size_t size = plane.buffer->size();
    const size_t span = stored[i].span_bytes(plane.tiling, plane.pitch);
    if (plane.offset > size || span > size - plane.offset) {
      throw InputError("plane {}: size: {} bytes from offset {} pass the end of an allocation of {}", i, span,
                       plane.offset, size);
    }
    if (plane.offset + span > UINT32_MAX - 16)
      throw InputError("plane {}: offset: it ends more than 4 GiB into its buffer", i);
  }
}

DeviceFrame copy_to_device(fabric::Device& device, const Picture& picture, size_t padding) {
  const Format& format = picture.format;
  DeviceFrame frame{.format = format};
  std::vector<std::byte> bytes;
  for (int plane = 0; plane < format.planes(); ++plane) {
    const size_t pitch = padding + round_up(format.row_bytes(plane), kAlignment);
    const size_t offset = bytes.size() + padding;
    frame.planes[plane] = {nullptr, offset, pitch};
    bytes.resize(bytes.size() + pitch * format.plane_height(plane));
    for (int y = 0; y < format.plane_height(plane); ++y) {
      std::copy_n(picture.planes[plane].row<std::byte>(y), format.row_bytes(plane),
                  &bytes[offset + y * pitch]);
    }
  }
  const std::shared_ptr<const fabric::Buffer> buffer = device.allocate(bytes.size());
  for (int plane = 0; plane < format.planes(); ++plane) frame.planes[plane].buffer = buffer;
  const std::unique_ptr<fabric::Queue> queue = device.make_queue();
  queue->upload(*buffer, 0, bytes);
  queue->wait();
  return frame;
}

Frame copy_to_host(fabric::Device& device, const DeviceFrame& frame, FramePool& pool) {
  const std::vector<kernels::StoredPlane> stored = stored_planes(frame.layout, frame.format);
  std::array<std::vector<std::byte>, 3> bytes;
  std::array<kernels::HostPlane, 3> planes;
  const std::unique_ptr<fabric::Queue> queue = device.make_queue();
  wait_until_ready(*queue, frame);
  for (size_t i = 0; i < stored.size(); ++i) {
    const DevicePlane& plane = frame.planes[i];
    bytes[i].resize(stored[i].span_bytes(plane.tiling, plane.pitch));
    queue->download(bytes[i], *plane.buffer, plane.offset);
    planes[i] = {bytes[i].data(), plane.pitch, plane.tiling};
  }
  queue->wait();
  return kernels::unpack(pool, frame.layout, planes);
}

void wait_until_ready(fabric::Queue& queue, const DeviceFrame& frame) {
  const fabric::Fence* last = nullptr;
  for (const DevicePlane& plane : frame.planes) {
    if (!plane.ready || plane.ready.get() == last) continue;
    queue.wait_for(plane.ready);
    last = plane.ready.get();
  }
}

void unpack_on_device(fabric::Device& device, fabric::Queue& queue, std::span<const Unpacking> frames) {
  std::vector<const fabric::Buffer*> buffers = {nullptr};  // The first is that of the excess bits.
  const auto add = [&](const fabric::Buffer* buffer) {
    buffers.push_back(buffer);
    return static_cast<kernels::BufferId>(buffers.size() - 1);
  };
  std::vector<kernels::Ingestion> pictures;
  pictures.reserve(frames.size());
  for (size_t at = 0; at < frames.size(); ++at) {
    const auto& [frame, target, offset, planes, excess, excess_offset] = frames[at];
    if (excess_offset) buffers[0] = excess;
    // Frames share launches only if their targets have one name.
    const kernels::BufferId to =
        at > 0 && frames[at - 1].buffer == target ? pictures.back().target : add(target);
    pictures.push_back({frame->format, frame->layout, {}, to, offset, planes, {}, excess_offset});
    for (size_t i = 0; i < frame->planes.size() && frame->planes[i].buffer; ++i) {
      const DevicePlane& plane = frame->planes[i];
      pictures.back().from[i] = {add(plane.buffer.get()), plane.buffer->size(), plane.offset, plane.pitch,
                                 plane.tiling};
    }
  }
  for (const kernels::Launch& launch : kernels::ingest(pictures)) enqueue(device, queue, launch, buffers);
}

}  // namespace isobit::engine
