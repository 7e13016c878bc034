#include "fabric/sycl/imports.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdint>
#include <utility>
#include <vector>

#include "fabric/descriptor.h"
#include "fabric/gl_texture.h"
#include "fabric/host_fences.h"
#include "fabric/window.h"

namespace isobit::fabric::sycl {
namespace {

ImportedPlane view(const std::shared_ptr<const void>& owner, const Window& window, size_t pitch) {
  std::shared_ptr<void> memory(owner, std::bit_cast<void*>(window.start));
  return {std::make_shared<UsmBuffer>(std::move(memory), window.size), window.offset, pitch};
}

// Its event is complete, and so orders nothing, until signal() sets it.
class EventSignal final : public Signal {
 public:
  explicit EventSignal(SharedContext context) : context_(std::move(context)) {}

  void signal() override {
    const IsobitSyclError error = context_->api.join(context_->device, nullptr, event_.get());
    // A device that has failed reads nothing more.
    recorded_->signal();
    check(error);
  }
  // The readers have run by the time of signal().
  bool wait(std::chrono::nanoseconds timeout) const override { return recorded_->wait(timeout); }
  ExternalFence external() const override {
    return {FenceKind::kSyclEvent, std::bit_cast<uint64_t>(event_.get())};
  }

 private:
  SharedContext context_;
  Event event_ = make_event();
  std::shared_ptr<Signal> recorded_ = make_host_fence();
};

// The host, and not the device, waits for this fence.
struct BothFences final : Fence {
  BothFences(std::shared_ptr<const Fence> a, std::shared_ptr<const Fence> b)
      : first(std::move(a)), second(std::move(b)) {}

  bool wait(std::chrono::nanoseconds timeout) const override {
    const auto start = std::chrono::steady_clock::now();
    if (!first->wait(timeout)) return false;
    return second->wait(
        timeout - std::min<std::chrono::nanoseconds>(timeout, std::chrono::steady_clock::now() - start));
  }

  std::shared_ptr<const Fence> first;
  std::shared_ptr<const Fence> second;
};

class SyclInterop final : public Interop {
 public:
  explicit SyclInterop(SharedContext context) : context_(std::move(context)) {}

  std::vector<MemoryKind> memory_kinds() const override {
    if (!context_->description.takes_dma_bufs) return {MemoryKind::kDevicePointer};
    return {MemoryKind::kDevicePointer, MemoryKind::kDmaBuf, MemoryKind::kGlTexture};
  }
  std::vector<FenceKind> fence_kinds() const override { return {FenceKind::kSyclEvent}; }

  ImportedPlane import_plane(const ExternalPlane& plane, std::shared_ptr<const Fence> acquire) override {
    if (std::ranges::count(memory_kinds(), plane.kind) == 0) {
      const bool is_dma_buf = plane.kind == MemoryKind::kDmaBuf || plane.kind == MemoryKind::kGlTexture;
      throw UnsupportedError("memory: this SYCL device takes no {}{}", name_of(plane.kind),
                             is_dma_buf ? ", since it is not a Level Zero GPU" : "");
    }
    if (context_->has_caller) acquire = behind_caller(acquire.get());
    if (plane.kind == MemoryKind::kGlTexture) return import_texture(plane, std::move(acquire));
    ImportedPlane imported = plane.kind == MemoryKind::kDmaBuf ? import_dma_buf(plane) : import_usm(plane);
    imported.ready = std::move(acquire);
    return imported;
  }

  std::shared_ptr<const Fence> import_fence(const ExternalFence& fence) override {
    require_event(fence);
    if (fence.handle == 0) throw InputError("handle: the SYCL event is null");
    return std::make_shared<EventFence>(context_,
                                        std::vector{make_event(std::bit_cast<const void*>(fence.handle))});
  }

  std::shared_ptr<Signal> make_signal(const ExternalFence& fence) override {
    require_event(fence);
    return std::make_shared<EventSignal>(context_);
  }

  ExternalPlane expose(const Buffer& buffer) const override {
    return {.handle = std::bit_cast<uint64_t>(UsmBuffer::address(buffer)), .size = buffer.size()};
  }

 private:
  static void require_event(const ExternalFence& fence) {
    if (fence.kind != FenceKind::kSyclEvent)
      throw UnsupportedError("kind: a SYCL device takes no {}", name_of(fence.kind));
  }

  ImportedPlane import_usm(const ExternalPlane& plane) const {
    IsobitSyclAllocation found{};
    check(context_->api.locate(context_->device, std::bit_cast<const void*>(plane.handle), &found));
    if (!found.in_context) {
      throw InputError(
          "handle: {:#x} is not USM of this device's SYCL context; open the device around the "
          "queue that allocated it",
          plane.handle);
    }
    if (found.on_other_device) throw InputError("handle: {:#x} is memory of another device", plane.handle);
    if (found.size == 0 && plane.size == 0)
      throw InputError("allocation: it must be given, since this driver cannot tell it");
    const size_t available = found.size != 0 ? found.start + found.size - plane.handle : plane.size;
    return view(context_, Window(plane, plane.handle, available), plane.pitch);
  }

  ImportedPlane import_dma_buf(const ExternalPlane& plane) const {
    if (plane.optimal_tiling) throw UnsupportedError("flags: a SYCL device cannot read optimal tiling");
    const size_t whole = dma_buf_size(plane.fd);
    const auto fd = std::make_shared<FileDescriptor>(duplicate_fd(plane.fd));
    void* memory = nullptr;
    if (const IsobitSyclError error = context_->api.map_dma_buf(context_->device, fd->get(), whole, &memory))
      throw UnsupportedError("fd: {}", error);
    const std::shared_ptr<void> owner(memory, [context = context_, fd](void* own_memory) {
      context->api.unmap_dma_buf(context->device, own_memory);
    });
    return view(owner, Window(plane, std::bit_cast<uint64_t>(memory), whole), plane.pitch);
  }

  ImportedPlane import_texture(const ExternalPlane& plane, std::shared_ptr<const Fence> acquire) const {
    const ExportedTexture texture = export_texture(plane);
    ImportedPlane imported = import_dma_buf(texture.plane);
    imported.modifier = texture.modifier;
    imported.ready = import_implicit_fences(texture.plane.fd);
    if (acquire) imported.ready = std::make_shared<BothFences>(imported.ready, std::move(acquire));
    return imported;
  }

  std::shared_ptr<const Fence> behind_caller(const Fence* acquire) const {
    std::vector events = {make_event()};
    check(context_->api.follow_caller(context_->device, events[0].get()));
    if (const auto* given = dynamic_cast<const EventFence*>(acquire)) {
      events.insert(events.end(), given->events().begin(), given->events().end());
    } else if (acquire != nullptr && !acquire->wait({})) {
      throw UnsupportedError("acquire: a SYCL device cannot wait for a fence of another device");
    }
    return std::make_shared<EventFence>(context_, std::move(events));
  }

  SharedContext context_;
};

}  // namespace

std::unique_ptr<Interop> make_interop(SharedContext context) {
  return std::make_unique<SyclInterop>(std::move(context));
}

}  // namespace isobit::fabric::sycl
