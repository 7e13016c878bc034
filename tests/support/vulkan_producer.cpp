#include "support/vulkan_producer.h"

#include <algorithm>
#include <bit>

#include "base/library.h"
#include "fabric/vulkan/timeline.h"
#include "support/gpus.h"

// A function that the library does not use.
#define VK(name) find<PFN_vk##name>("vk" #name)

namespace isobit::test {
namespace {

using namespace fabric::vulkan;

constexpr auto kOpaqueMemory = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr auto kOpaqueSemaphore = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr VkPipelineStageFlags kAll = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
constexpr VkAccessFlags kAnyAccess = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;

// Of another instance than the library's.
const Api& vk() {
  static const Api api(create_instance());
  return api;
}

template <class Function>
Function find(const char* name) {
  PFN_vkGetInstanceProcAddr look_up = nullptr;
  Library("libvulkan.so.1").bind(look_up, "vkGetInstanceProcAddr");
  return reinterpret_cast<Function>(look_up(vk().instance, name));
}

std::vector<VkPhysicalDevice> usable_devices() try {
  std::vector<VkPhysicalDevice> devices(64);
  uint32_t count = devices.size();
  require(vk().EnumeratePhysicalDevices(vk().instance, &count, devices.data()), "list devices");
  devices.resize(count);
  std::erase_if(devices, [](VkPhysicalDevice device) {
    VkPhysicalDeviceProperties properties{};
    vk().GetPhysicalDeviceProperties(device, &properties);
    return properties.apiVersion < VK_API_VERSION_1_2;
  });
  return devices;
} catch (const DeviceError&) {
  if (has_nvidia_gpu()) throw;
  return {};
}

uint32_t compute_family(VkPhysicalDevice physical) {
  std::vector<VkQueueFamilyProperties> families(16);
  uint32_t count = families.size();
  vk().GetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  const auto computes = [](const auto& family) { return (family.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0; };
  return std::ranges::find_if(families, computes) - families.begin();
}

}  // namespace

fabric::ExternalFence VulkanProducer::Timeline::direct(uint64_t value) const {
  return {fabric::FenceKind::kVulkanTimeline, std::bit_cast<uint64_t>(VkSemaphore{semaphore}), -1, value};
}

fabric::ExternalFence VulkanProducer::Timeline::exported(uint64_t value) const {
  return {fabric::FenceKind::kVulkanTimeline, 0, fd ? fd->get() : -1, value};
}

std::vector<std::shared_ptr<VulkanProducer>> VulkanProducer::on_each_device(bool bare) {
  std::vector<std::shared_ptr<VulkanProducer>> producers;
  for (VkPhysicalDevice physical : usable_devices())
    producers.push_back(std::make_shared<VulkanProducer>(physical, bare));
  return producers;
}

std::shared_ptr<VulkanProducer> VulkanProducer::on(const std::string& uuid) {
  for (VkPhysicalDevice physical : usable_devices()) {
    if (describe(Properties(vk(), physical), {}).uuid == uuid)
      return std::make_shared<VulkanProducer>(physical, false);
  }
  return nullptr;
}

VulkanProducer::VulkanProducer(VkPhysicalDevice physical, bool bare)
    : enabled_(bare ? std::vector<std::string>{} : extensions_of(vk(), physical)) {
  if (!bare) {
    Abilities offered(extensions_of(vk(), physical));
    vk().GetPhysicalDeviceFeatures2(physical, &offered.core);
    enabled_.ask_for(features_of(offered, Properties(vk(), physical)), offered.sizes.computeFullSubgroups);
    enabled_.v11.samplerYcbcrConversion = offered.v11.samplerYcbcrConversion;
    enabled_.v12.timelineSemaphore = VK_TRUE;
  }
  const float priority = 0;
  const uint32_t family = compute_family(physical);
  const VkDeviceQueueCreateInfo one{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
  const VkDeviceCreateInfo description{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &enabled_.core,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &one,
      .enabledExtensionCount = static_cast<uint32_t>(enabled_.extensions.size()),
      .ppEnabledExtensionNames = enabled_.extensions.data()};
  VkDevice device = VK_NULL_HANDLE;
  require(vk().CreateDevice(physical, &description, nullptr, &device), "open the producer's device");
  device_ = {device, [](VkDevice opened) { vk().DestroyDevice(opened, nullptr); }};
  VkQueue queue = VK_NULL_HANDLE;
  vk().GetDeviceQueue(device, family, 0, &queue);
  lent_ = {.context = device,
           .queue = queue,
           .instance = vk().instance,
           .physical_device = physical,
           .queue_family = family,
           .enabled_features = &enabled_.core,
           .enabled_extensions = {enabled_.extensions.begin(), enabled_.extensions.end()}};
  gpu_ = std::make_shared<Context>(lent_);
  heaps_ = std::make_unique<Heaps>(gpu_);
  pool_ = gpu_->make(vk().CreateCommandPool, vk().DestroyCommandPool,
                     {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family},
                     "make a command pool");
}

VulkanProducer::~VulkanProducer() { VK(DeviceWaitIdle)(gpu_->device); }

bool VulkanProducer::has_format(VkFormat format) const {
  VkFormatProperties has{};
  VK(GetPhysicalDeviceFormatProperties)(static_cast<VkPhysicalDevice>(lent_.physical_device), format, &has);
  constexpr VkFormatFeatureFlags kCopies =
      VK_FORMAT_FEATURE_TRANSFER_SRC_BIT | VK_FORMAT_FEATURE_TRANSFER_DST_BIT;
  return (has.optimalTilingFeatures & kCopies) == kCopies;
}

void VulkanProducer::allocate(Memory& memory, const VkMemoryRequirements& needs, Sharing sharing) {
  const bool is_dedicated = sharing == Sharing::kExportedDedicated;
  const VkMemoryDedicatedAllocateInfo dedicated{VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, nullptr,
                                                memory.image, memory.buffer};
  const VkExportMemoryAllocateInfo exported{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                            is_dedicated ? &dedicated : nullptr, kOpaqueMemory};
  const uint32_t type =
      memory_type(*gpu_, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, needs.memoryTypeBits).value_or(0);
  memory.memory = gpu_->make(vk().AllocateMemory, vk().FreeMemory,
                             {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                              sharing != Sharing::kNone ? &exported : nullptr, needs.size, type},
                             "allocate memory");
  if (sharing == Sharing::kNone) return;
  const VkMemoryGetFdInfoKHR which{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, memory.memory,
                                   kOpaqueMemory};
  int fd = -1;
  require(VK(GetMemoryFdKHR)(gpu_->device, &which, &fd), "export memory");
  memory.fd = std::make_shared<FileDescriptor>(fd);
  memory.exported = {.kind = fabric::MemoryKind::kOpaqueFd,
                     .fd = fd,
                     .size = needs.size,
                     .optimal_tiling = memory.image != VK_NULL_HANDLE,
                     .dedicated = is_dedicated};
}

VulkanProducer::Memory VulkanProducer::make_buffer(size_t size, Sharing sharing) {
  const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                  nullptr, kOpaqueMemory};
  Memory made;
  made.buffer = gpu_->make(vk().CreateBuffer, vk().DestroyBuffer,
                           {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                            .pNext = sharing != Sharing::kNone ? &external : nullptr,
                            .size = size,
                            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                     VK_BUFFER_USAGE_TRANSFER_DST_BIT},
                           "make a buffer");
  VkMemoryRequirements needs{};
  vk().GetBufferMemoryRequirements(gpu_->device, made.buffer, &needs);
  allocate(made, needs, sharing);
  require(vk().BindBufferMemory(gpu_->device, made.buffer, made.memory, 0), "bind memory");
  made.direct = {.kind = fabric::MemoryKind::kVulkanBuffer,
                 .handle = std::bit_cast<uint64_t>(VkBuffer{made.buffer}),
                 .size = size};
  return made;
}

VulkanProducer::Memory VulkanProducer::make_image(VkFormat format, uint32_t width, uint32_t height,
                                                  Sharing sharing, VkImageLayout layout) {
  const VkExternalMemoryImageCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, nullptr,
                                                 kOpaqueMemory};
  Memory made;
  made.image = gpu_->make(VK(CreateImage), VK(DestroyImage),
                          {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                           .pNext = sharing != Sharing::kNone ? &external : nullptr,
                           .imageType = VK_IMAGE_TYPE_2D,
                           .format = format,
                           .extent = {width, height, 1},
                           .mipLevels = 1,
                           .arrayLayers = 1,
                           .samples = VK_SAMPLE_COUNT_1_BIT,
                           .tiling = VK_IMAGE_TILING_OPTIMAL,
                           .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                    VK_IMAGE_USAGE_TRANSFER_DST_BIT},
                          "make an image");
  VkMemoryRequirements needs{};
  vk().GetImageMemoryRequirements(gpu_->device, made.image, &needs);
  allocate(made, needs, sharing);
  require(VK(BindImageMemory)(gpu_->device, made.image, made.memory, 0), "bind memory");
  made.direct = {.kind = fabric::MemoryKind::kVulkanImage,
                 .handle = std::bit_cast<uint64_t>(VkImage{made.image}),
                 .image_layout = layout};
  run([&](VkCommandBuffer commands) {
    change_layout(commands, made.image, VK_IMAGE_LAYOUT_UNDEFINED, layout);
  });
  return made;
}

VulkanProducer::Timeline VulkanProducer::make_timeline() {
  const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, nullptr,
                                             kOpaqueSemaphore};
  const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       exports_semaphores() ? &exported : nullptr,
                                       VK_SEMAPHORE_TYPE_TIMELINE};
  Timeline made{gpu_->make(vk().CreateSemaphore, vk().DestroySemaphore,
                           {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type}, "make a semaphore")};
  if (!exports_semaphores()) return made;
  const VkSemaphoreGetFdInfoKHR which{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, made.semaphore,
                                      kOpaqueSemaphore};
  int fd = -1;
  require(VK(GetSemaphoreFdKHR)(gpu_->device, &which, &fd), "export a semaphore");
  made.fd = std::make_shared<FileDescriptor>(fd);
  return made;
}

