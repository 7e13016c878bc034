#include "fabric/interop.h"

#include <array>

namespace isobit::fabric {

std::string_view name_of(MemoryKind kind) {
  constexpr std::array kNames = {"device pointer",         "CUDA array", "Vulkan buffer", "Vulkan image",
                                 "exported Vulkan memory", "dma-buf",    "GL texture"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string_view name_of(FenceKind kind) {
  constexpr std::array kNames = {"host fence", "CUDA event", "SYCL event", "Vulkan timeline semaphore",
                                 "sync_file",  "GL sync"};
  return kNames.at(static_cast<size_t>(kind));
}

void time_out() { throw TimeoutError("a fence was still pending after {} s", kFencePatience.count()); }

void Queue::wait_for(const std::shared_ptr<const Fence>& fence) {
  if (!fence->wait(kFencePatience)) time_out();
}

void Queue::copy(const Buffer& /*to*/, size_t /*to_offset*/, const Buffer& /*from*/, size_t /*from_offset*/,
                 size_t /*size*/) {
  throw DeviceError("this device does not copy between buffers");
}

std::shared_ptr<const Fence> Queue::mark() {
  struct Done final : Fence {
    bool wait(std::chrono::nanoseconds /*timeout*/) const override { return true; }
    bool waits_on_device() const override { return true; }
  };
  wait();
  return std::make_shared<Done>();
}

}  // namespace isobit::fabric
