// The passage of one command buffer through a VkQueue.
//
// Other lanes, and perhaps the caller, may share that queue, and a wait in it stops all that comes later:
// even the work that would end the wait. So work is held back until its fences are done, without blocking
// anyone, and goes at the next import, flush or wait. It still names its semaphores, which orders the memory.
#pragma once

#include <exception>
#include <memory>
#include <mutex>
#include <vector>

#include "fabric/vulkan/context.h"

namespace isobit::fabric::vulkan {

using Fences = std::vector<std::shared_ptr<const Fence>>;

struct Order {
  // The fences may be of any kind. A ticket of the same VkQueue need only be submitted, so the commands begin
  // with a barrier.
  Fences after;
  // Binary semaphores, or null. Whatever signals the first has been submitted.
  VkSemaphore awaits = VK_NULL_HANDLE;
  VkSemaphore signals = VK_NULL_HANDLE;
};

class Ticket final : public Fence {
 public:
  Ticket(SharedContext context, size_t queue, VkCommandBuffer commands, Order order);
  // Submits the work, or holds it back. The holder must complete or withdraw it.
  static std::shared_ptr<Ticket> issue(SharedContext context, size_t queue, VkCommandBuffer commands,
                                       Order order);
  static void submit_ready(const Context& gpu);

  // Throws what kept the work from being submitted.
  bool wait(std::chrono::nanoseconds timeout) const override;
  bool waits_on_device() const override { return true; }

  // Throws TimeoutError if a fence stays pending, and DeviceError if the device hangs.
  void complete();
  // Whether the work was still held back. It then never runs.
  bool withdraw();

 private:
  // Submits the work if it can go. Otherwise returns a fence that holds it back.
  std::shared_ptr<const Fence> advance() const;
  bool holds_back(const Fence& fence) const;
  void submit() const;
  bool wait_until_submitted(std::chrono::nanoseconds timeout) const;
  bool wait_until_run(std::chrono::nanoseconds timeout) const;

  SharedContext context_;
  size_t queue_;
  VkCommandBuffer commands_;
  Owned<VkFence> fence_;
  mutable std::mutex mutex_;
  mutable Order order_;
  mutable bool held_ = true;
  mutable std::exception_ptr failure_;
};

}  // namespace isobit::fabric::vulkan
