// An open Vulkan device: what it offers, and its queues. Everything made on it keeps it alive.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "fabric/interop.h"
#include "fabric/vulkan/api.h"
#include "wave/features.h"

namespace isobit::fabric::vulkan {

struct Abilities;
struct Properties;
class Ticket;

class Context : public std::enable_shared_from_this<Context> {
 public:
  // Both constructors leave info.id to the caller.
  explicit Context(VkPhysicalDevice physical);
  explicit Context(const ExternalContext& lent);
  Context(const Context&) = delete;
  ~Context();

  template <class Info, class Handle>
  Owned<Handle> make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                     void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                     const std::type_identity_t<Info>& description, const char* action) const {
    Handle handle = VK_NULL_HANDLE;
    require(create(device, &description, nullptr, &handle), action);
    return own(handle, destroy);
  }
  template <class Handle>
  Owned<Handle> own(Handle handle, void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) const {
    return {handle,
            std::shared_ptr<const void>(nullptr, [self = shared_from_this(), handle, destroy](const void*) {
              if (!self->hung_) destroy(self->device, handle, nullptr);
            })};
  }

  // Queue 0 computes. The copy engine, if there is one, is queue 1, and further queues that compute follow.
  static constexpr size_t kCopyQueue = 1;
  uint32_t family_of(size_t queue) const { return queue_families[queue == kCopyQueue ? 1 : 0]; }
  // Gives each queue in turn, so that one batch runs while another waits at a barrier.
  size_t take_compute_queue() const;
  void submit(size_t queue, const VkSubmitInfo& work, VkFence fence) const;

  // An unsignalled fence, which comes back for reuse when the last copy goes. Making one costs system calls.
  Owned<VkFence> take_fence() const;

  // A function of an extension that is enabled.
  template <class Function>
  Function find(const char* name) const {
    const PFN_vkVoidFunction function = vk.GetDeviceProcAddr(device, name);
    if (function == nullptr) throw DeviceError("the Vulkan device has no {}", name);
    return reinterpret_cast<Function>(function);
  }

  // How long submitted work may take.
  std::chrono::seconds patience() const;
  // Throws DeviceError, as require_alive() does from then on. Nothing more is destroyed, since the device
  // may still be using it.
  void give_up() const;
  void require_alive() const;

  const Api vk;
  VkDevice device = VK_NULL_HANDLE;
  DeviceInfo info;
  wave::Features features;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  VkDeviceSize largest_allocation = 0;
  // The family of the queues that compute comes first. That of a copy engine follows, if the device has one
  // and memory of its own.
  std::vector<uint32_t> queue_families;
  bool shares_memory = false;  // With the host.
  // Whether pipelines must ask for features.wave_width, since the driver would choose among several.
  bool pins_wave_width = false;
  // Whether the device and its queue are a caller's.
  bool is_lent = false;
  // What is enabled for imports.
  struct {
    bool timelines = false;
    bool semaphore_fds = false;
    bool memory_fds = false;
    bool dma_bufs = false;
    bool foreign_queues = false;
  } takes;
  // The work that Ticket holds back, oldest first.
  mutable std::mutex held_mutex;
  mutable std::vector<std::weak_ptr<const Ticket>> held;

 private:
  struct SharedQueue {
    VkQueue handle = VK_NULL_HANDLE;
    mutable std::mutex mutex;
  };

  void adopt(VkPhysicalDevice physical, const Properties& has, const Abilities& usable);

  // An engine has this many channels.
  static constexpr uint32_t kMostComputeQueues = 3;
  static size_t compute_queue(size_t index) { return index < kCopyQueue ? index : index + 1; }

  std::array<SharedQueue, kMostComputeQueues + 1> queues_;
  uint32_t compute_queues_ = 1;
  mutable std::atomic<size_t> queues_taken_ = 0;
  mutable std::mutex fences_mutex_;
  mutable std::vector<VkFence> spare_fences_;
  std::function<void(bool)> lock_lent_queue_;
  mutable std::atomic<bool> hung_ = false;
};
using SharedContext = std::shared_ptr<const Context>;

}  // namespace isobit::fabric::vulkan
