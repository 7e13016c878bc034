// A frame in the memory of the device in use.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/frame.h"
#include "fabric/device.h"
#include "kernels/conform/conform.h"
#include "kernels/ingest/layout.h"

namespace isobit::engine {

// One of kernels::stored_planes().
struct DevicePlane {
  std::shared_ptr<const fabric::Buffer> buffer;
  size_t offset = 0;
  size_t pitch = 0;
  kernels::Tiling tiling = kernels::Tiling::kLinear;
  // If given, readers wait for it: on the device if it can be done there.
  std::shared_ptr<const fabric::Fence> ready = {};
};

// Copies share the samples, which nobody changes while one lives.
struct DeviceFrame {
  // An engine drops its copies once every command that reads them has run; see Engine::poll. It comes first,
  // so that it goes after the buffers.
  std::shared_ptr<const void> owner = {};
  Format format = {};
  kernels::PixelLayout layout = kernels::PixelLayout::kPlanar;
  std::array<DevicePlane, 3> planes = {};
  // Whether an engine that has a step on the CPU may download it, and count that, instead of refusing it.
  bool may_visit_host = false;
  // If it has one, a sample above the depth is an error that gives this name. Otherwise it is clamped.
  std::optional<std::string> checked_as = {};
  // Set by Engine::admit, if the format is not the engine's.
  std::shared_ptr<const kernels::Conversion> conversion = {};
};

// Throws InputError, with the plane and the field, unless programs can read the whole frame.
void check(const DeviceFrame& frame);

// Copies a host frame to a device, with `padding` bytes before each row.
DeviceFrame copy_to_device(fabric::Device& device, const Picture& picture, size_t padding = 0);
// Waits for the frame, downloads it and unpacks it. The pool has its format.
Frame copy_to_host(fabric::Device& device, const DeviceFrame& frame, FramePool& pool);

// Makes the queue wait for the frame.
void wait_until_ready(fabric::Queue& queue, const DeviceFrame& frame);

// Where the first `planes` planes of a frame go, as FrameLayout has them.
struct Unpacking {
  const DeviceFrame* frame;
  const fabric::Buffer* buffer;
  size_t offset;
  int planes;
  // As in kernels::Ingestion. All the frames of a call that have an offset share the buffer.
  const fabric::Buffer* excess = nullptr;
  std::optional<size_t> excess_offset = {};
};

// Queues the ingest programs, which may run in any order.
void unpack_on_device(fabric::Device& device, fabric::Queue& queue, std::span<const Unpacking> frames);

}  // namespace isobit::engine
