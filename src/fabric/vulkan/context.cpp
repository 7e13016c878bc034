#include "fabric/vulkan/context.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/error.h"
#include "fabric/vulkan/abilities.h"

namespace isobit::fabric::vulkan {
namespace {

// The entries after the device's own families have no flags.
std::array<VkQueueFamilyProperties, 16> families_of(const Api& vk, VkPhysicalDevice physical) {
  std::array<VkQueueFamilyProperties, 16> families{};
  uint32_t count = families.size();
  vk.GetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  return families;
}

std::vector<uint32_t> choose_queue_families(VkPhysicalDevice physical, bool wants_copy_engine) {
  const auto families = families_of(Api::get(), physical);
  std::vector<uint32_t> chosen;
  const auto choose = [&](VkQueueFlags with, VkQueueFlags without) {
    const auto* found =
        std::ranges::find(families, with, [&](const auto& one) { return one.queueFlags & (with | without); });
    if (found != families.end()) chosen.push_back(found - families.data());
    return found != families.end();
  };
  // The display does not wait behind a family that only computes.
  if (!choose(VK_QUEUE_COMPUTE_BIT, VK_QUEUE_GRAPHICS_BIT) && !choose(VK_QUEUE_COMPUTE_BIT, 0))
    throw DeviceError("it has no compute queue");
  if (wants_copy_engine) choose(VK_QUEUE_TRANSFER_BIT, VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT);
  return chosen;
}

const ExternalContext& checked(const ExternalContext& lent) {
  for (const auto& [handle, name] :
       {std::pair(lent.instance, "instance"), std::pair(lent.physical_device, "physical_device"),
        std::pair(lent.context, "context"), std::pair(lent.queue, "queue")}) {
    if (handle == nullptr) throw InputError("{} is null, and Vulkan needs it", name);
  }
  return lent;
}

}  // namespace

void Context::adopt(VkPhysicalDevice physical, const Properties& has, const Abilities& usable) {
  properties = has.core.properties;
  vk.GetPhysicalDeviceMemoryProperties(physical, &memory);
  info = describe(has, memory);
  features = features_of(usable, has);
  largest_allocation = has.v11.maxMemoryAllocationSize;
  pins_wave_width = features.wave_operations && has.wave_width_varies();
  shares_memory = info.is_software || properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  takes.timelines = usable.v12.timelineSemaphore;
  takes.semaphore_fds = takes.timelines && usable.has(VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME);
  takes.memory_fds = usable.has(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
  takes.dma_bufs = takes.memory_fds && usable.has(VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME);
  takes.foreign_queues = usable.has(VK_EXT_QUEUE_FAMILY_FOREIGN_EXTENSION_NAME);
}

Context::Context(VkPhysicalDevice physical) : vk(Api::get()) {
  const Properties has(vk, physical);
  const std::vector<std::string> extensions = extensions_of(vk, physical);
  Abilities offered(extensions);
  vk.GetPhysicalDeviceFeatures2(physical, &offered.core);
  adopt(physical, has, offered);
  queue_families = choose_queue_families(physical, !shares_memory);

  // Only what programs will use is enabled, so the validation layers see any use of more.
  Abilities wanted(extensions);
  wanted.ask_for(features, pins_wave_width);
  wanted.v12.timelineSemaphore = takes.semaphore_fds;
  compute_queues_ = std::min(families_of(vk, physical)[queue_families[0]].queueCount, kMostComputeQueues);
  const std::array<float, kMostComputeQueues> priorities{};
  std::vector<VkDeviceQueueCreateInfo> queues(queue_families.size());
  for (size_t i = 0; i < queues.size(); ++i)
    queues[i] = {
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, queue_families[i], 1, priorities.data()};
  queues[0].queueCount = compute_queues_;
  const VkDeviceCreateInfo description{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &wanted.core,
      .queueCreateInfoCount = static_cast<uint32_t>(queues.size()),
      .pQueueCreateInfos = queues.data(),
      .enabledExtensionCount = static_cast<uint32_t>(wanted.extensions.size()),
      .ppEnabledExtensionNames = wanted.extensions.data()};
  require(vk.CreateDevice(physical, &description, nullptr, &device), "open the device");
  for (uint32_t i = 0; i < compute_queues_; ++i)
    vk.GetDeviceQueue(device, queue_families[0], i, &queues_[compute_queue(i)].handle);
  if (queues.size() > 1) vk.GetDeviceQueue(device, queue_families[1], 0, &queues_[kCopyQueue].handle);
}

Context::Context(const ExternalContext& lent)
    : vk(static_cast<VkInstance>(checked(lent).instance)),
      device(static_cast<VkDevice>(lent.context)),
      queue_families{lent.queue_family},
      is_lent(true),
      lock_lent_queue_(lent.lock_queue) {
  auto* physical = static_cast<VkPhysicalDevice>(lent.physical_device);
  const auto families = families_of(vk, physical);
  if (lent.queue_family >= families.size() ||
      (families[lent.queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT) == 0)
    throw InputError("queue_family {} cannot compute", lent.queue_family);
  Abilities enabled(lent.enabled_extensions);
  enabled.read(lent.enabled_features);
  adopt(physical, Properties(vk, physical), enabled);
  queues_[0].handle = static_cast<VkQueue>(lent.queue);
}

Context::~Context() {
  if (hung_) return;
  for (VkFence fence : spare_fences_) vk.DestroyFence(device, fence, nullptr);
  if (!is_lent) vk.DestroyDevice(device, nullptr);
}

Owned<VkFence> Context::take_fence() const {
  require_alive();
  const std::lock_guard lock(fences_mutex_);
  if (spare_fences_.empty()) {
    const VkFenceCreateInfo description{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence made = VK_NULL_HANDLE;
    require(vk.CreateFence(device, &description, nullptr, &made), "make a fence");
    spare_fences_.push_back(made);
  }
  VkFence fence = spare_fences_.back();
  require(vk.ResetFences(device, 1, &fence), "reset a fence");
  spare_fences_.pop_back();
  return {fence, std::shared_ptr<const void>(nullptr, [self = shared_from_this(), fence](const void*) {
            const std::lock_guard returning(self->fences_mutex_);
            self->spare_fences_.push_back(fence);
          })};
}

size_t Context::take_compute_queue() const { return compute_queue(queues_taken_++ % compute_queues_); }

void Context::submit(size_t queue, const VkSubmitInfo& work, VkFence fence) const {
  require_alive();
  const std::lock_guard lock(queues_[queue].mutex);
  if (lock_lent_queue_) lock_lent_queue_(true);
  const VkResult result = vk.QueueSubmit(queues_[queue].handle, 1, &work, fence);
  if (lock_lent_queue_) lock_lent_queue_(false);
  require(result, "submit work");
}

std::chrono::seconds Context::patience() const { return std::chrono::minutes(info.is_software ? 60 : 1); }

void Context::require_alive() const {
  if (hung_) throw DeviceError("cannot finish work: the device did not answer in {} s", patience().count());
}

void Context::give_up() const {
  hung_ = true;
  require_alive();
}

}  // namespace isobit::fabric::vulkan
