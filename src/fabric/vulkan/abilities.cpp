#include "fabric/vulkan/abilities.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "fabric/switches.h"

namespace isobit::fabric::vulkan {
namespace {

// Puts a structure second in a chain.
template <class Head, class Link>
void chain(Head& head, Link& link) {
  link.pNext = head.pNext;
  head.pNext = &link;
}

template <class Link>
const Link* find_link(const void* head, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(head);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<const Link*>(link);
}

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

// The width at which the device has sums and shuffles, or 0. Workgroups that use them are multiples of 32.
uint32_t native_wave_width(const Abilities& offered, const Properties& has) {
  constexpr VkSubgroupFeatureFlags kNeeded =
      VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  if ((has.v11.subgroupSupportedOperations & kNeeded) != kNeeded) return 0;
  if (!has.wave_width_varies()) return has.v11.subgroupSize;
  const bool can_pin = offered.sizes.subgroupSizeControl && offered.sizes.computeFullSubgroups &&
                       (has.sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  return can_pin ? std::clamp(32U, has.sizes.minSubgroupSize, has.sizes.maxSubgroupSize) : 0;
}

}  // namespace

std::vector<std::string> extensions_of(const Api& vk, VkPhysicalDevice physical) {
  uint32_t count = 0;
  require(vk.EnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr), "list extensions");
  std::vector<VkExtensionProperties> all(count);
  require(vk.EnumerateDeviceExtensionProperties(physical, nullptr, &count, all.data()), "list extensions");
  std::vector<std::string> names(count);
  for (uint32_t i = 0; i < count; ++i) names[i] = all[i].extensionName;
  return names;
}

Abilities::Abilities(const std::vector<std::string>& available) {
  const auto add = [&](const char* name, auto&... link) {
    if (!lists(available, name)) return;
    extensions.push_back(name);
    (chain(core, link), ...);
  };
  chain(core, v11);
  chain(core, v12);
  add(VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME, dots);
  add(VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME, layout);
  add(VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME, sizes);
  add(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
  add(VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME);
  add(VK_EXT_EXTERNAL_MEMORY_DMA_BUF_EXTENSION_NAME);
  add(VK_EXT_QUEUE_FAMILY_FOREIGN_EXTENSION_NAME);
}

bool Abilities::has(std::string_view extension) const {
  return std::ranges::find(extensions, extension) != extensions.end();
}

void Abilities::ask_for(const wave::Features& wanted, bool pins_wave_width) {
  core.features.shaderInt64 = wanted.wide_integers;
  v12.shaderBufferInt64Atomics = wanted.wide_atomics;
  v12.bufferDeviceAddress = wanted.buffer_addresses;
  dots.shaderIntegerDotProduct = wanted.dot_products;
  v11.storageBuffer16BitAccess = v12.storageBuffer8BitAccess = wanted.narrow_buffer_access;
  layout.workgroupMemoryExplicitLayout = layout.workgroupMemoryExplicitLayout8BitAccess =
      layout.workgroupMemoryExplicitLayout16BitAccess = wanted.local_views;
  core.features.shaderInt16 = v12.shaderInt8 = wanted.narrow_buffer_access || wanted.local_views;
  sizes.subgroupSizeControl = sizes.computeFullSubgroups = pins_wave_width;
}

void Abilities::read(const void* features) {
  // clang-format off
#define ISOBIT_READ(to, member, Name, NAME)                                                                 \
  if (const auto* from = find_link<VkPhysicalDevice##Name>(features, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##NAME)) \
    (to).member = from->member
  ISOBIT_READ(core, features, Features2, FEATURES_2);
  ISOBIT_READ(v11, storageBuffer16BitAccess, Vulkan11Features, VULKAN_1_1_FEATURES);
  ISOBIT_READ(v11, storageBuffer16BitAccess, 16BitStorageFeatures, 16BIT_STORAGE_FEATURES);
  ISOBIT_READ(v12, storageBuffer8BitAccess, Vulkan12Features, VULKAN_1_2_FEATURES);
  ISOBIT_READ(v12, storageBuffer8BitAccess, 8BitStorageFeatures, 8BIT_STORAGE_FEATURES);
  ISOBIT_READ(v12, shaderInt8, Vulkan12Features, VULKAN_1_2_FEATURES);
  ISOBIT_READ(v12, shaderInt8, ShaderFloat16Int8Features, SHADER_FLOAT16_INT8_FEATURES);
  ISOBIT_READ(v12, shaderBufferInt64Atomics, Vulkan12Features, VULKAN_1_2_FEATURES);
  ISOBIT_READ(v12, shaderBufferInt64Atomics, ShaderAtomicInt64Features, SHADER_ATOMIC_INT64_FEATURES);
  ISOBIT_READ(v12, timelineSemaphore, Vulkan12Features, VULKAN_1_2_FEATURES);
  ISOBIT_READ(v12, timelineSemaphore, TimelineSemaphoreFeatures, TIMELINE_SEMAPHORE_FEATURES);
  ISOBIT_READ(dots, shaderIntegerDotProduct, Vulkan13Features, VULKAN_1_3_FEATURES);
  ISOBIT_READ(dots, shaderIntegerDotProduct, ShaderIntegerDotProductFeatures, SHADER_INTEGER_DOT_PRODUCT_FEATURES);
  ISOBIT_READ(sizes, subgroupSizeControl, Vulkan13Features, VULKAN_1_3_FEATURES);
  ISOBIT_READ(sizes, subgroupSizeControl, SubgroupSizeControlFeatures, SUBGROUP_SIZE_CONTROL_FEATURES);
  ISOBIT_READ(sizes, computeFullSubgroups, Vulkan13Features, VULKAN_1_3_FEATURES);
  ISOBIT_READ(sizes, computeFullSubgroups, SubgroupSizeControlFeatures, SUBGROUP_SIZE_CONTROL_FEATURES);
#undef ISOBIT_READ
  // clang-format on
  if (const auto* from = find_link<decltype(layout)>(features, layout.sType)) {
    layout.workgroupMemoryExplicitLayout = from->workgroupMemoryExplicitLayout;
    layout.workgroupMemoryExplicitLayout8BitAccess = from->workgroupMemoryExplicitLayout8BitAccess;
    layout.workgroupMemoryExplicitLayout16BitAccess = from->workgroupMemoryExplicitLayout16BitAccess;
  }
}

Properties::Properties(const Api& vk, VkPhysicalDevice physical) {
  vk.GetPhysicalDeviceProperties(physical, &core.properties);
  if (core.properties.apiVersion < VK_API_VERSION_1_2) {
    throw DeviceError("{} has Vulkan 1.{}, and 1.2 is needed", core.properties.deviceName,
                      VK_API_VERSION_MINOR(core.properties.apiVersion));
  }
  const std::vector<std::string> extensions = extensions_of(vk, physical);
  chain(core, v11);
  chain(core, v12);
  if (lists(extensions, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME)) chain(core, sizes);
  if (lists(extensions, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME)) {
    bus = VkPhysicalDevicePCIBusInfoPropertiesEXT{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
    chain(core, *bus);
  }
  vk.GetPhysicalDeviceProperties2(physical, &core);
}

wave::Features features_of(const Abilities& offered, const Properties& has) {
  wave::Features features;
  features.float_controls =
      has.v12.shaderRoundingModeRTEFloat32 && has.v12.shaderSignedZeroInfNanPreserveFloat32;
  if (floor_is_forced()) return features;
  const bool narrow_integers = offered.core.features.shaderInt16 && offered.v12.shaderInt8;
  features.wide_integers = offered.core.features.shaderInt64;
  features.wide_atomics = features.wide_integers && offered.v12.shaderBufferInt64Atomics;
  features.buffer_addresses = features.wide_integers && offered.v12.bufferDeviceAddress;
  features.dot_products = offered.dots.shaderIntegerDotProduct;
  features.narrow_buffer_access =
      narrow_integers && offered.v11.storageBuffer16BitAccess && offered.v12.storageBuffer8BitAccess;
  features.local_views = narrow_integers && offered.layout.workgroupMemoryExplicitLayout &&
                         offered.layout.workgroupMemoryExplicitLayout8BitAccess &&
                         offered.layout.workgroupMemoryExplicitLayout16BitAccess;
  if (const uint32_t width = native_wave_width(offered, has); width != 0) {
    features.wave_operations = true;
    features.wave_width = width;
  }
  features.scalars = has.core.properties.limits.maxPushConstantsSize / 4;
  features.local_bytes = has.core.properties.limits.maxComputeSharedMemorySize;
  return features;
}

DeviceInfo describe(const Properties& has, const VkPhysicalDeviceMemoryProperties& memory) {
  const VkPhysicalDeviceProperties& core = has.core.properties;
  DeviceInfo info{
      .name = core.deviceName,
      .driver = fmt::format("{} {}, Vulkan {}.{}", has.v12.driverName, has.v12.driverInfo,
                            VK_API_VERSION_MAJOR(core.apiVersion), VK_API_VERSION_MINOR(core.apiVersion)),
      .is_software = core.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
      .uuid = {std::begin(has.v11.deviceUUID), std::end(has.v11.deviceUUID)}};
  if (has.bus) {
    info.pci_address = fmt::format("{:04x}:{:02x}:{:02x}.{:x}", has.bus->pciDomain, has.bus->pciBus,
                                   has.bus->pciDevice, has.bus->pciFunction);
  }
  if (floor_is_forced()) {
    info.name += kFloorSuffix;
  } else {
    const VkPhysicalDeviceLimits& most = core.limits;
    info.limits = {
        static_cast<int>(std::min(most.maxComputeWorkGroupInvocations, most.maxComputeWorkGroupSize[0])),
        most.maxComputeSharedMemorySize, most.maxPerStageDescriptorStorageBuffers,
        static_cast<uint32_t>(
            std::min<VkDeviceSize>(most.maxStorageBufferRange, has.v11.maxMemoryAllocationSize)) &
            ~15U};
  }
  for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0)
      info.memory_bytes = std::max<size_t>(info.memory_bytes, heap.size);
  }
  return info;
}

}  // namespace isobit::fabric::vulkan
