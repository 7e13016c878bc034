// A caller's timeline semaphores, as acquire and release fences.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "fabric/vulkan/context.h"

namespace isobit::fabric::vulkan {

// One value of a semaphore.
class Timeline final : public Fence {
 public:
  // Borrows the handle, or else imports the descriptor.
  Timeline(SharedContext context, const ExternalFence& fence);

  bool wait(std::chrono::nanoseconds timeout) const override;
  bool waits_on_device() const override { return true; }
  // Signals from the host, unless the semaphore has got that far already.
  void signal() const;

  bool belongs_to(const Context& gpu) const { return context_.get() == &gpu; }
  VkSemaphore semaphore() const { return semaphore_; }
  uint64_t value() const { return value_; }

 private:
  SharedContext context_;
  Owned<VkSemaphore> semaphore_;
  uint64_t value_;
};

// Frames are released in any order, but a value of a timeline stands for all below it. So each is signalled
// only after the lower ones of its semaphore, which is known by its handle or the number of its descriptor.
class Releases : public std::enable_shared_from_this<Releases> {
 public:
  std::shared_ptr<Signal> add(SharedContext context, const ExternalFence& fence);

 private:
  class Release;
  struct Entry {
    std::shared_ptr<const Timeline> timeline;
    bool due = false;
  };
  using Name = std::pair<uint64_t, int>;
  using ByValue = std::multimap<uint64_t, Entry>;

  // Makes an entry due, or forgets it.
  void settle(const Name& name, ByValue::iterator entry, bool due);

  std::mutex mutex_;
  std::map<Name, ByValue> waiting_;
};

}  // namespace isobit::fabric::vulkan
