#include "engine/loader.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"

namespace isobit::engine {
namespace {

// Of the frames that wait together to be converted. One frame may be larger.
constexpr size_t kMostGroupBytes = 64 << 20;

// Some rows of a plane, and where they are staged.
struct Strip {
  static constexpr int kRows = 64;

  void copy() const {
    const Plane& rows = picture->planes[plane];
    for (int y = top; y < std::min(top + kRows, rows.height); ++y) {
      stream_copy(to + y * pitch, rows.row<std::byte>(y), picture->format.row_bytes(plane));
    }
    finish_streaming();
  }

  const Picture* picture;
  int plane;
  int top;
  std::byte* to;
  size_t pitch;
};

// Null for a frame on the device.
const Frame* host_frame_of(const AnyFrame& frame) {
  const auto* foreign = std::get_if<std::shared_ptr<ForeignFrame>>(&frame);
  return foreign != nullptr ? &(*foreign)->source() : std::get_if<Frame>(&frame);
}

}  // namespace

std::unique_ptr<fabric::Buffer> allocate_buffer(fabric::Device& device, size_t size) {
  if (const size_t limit = device.info().limits.buffer_bytes; size > limit) {
    throw DeviceError("one frame's work needs a buffer of {} bytes, and a program reaches only {}", size,
                      limit);
  }
  return device.allocate(size);
}

Bytes allocate_transfer(fabric::Device& device, size_t size) {
  const Bytes pinned = device.allocate_pinned(size);
  return pinned ? pinned : allocate_aligned(size);
}

void enqueue(fabric::Device& device, fabric::Queue& queue, const kernels::Launch& launch,
             std::span<const fabric::Buffer* const> buffers) {
  std::vector<const fabric::Buffer*> bound;
  for (const kernels::BufferId id : launch.arguments.buffers)
    bound.push_back(buffers[static_cast<size_t>(id)]);
  queue.launch(device.load(*launch.program), launch.grid, bound, launch.arguments.scalars);
}

Loader::Loader(fabric::Device& device, const kernels::BatchShape& capacity, ThreadPool& pool)
    : device_(device),
      pool_(pool),
      shape_(capacity),
      layout_(capacity.layout()),
      reference_(allocate_buffer(device, capacity.reference_bytes())),
      distorted_(allocate_buffer(device, capacity.distorted_bytes())) {}

std::vector<Loader::Slot> Loader::assign_slots(std::span<const Job> jobs, bool with_history) const {
  std::vector<Slot> slots;
  size_t offset = 0;
  const auto add = [&](const fabric::Buffer& buffer, const AnyFrame& frame, bool is_wanted = true) {
    Slot slot{&frame, &buffer, std::exchange(offset, offset + layout_.size), conversion_of(frame)};
    if (!is_wanted) return;
    slot.planes = slot.conversion ? slot.conversion->source_planes() : shape_.planes;
    slot.host = host_frame_of(frame);
    if (slot.host != nullptr)
      slot.bytes = {slot.host->picture.luma().data, FrameLayout(slot.host->picture.format, slot.planes).size};
    slots.push_back(slot);
  };
  const Job& first = jobs.front();
  for (int back = shape_.history; back > 0; --back) add(*reference_, first.earlier[back - 1], with_history);
  for (const Job& job : jobs) add(*reference_, job.reference);
  offset = 0;
  const size_t videos = first.distorted.size();
  for (int back = shape_.distorted_history; back > 0; --back) {
    for (const AnyFrame& frame : std::span(first.earlier_distorted).subspan((back - 1) * videos, videos))
      add(*distorted_, frame, with_history);
  }
  for (const Job& job : jobs) {
    for (const AnyFrame& frame : job.distorted) add(*distorted_, frame);
  }
  return slots;
}

// Copies the frames that the device cannot read into memory that it can, on all threads. Where it shares
// memory with the host, those that need no conversion go straight to their places.
void Loader::stage(std::span<Slot> slots) {
  const auto is_pageable = [](const Slot& slot) { return slot.host != nullptr && !slot.host->pinned; };
  const auto is_direct = [](const Slot& slot) { return slot.buffer->mapped() && !slot.conversion; };
  size_t size = 0;
  for (const Slot& slot : slots) size += is_pageable(slot) && !is_direct(slot) ? slot.bytes.size() : 0;
  if (size > staging_size_) {
    staging_ = allocate_transfer(device_, size);
    staging_size_ = size;
  }
  std::vector<Strip> strips;
  std::byte* next = staging_.get();
  for (Slot& slot : slots) {
    if (!is_pageable(slot)) continue;
    const Picture& picture = slot.host->picture;
    const FrameLayout layout(picture.format, slot.planes);
    std::byte* to = is_direct(slot) ? slot.buffer->mapped() + slot.offset : next;
    for (int plane = 0; plane < slot.planes; ++plane) {
      for (int top = 0; top < picture.planes[plane].height; top += Strip::kRows) {
        strips.push_back({&picture, plane, top, to + layout.offset[plane], layout.pitch[plane]});
      }
    }
    slot.bytes = {next, is_direct(slot) ? 0 : layout.size};
    next += slot.bytes.size();
  }
  pool_.parallel_for(strips.size(), [&](size_t index) { strips[index].copy(); });
}

// Buffers can be replaced only before any command names them.
void Loader::reserve_for_conversions(fabric::Queue& queue, std::span<const Slot> slots) {
  const auto reserve = [&](std::unique_ptr<fabric::Buffer>& buffer, size_t size) {
    if (!buffer || buffer->size() < size) buffer = allocate_buffer(device_, size);
  };
  std::erase_if(tables_, [](const auto& entry) { return entry.first.use_count() == 1; });
  for (size_t i = 0; i < slots.size(); i += first_group(slots.subspan(i)).size()) {
    const Slot& slot = slots[i];
    if (!slot.conversion) continue;
    const kernels::Conversion& conversion = *slot.conversion;
    reserve(unconverted_, slot.source_bytes() * first_group(slots.subspan(i)).size());
    reserve(conversion_scratch_, conversion.scratch_bytes());
    if (std::unique_ptr<fabric::Buffer>& table = tables_[slot.conversion]; !table) {
      reserve(table, conversion.table().size());
      queue.upload(*table, 0, conversion.table());
    }
  }
}

// The slots at the start that one launch may convert.
std::span<const Loader::Slot> Loader::first_group(std::span<const Slot> slots) {
  const Slot& first = slots.front();
  const size_t most = first.conversion ? kMostGroupBytes / first.source_bytes() : 1;
  size_t size = 1;
  while (size < std::min(most, slots.size()) && slots[size].conversion == first.conversion &&
         slots[size].buffer == first.buffer)
    ++size;
  return slots.first(size);
}

void Loader::convert(fabric::Queue& queue, std::span<const Slot> group) {
  using kernels::BufferId;
  const Slot& first = group.front();
  const auto stride = static_cast<uint32_t>(first.source_bytes());
  std::vector<Unpacking> resident;
  queue.set_independent(true);
  for (size_t offset = 0; const Slot& slot : group) {
    bring(queue, slot, *unconverted_, std::exchange(offset, offset + stride), resident);
  }
  unpack_on_device(device_, queue, resident);
  queue.set_independent(false);
  const std::array<const fabric::Buffer*, 4> buffers = {
      unconverted_.get(), first.buffer, tables_[first.conversion].get(), conversion_scratch_.get()};
  for (const kernels::Launch& launch : first.conversion->wave(
           {BufferId{0}, 0, BufferId{1}, static_cast<uint32_t>(first.offset), BufferId{2}, BufferId{3},
            static_cast<uint32_t>(group.size()), stride, static_cast<uint32_t>(layout_.size)})) {
    enqueue(device_, queue, launch, buffers);
  }
}

// A host frame is uploaded, and one on the device is listed to be unpacked.
void Loader::bring(fabric::Queue& queue, const Slot& slot, const fabric::Buffer& to, size_t offset,
                   std::vector<Unpacking>& resident) {
  if (slot.host == nullptr) {
    resident.push_back(excess_.watch({&std::get<DeviceFrame>(*slot.frame), &to, offset, slot.planes}));
  } else if (!slot.bytes.empty()) {
    queue.upload(to, offset, slot.bytes);
  }
}

// A loader may copy from itself, so no step is longer than the distance that the frames move.
void Loader::copy_history(fabric::Queue& queue, const Loader& previous) const {
  const auto copy = [&](const fabric::Buffer& to, const fabric::Buffer& from, size_t frame_bytes,
                        int history) {
    const size_t distance = previous.shape_.frames * frame_bytes;
    const size_t size = history * frame_bytes;
    for (size_t at = 0; at < size; at += distance)
      queue.copy(to, at, from, distance + at, std::min(distance, size - at));
  };
  copy(*reference_, *previous.reference_, layout_.size, shape_.history);
  copy(*distorted_, *previous.distorted_, layout_.size * previous.shape_.videos, shape_.distorted_history);
}

void Loader::load(fabric::Queue& queue, std::span<const Job> jobs, Loader* previous) {
  const int videos = static_cast<int>(jobs.front().distorted.size());
  const bool copies = previous != nullptr && previous->loaded_ && previous->shape_.videos == videos;
  std::vector<Slot> slots = assign_slots(jobs, !copies);
  for (const Slot& slot : slots) {
    if (slot.host == nullptr) wait_until_ready(queue, std::get<DeviceFrame>(*slot.frame));
  }
  stage(slots);
  reserve_for_conversions(queue, slots);
  const auto is_checked = [](const Slot& slot) {
    return slot.host == nullptr && std::get<DeviceFrame>(*slot.frame).checked_as;
  };
  excess_.start(device_, queue, slots.size(), std::ranges::any_of(slots, is_checked));
  if (copied_) queue.wait_for(std::exchange(copied_, nullptr));
  if (copies && previous == this) copy_history(queue, *this);
  shape_.frames = static_cast<int>(jobs.size());
  shape_.videos = videos;
  queue.set_independent(true);
  std::vector<Unpacking> resident;
  for (const Slot& slot : slots) {
    if (!slot.conversion) bring(queue, slot, *slot.buffer, slot.offset, resident);
  }
  unpack_on_device(device_, queue, resident);
  queue.set_independent(false);
  for (std::span<const Slot> rest = slots; !rest.empty();) {
    const std::span<const Slot> group = first_group(rest);
    if (group.front().conversion) convert(queue, group);
    rest = rest.subspan(group.size());
  }
  // This comes last, so that the bus need not wait for it.
  if (copies && previous != this) {
    queue.wait_for(previous->loaded_);
    copy_history(queue, *previous);
  }
  excess_.download(queue);
  if (queue.copies() && shape_.history + shape_.distorted_history > 0) loaded_ = queue.mark();
  if (copies && previous != this) previous->copied_ = loaded_;
}

}  // namespace isobit::engine
