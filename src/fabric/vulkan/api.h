// The part of Vulkan that the fabric uses, loaded at run time.
#pragma once

#include <memory>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

// Vulkan's structures are filled by name, and the members left out are meant to be zero.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

namespace isobit::fabric::vulkan {

// clang-format off
#define ISOBIT_VULKAN_FUNCTIONS(X)                                                                          \
  X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties) X(GetPhysicalDeviceProperties)          \
  X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceMemoryProperties)        \
  X(GetPhysicalDeviceQueueFamilyProperties) X(CreateDevice) X(DestroyDevice) X(GetDeviceQueue)              \
  X(AllocateMemory) X(FreeMemory) X(MapMemory) X(CreateBuffer) X(DestroyBuffer) X(BindBufferMemory)         \
  X(GetBufferMemoryRequirements) X(CreateShaderModule) X(DestroyShaderModule) X(CreateDescriptorSetLayout)  \
  X(DestroyDescriptorSetLayout) X(CreatePipelineLayout) X(DestroyPipelineLayout) X(CreatePipelineCache)     \
  X(DestroyPipelineCache) X(GetPipelineCacheData) X(CreateComputePipelines) X(DestroyPipeline)              \
  X(CreateDescriptorPool) X(DestroyDescriptorPool) X(ResetDescriptorPool) X(ResetFences)                    \
  X(AllocateDescriptorSets) X(UpdateDescriptorSets) X(CreateCommandPool) X(DestroyCommandPool)              \
  X(ResetCommandPool) X(AllocateCommandBuffers) X(BeginCommandBuffer) X(EndCommandBuffer)                   \
  X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdPushConstants) X(CmdDispatch) X(CmdCopyBuffer)           \
  X(CmdFillBuffer) X(CmdPipelineBarrier) X(QueueSubmit) X(CreateFence) X(DestroyFence) X(WaitForFences)     \
  X(CreateSemaphore) X(DestroySemaphore) X(WaitSemaphores) X(SignalSemaphore) X(GetSemaphoreCounterValue)   \
  X(GetImageMemoryRequirements) X(CmdCopyImageToBuffer) X(GetDeviceProcAddr) X(GetBufferDeviceAddress)
// clang-format on

// Like the loader, the instance is never released. Throws DeviceError if there is no loader or no driver.
VkInstance create_instance();

// The loader's functions for an instance.
struct Api {
  explicit Api(VkInstance of);
  // Returns the functions of the library's own instance.
  static const Api& get();

  VkInstance instance;
#define ISOBIT_VULKAN_MEMBER(name) PFN_vk##name name = nullptr;
  ISOBIT_VULKAN_FUNCTIONS(ISOBIT_VULKAN_MEMBER)
#undef ISOBIT_VULKAN_MEMBER
};

// Throws DeviceError, as "cannot ACTION: cause", if the result is an error.
void require(VkResult result, const char* action);

// An object of a device, which it keeps alive.
template <class Handle>
class Owned {
 public:
  Owned() = default;
  Owned(Handle handle, std::shared_ptr<const void> release) : handle_(handle), release_(std::move(release)) {}
  operator Handle() const { return handle_; }

 private:
  Handle handle_ = VK_NULL_HANDLE;
  std::shared_ptr<const void> release_;
};

}  // namespace isobit::fabric::vulkan
