#include "fabric/vulkan/timeline.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "fabric/descriptor.h"

namespace isobit::fabric::vulkan {
namespace {

Owned<VkSemaphore> import_semaphore(const Context& gpu, int fd) {
  if (!gpu.takes.semaphore_fds)
    throw UnsupportedError(
        "fd is an exported semaphore, which needs VK_KHR_external_semaphore_fd on the device");
  FileDescriptor copy = duplicate_fd(fd);
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  Owned<VkSemaphore> semaphore =
      gpu.make(gpu.vk.CreateSemaphore, gpu.vk.DestroySemaphore,
               {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type}, "make a semaphore");
  const VkImportSemaphoreFdInfoKHR source{.sType = VK_STRUCTURE_TYPE_IMPORT_SEMAPHORE_FD_INFO_KHR,
                                          .semaphore = semaphore,
                                          .handleType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT,
                                          .fd = copy.get()};
  if (gpu.find<PFN_vkImportSemaphoreFdKHR>("vkImportSemaphoreFdKHR")(gpu.device, &source) != VK_SUCCESS)
    throw InputError("fd {} is not a timeline semaphore that this GPU exported", fd);
  copy.release();
  return semaphore;
}

Owned<VkSemaphore> semaphore_of(const Context& gpu, const ExternalFence& fence) {
  if (!gpu.takes.timelines)
    throw UnsupportedError(
        "kind is a timeline semaphore, which needs the feature timelineSemaphore on the device");
  if (fence.handle == 0 && fence.fd < 0) throw InputError("handle and fd name no semaphore");
  if (fence.handle == 0) return import_semaphore(gpu, fence.fd);
  if (!gpu.is_lent)
    throw UnsupportedError("handle is a VkSemaphore, which needs a device opened around its VkDevice");
  return {std::bit_cast<VkSemaphore>(fence.handle), nullptr};
}

}  // namespace

Timeline::Timeline(SharedContext context, const ExternalFence& fence)
    : context_(std::move(context)), semaphore_(semaphore_of(*context_, fence)), value_(fence.value) {}

bool Timeline::wait(std::chrono::nanoseconds timeout) const {
  VkSemaphore semaphore = semaphore_;
  if (timeout.count() <= 0) {
    uint64_t reached = 0;
    require(context_->vk.GetSemaphoreCounterValue(context_->device, semaphore, &reached), "read a semaphore");
    return reached >= value_;
  }
  const VkSemaphoreWaitInfo one{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &semaphore, &value_};
  const VkResult result = context_->vk.WaitSemaphores(context_->device, &one, timeout.count());
  require(result, "wait for a semaphore");
  return result == VK_SUCCESS;
}

void Timeline::signal() const {
  if (wait({})) return;
  const VkSemaphoreSignalInfo one{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, semaphore_, value_};
  require(context_->vk.SignalSemaphore(context_->device, &one), "signal a semaphore");
}

class Releases::Release final : public Signal {
 public:
  Release(std::shared_ptr<Releases> releases, const ExternalFence& fence,
          std::shared_ptr<const Timeline> timeline)
      : releases_(std::move(releases)),
        fence_(fence),
        name_(fence.handle, fence.handle != 0 ? -1 : fence.fd),
        timeline_(std::move(timeline)) {
    const std::lock_guard lock(releases_->mutex_);
    entry_ = releases_->waiting_[name_].emplace(fence.value, Entry{timeline_});
  }
  Release(const Release&) = delete;

  ~Release() override {
    try {
      if (!settled_) releases_->settle(name_, entry_, false);
    } catch (const DeviceError&) {
      // The producer's wait fails too on a device that is lost.
    }
  }

  bool wait(std::chrono::nanoseconds timeout) const override { return timeline_->wait(timeout); }
  void signal() override {
    if (!settled_.exchange(true)) releases_->settle(name_, entry_, true);
  }
  ExternalFence external() const override { return fence_; }

 private:
  std::shared_ptr<Releases> releases_;
  ExternalFence fence_;
  Name name_;
  std::shared_ptr<const Timeline> timeline_;
  ByValue::iterator entry_;
  std::atomic<bool> settled_ = false;
};

std::shared_ptr<Signal> Releases::add(SharedContext context, const ExternalFence& fence) {
  auto timeline = std::make_shared<const Timeline>(std::move(context), fence);
  if (timeline->wait({}))
    throw InputError("value {} of the release semaphore has been reached already", fence.value);
  return std::make_shared<Release>(shared_from_this(), fence, std::move(timeline));
}

void Releases::settle(const Name& name, ByValue::iterator entry, bool due) {
  const std::lock_guard lock(mutex_);
  ByValue& entries = waiting_.at(name);
  entry->second.due = due;
  if (!due) entries.erase(entry);
  const auto pending = std::ranges::find_if(entries, [](const auto& one) { return !one.second.due; });
  const auto end = pending == entries.end() ? pending : entries.lower_bound(pending->first);
  while (entries.begin() != end) entries.extract(entries.begin()).mapped().timeline->signal();
  if (entries.empty()) waiting_.erase(name);
}

}  // namespace isobit::fabric::vulkan