const Region& VulkanProducer::stage(std::span<const std::byte> bytes) {
  const Region& region = staged_.emplace_back(heaps_->allocate(Heaps::Use::kHost, bytes.size()));
  std::ranges::copy(bytes, region.mapped());
  return region;
}

void VulkanProducer::barrier(VkCommandBuffer commands) const {
  const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                            kAnyAccess};
  gpu_->vk.CmdPipelineBarrier(commands, kAll, kAll, 0, 1, &all, 0, nullptr, 0, nullptr);
}

void VulkanProducer::change_layout(VkCommandBuffer commands, VkImage image, VkImageLayout from,
                                   VkImageLayout to) const {
  const VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                    .dstAccessMask = kAnyAccess,
                                    .oldLayout = from,
                                    .newLayout = to,
                                    .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .image = image,
                                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  gpu_->vk.CmdPipelineBarrier(commands, kAll, kAll, 0, 0, nullptr, 0, nullptr, 1, &change);
}

template <class Record>
void VulkanProducer::run(const Record& record) {
  const VkCommandBufferAllocateInfo one{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  require(vk().AllocateCommandBuffers(gpu_->device, &one, &commands), "make a command buffer");
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  require(vk().BeginCommandBuffer(commands, &begin), "record commands");
  barrier(commands);
  record(commands);
  barrier(commands);
  require(vk().EndCommandBuffer(commands), "record commands");
  gpu_->submit(
      0, {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands},
      VK_NULL_HANDLE);
}

void VulkanProducer::write(const fabric::ExternalPlane& buffer, size_t offset,
                           std::span<const std::byte> bytes) {
  const Region& from = stage(bytes);
  const VkBufferCopy copy{from.offset, offset, bytes.size()};
  run([&](VkCommandBuffer commands) {
    vk().CmdCopyBuffer(commands, from.block->buffer, std::bit_cast<VkBuffer>(buffer.handle), 1, &copy);
  });
}

void VulkanProducer::write_image(const Memory& image, std::span<const std::byte> bytes, uint32_t width,
                                 uint32_t height, int image_plane) {
  const Region& from = stage(bytes);
  const VkImageAspectFlags aspect =
      image_plane < 0 ? int{VK_IMAGE_ASPECT_COLOR_BIT} : VK_IMAGE_ASPECT_PLANE_0_BIT << image_plane;
  const VkBufferImageCopy copy{
      .bufferOffset = from.offset, .imageSubresource = {aspect, 0, 0, 1}, .imageExtent = {width, height, 1}};
  const auto layout = static_cast<VkImageLayout>(image.direct.image_layout);
  constexpr VkImageLayout kWritten = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
  run([&](VkCommandBuffer commands) {
    change_layout(commands, image.image, layout, kWritten);
    VK(CmdCopyBufferToImage)(commands, from.block->buffer, image.image, kWritten, 1, &copy);
    change_layout(commands, image.image, kWritten, layout);
  });
}

// Lavapipe fills some hundreds of megabytes a second, and a large GPU some terabytes.
void VulkanProducer::add_load() {
  const bool slow = info().is_software;
  if (!ballast_.block) ballast_ = heaps_->allocate(Heaps::Use::kDevice, slow ? 4 << 20 : 256 << 20);
  run([&](VkCommandBuffer commands) {
    for (int i = 0; i < (slow ? 4 : 300); ++i) {
      vk().CmdFillBuffer(commands, ballast_.block->buffer, ballast_.offset, ballast_.size, i);
      barrier(commands);
    }
  });
}

void VulkanProducer::submit_timeline(const Timeline& timeline, uint64_t value, bool waits) {
  VkSemaphore semaphore = timeline.semaphore;
  const uint32_t wait_count = waits ? 1 : 0;
  const VkTimelineSemaphoreSubmitInfo values{
      VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, wait_count, &value, 1 - wait_count, &value};
  gpu_->submit(0,
               {VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, wait_count, &semaphore, &kAll, 0, nullptr,
                1 - wait_count, &semaphore},
               VK_NULL_HANDLE);
}

void VulkanProducer::add_signal(const Timeline& timeline, uint64_t value) {
  submit_timeline(timeline, value, false);
}
void VulkanProducer::add_wait(const Timeline& timeline, uint64_t value) {
  submit_timeline(timeline, value, true);
}

void VulkanProducer::finish() {
  require(VK(QueueWaitIdle)(static_cast<VkQueue>(lent_.queue)), "finish the producer's work");
  require(vk().ResetCommandPool(gpu_->device, pool_, 0), "reset a command pool");
  staged_.clear();
}

void VulkanProducer::signal(const Timeline& timeline, uint64_t value) const {
  fabric::vulkan::Timeline(gpu_, timeline.direct(value)).signal();
}

bool VulkanProducer::reached(const Timeline& timeline, uint64_t value,
                             std::chrono::nanoseconds timeout) const {
  return fabric::vulkan::Timeline(gpu_, timeline.direct(value)).wait(timeout);
}

}  // namespace isobit::test
