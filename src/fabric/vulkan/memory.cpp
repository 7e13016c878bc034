#include "fabric/vulkan/memory.h"

#include <algorithm>

#include "base/error.h"
#include "base/integer.h"

namespace isobit::fabric::vulkan {
namespace {

constexpr size_t kSharedBlockBytes = 16 << 20;

constexpr VkMemoryPropertyFlags kMappable =
    VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
constexpr VkMemoryPropertyFlags kCached = kMappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;

}  // namespace

Region Region::part(size_t start, size_t length) const {
  if (start + length > size) throw DeviceError("a copy passes the end of its buffer");
  return {block, offset + start, length};
}

// Drivers list the plainest and fastest types first.
std::optional<uint32_t> memory_type(const Context& gpu, VkMemoryPropertyFlags flags, uint32_t allowed) {
  for (uint32_t type = 0; type < gpu.memory.memoryTypeCount; ++type) {
    if ((allowed >> type & 1) != 0 && (gpu.memory.memoryTypes[type].propertyFlags & flags) == flags)
      return type;
  }
  return std::nullopt;
}

bool Heaps::host_memory_is_cached() const { return memory_type(*context_, kCached, ~0U).has_value(); }

std::shared_ptr<const Block> Heaps::make_block(Use use, size_t size) {
  const Context& gpu = *context_;
  const bool addressed = gpu.features.buffer_addresses;
  auto block = std::make_shared<Block>();
  block->size = size;
  block->buffer = gpu.make(
      gpu.vk.CreateBuffer, gpu.vk.DestroyBuffer,
      {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
       .size = size,
       .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                (addressed ? VkFlags{VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT} : 0),
       .sharingMode = gpu.queue_families.size() > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
       .queueFamilyIndexCount = static_cast<uint32_t>(gpu.queue_families.size()),
       .pQueueFamilyIndices = gpu.queue_families.data()},
      "make a buffer");
  VkMemoryRequirements needs{};
  gpu.vk.GetBufferMemoryRequirements(gpu.device, block->buffer, &needs);

  const bool shares = gpu.shares_memory;
  const bool on_host = use == Use::kHost;
  std::optional<uint32_t> type = memory_type(gpu,
                                             on_host  ? kCached
                                             : shares ? kLocal | kMappable
                                                      : kLocal,
                                             needs.memoryTypeBits);
  const bool mapped = on_host || (shares && type);
  if (!type) type = memory_type(gpu, on_host ? kMappable : kLocal, needs.memoryTypeBits);
  if (!type) throw DeviceError("it has no memory for buffers");
  const VkMemoryAllocateFlagsInfo with_address{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, nullptr,
                                               VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  block->memory = gpu.make(gpu.vk.AllocateMemory, gpu.vk.FreeMemory,
                           {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                            .pNext = addressed ? &with_address : nullptr,
                            .allocationSize = needs.size,
                            .memoryTypeIndex = *type},
                           "allocate memory");
  require(gpu.vk.BindBufferMemory(gpu.device, block->buffer, block->memory, 0), "bind memory");
  if (addressed) {
    const VkBufferDeviceAddressInfo of{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, block->buffer};
    block->address = gpu.vk.GetBufferDeviceAddress(gpu.device, &of);
  }
  if (!mapped) return block;

  void* address = nullptr;
  require(gpu.vk.MapMemory(gpu.device, block->memory, 0, VK_WHOLE_SIZE, 0, &address), "map memory");
  block->mapped = static_cast<std::byte*>(address);
  std::erase_if(host_blocks_, [](const auto& entry) { return entry.second.expired(); });
  if (on_host) host_blocks_[block->mapped] = block;
  return block;
}

Region Heaps::allocate(Use use, size_t size) {
  if (size > context_->largest_allocation - kRegionAlignment)
    throw DeviceError("cannot allocate {} bytes at once: out of device memory", size);
  const size_t padded = round_up(std::max<size_t>(size, 1), kRegionAlignment);
  const std::lock_guard lock(mutex_);
  if (padded > kSharedBlockBytes / 4) return {make_block(use, padded), 0, size};
  Open& open = open_[static_cast<size_t>(use)];
  if (open.block.use_count() == 1) open.used = 0;
  if (!open.block || open.used + padded > kSharedBlockBytes) open = {make_block(use, kSharedBlockBytes)};
  open.used += padded;
  return {open.block, open.used - padded, size};
}

std::optional<Region> Heaps::find(std::span<const std::byte> bytes) {
  const std::lock_guard lock(mutex_);
  auto after = host_blocks_.upper_bound(bytes.data());
  if (after == host_blocks_.begin()) return std::nullopt;
  const auto& [start, weak] = *--after;
  const size_t offset = reinterpret_cast<uintptr_t>(bytes.data()) - reinterpret_cast<uintptr_t>(start);
  std::shared_ptr<const Block> block = weak.lock();
  if (!block || offset + bytes.size() > block->size) return std::nullopt;
  return Region{std::move(block), offset, bytes.size()};
}

}  // namespace isobit::fabric::vulkan
