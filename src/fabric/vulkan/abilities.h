// What a Vulkan device offers, what is enabled on it, and what follows for programs.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fabric/device.h"
#include "fabric/vulkan/api.h"
#include "wave/features.h"

namespace isobit::fabric::vulkan {

std::vector<std::string> extensions_of(const Api& vk, VkPhysicalDevice physical);

// The extensions and features that the fabric can use. `core` heads a chain of those that are available.
struct Abilities {
  // Every feature starts off.
  explicit Abilities(const std::vector<std::string>& available);
  Abilities(const Abilities&) = delete;

  bool has(std::string_view extension) const;
  void ask_for(const wave::Features& wanted, bool pins_wave_width);
  // Takes the features of a caller's chain, in whichever structures it states them.
  void read(const void* features);

  std::vector<const char*> extensions;
  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceShaderIntegerDotProductFeaturesKHR dots{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES_KHR};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR layout{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR};
  VkPhysicalDeviceSubgroupSizeControlFeaturesEXT sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES_EXT};
};

struct Properties {
  Properties(const Api& vk, VkPhysicalDevice physical);
  Properties(const Properties&) = delete;

  bool wave_width_varies() const { return sizes.minSubgroupSize != sizes.maxSubgroupSize; }

  VkPhysicalDeviceProperties2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlPropertiesEXT sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT};
  std::optional<VkPhysicalDevicePCIBusInfoPropertiesEXT> bus;
};

wave::Features features_of(const Abilities& offered, const Properties& has);
DeviceInfo describe(const Properties& has, const VkPhysicalDeviceMemoryProperties& memory);

}  // namespace isobit::fabric::vulkan
