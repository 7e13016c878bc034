// Frames that are allocated once. Publishing one imports it, so it is ordered and checked as any other is.
#include <bit>
#include <span>

#include "api/boundary.h"
#include "api/frame.h"
#include "base/integer.h"

namespace isobit::library {
namespace {

constexpr uint32_t kMostFrames = 65536;

// Thread-safe. Its frames share it.
class Pool : public std::enable_shared_from_this<Pool> {
 public:
  Pool(std::shared_ptr<Device> device, const isobit_pool_desc& desc);

  // Throws if every frame is in use.
  std::unique_ptr<isobit_frame> take(isobit_frame_desc& where);

 private:
  struct Slot {
    Bytes bytes;
    std::unique_ptr<fabric::Buffer> buffer;
    bool pinned = false;
    isobit_frame_desc where;
  };

  Slot allocate(isobit_frame_desc where, size_t size, bool on_host) const;
  void put_back(const Slot* slot);

  std::shared_ptr<Device> device_;
  std::vector<Slot> slots_;
  std::mutex mutex_;
  std::vector<const Slot*> idle_;  // It has room for all, so putting one back cannot fail.
};

Pool::Pool(std::shared_ptr<Device> device, const isobit_pool_desc& desc) : device_(std::move(device)) {
  if (desc.count < 1 || desc.count > kMostFrames)
    throw InputError("count: {} is not from 1 to {}", desc.count, kMostFrames);
  const kernels::PixelLayout layout = layout_of(desc.layout);
  isobit_frame_desc where{};
  where.layout = desc.layout;
  where.flags = desc.flags;
  where.format = desc.format;
  // For planar frames, this is FrameLayout.
  size_t size = 0;
  for (const kernels::StoredPlane& stored : stored_planes(layout, format_of(desc.format, layout))) {
    isobit_plane& plane = where.planes[where.plane_count++];
    plane.offset = size;
    plane.pitch = static_cast<int64_t>(round_up(stored.row_bytes, kAlignment));
    size += plane.pitch * stored.rows;
  }
  slots_.reserve(desc.count);
  for (uint32_t i = 0; i < desc.count; ++i)
    idle_.push_back(&slots_.emplace_back(allocate(where, size, desc.on_host != 0)));
}

Pool::Slot Pool::allocate(isobit_frame_desc where, size_t size, bool on_host) const {
  fabric::Device* gpu = device_ ? device_->gpu().get() : nullptr;
  Slot slot{};
  fabric::ExternalPlane start;
  if (gpu != nullptr && !on_host) {
    if (gpu->interop() == nullptr) throw fabric::UnsupportedError("this device lends no memory");
    slot.buffer = gpu->allocate(size);
    start = gpu->interop()->expose(*slot.buffer);
    where.memory = public_kind(start.kind);
  } else {
    if (gpu != nullptr) slot.bytes = gpu->allocate_pinned(size);
    slot.pinned = slot.bytes != nullptr;
    if (!slot.pinned) slot.bytes = allocate_aligned(size);
    start = {.handle = std::bit_cast<uint64_t>(slot.bytes.get()), .size = size};
  }
  for (isobit_plane& plane : std::span(where.planes, where.plane_count)) {
    plane.handle = start.handle;
    plane.offset += start.offset;
    plane.allocation = start.size;
  }
  slot.where = where;
  return slot;
}

void Pool::put_back(const Slot* slot) {
  const std::lock_guard lock(mutex_);
  idle_.push_back(slot);
}

std::unique_ptr<isobit_frame> Pool::take(isobit_frame_desc& where) {
  auto frame = std::make_unique<isobit_frame>(device_);
  std::unique_lock lock(mutex_);
  if (idle_.empty()) throw StatusError(ISOBIT_BUSY, "all {} of the pool's frames are in use", slots_.size());
  const Slot* slot = idle_.back();
  idle_.pop_back();
  lock.unlock();
  frame->loan->pool_slot = {slot, [pool = shared_from_this()](const Slot* used) { pool->put_back(used); }};
  frame->unpublished = where = slot->where;
  frame->pinned = slot->pinned;
  return frame;
}

void publish(isobit_frame& frame, const isobit_sync* written) {
  if (!frame.unpublished) throw UsageError("only a pool's frame is published, and only once");
  isobit_frame_desc desc = *frame.unpublished;
  desc.label = "the pool's frame";
  if (written != nullptr) desc.planes[0].acquire = *written;
  engine::AnyFrame content = import_frame(frame.loan, desc, {});
  Frame* host = std::get_if<Frame>(&content);
  if (host != nullptr && std::bit_cast<uint64_t>(host->picture.luma().data) == desc.planes[0].handle)
    host->pinned = frame.pinned;
  frame.content = std::move(content);
  frame.tags = tags_of(desc.format);
  frame.unpublished.reset();
}

}  // namespace
}  // namespace isobit::library

using namespace isobit::library;

struct isobit_pool {
  std::shared_ptr<Pool> pool;
};

isobit_status isobit_pool_create(isobit_device* device, const isobit_pool_desc* desc, isobit_pool** pool) {
  return guard([&] {
    isobit_pool*& made = required(pool, "the place for the pool");
    const isobit_pool_desc known = read_sized(desc, "desc");
    made =
        new isobit_pool{within("the pool", [&] { return std::make_shared<Pool>(device_of(device), known); })};
  });
}

void isobit_pool_release(isobit_pool* pool) { delete pool; }

isobit_status isobit_pool_take(isobit_pool* pool, isobit_frame_desc* where, isobit_frame** frame) {
  return guard([&] {
    isobit_frame*& made = required(frame, "the place for the frame");
    isobit_frame_desc desc{};
    std::unique_ptr<isobit_frame> taken = required(pool, "pool").pool->take(desc);
    write_sized(where, desc, "where");
    made = taken.release();
  });
}

isobit_status isobit_frame_publish(isobit_frame* frame, const isobit_sync* written) {
  return guard([&] { publish(required(frame, "frame"), written); });
}
