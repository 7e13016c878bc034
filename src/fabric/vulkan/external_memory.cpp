#include "fabric/vulkan/external_memory.h"

#include <bit>

#include "fabric/descriptor.h"

namespace isobit::fabric::vulkan {
namespace {

struct Source {
  VkExternalMemoryHandleTypeFlagBits type;
  int fd;
  size_t size;
  uint32_t owner;
  bool dedicated = false;
  uint32_t memory_types = ~0U;
};

// One buffer covers all of the memory.
std::shared_ptr<const Block> import_memory(const Context& gpu, const Source& source) {
  if (source.size > gpu.largest_allocation)
    throw UnsupportedError("allocation {} is more than the device allocates at once", source.size);
  FileDescriptor copy = duplicate_fd(source.fd);
  auto block = std::make_shared<Block>();
  block->size = source.size;
  block->owner = source.owner;
  const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                                  nullptr, source.type};
  block->buffer = gpu.make(gpu.vk.CreateBuffer, gpu.vk.DestroyBuffer,
                           {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                            .pNext = &external,
                            .size = source.size,
                            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                     VK_BUFFER_USAGE_TRANSFER_DST_BIT},
                           "make a buffer");
  VkMemoryRequirements needs{};
  gpu.vk.GetBufferMemoryRequirements(gpu.device, block->buffer, &needs);
  if (needs.size > source.size)
    throw UnsupportedError("allocation {} is not the whole size of the memory, such as {}", source.size,
                           needs.size);
  const uint32_t allowed = needs.memoryTypeBits & source.memory_types;
  if (allowed == 0) throw UnsupportedError("fd {} is memory that this GPU's programs cannot read", source.fd);

  const VkMemoryDedicatedAllocateInfo dedicated{.sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO,
                                                .buffer = block->buffer};
  const VkImportMemoryFdInfoKHR from{VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR,
                                     source.dedicated ? &dedicated : nullptr, source.type, copy.get()};
  const VkMemoryAllocateInfo allocation{
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &from, source.size,
      memory_type(gpu, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, allowed).value_or(std::countr_zero(allowed))};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  const VkResult result = gpu.vk.AllocateMemory(gpu.device, &allocation, nullptr, &memory);
  // Lavapipe (Mesa 22.3) closes the descriptor even when it fails.
  if (result == VK_SUCCESS || gpu.info.is_software) copy.release();
  if (result != VK_SUCCESS) {
    throw InputError("fd {} is not memory of size {} that this GPU can import (Vulkan error {})", source.fd,
                     source.size, static_cast<int>(result));
  }
  block->memory = gpu.own(memory, gpu.vk.FreeMemory);
  require(gpu.vk.BindBufferMemory(gpu.device, block->buffer, memory, 0), "bind imported memory");
  return block;
}

}  // namespace

std::shared_ptr<const Block> borrow_buffer(const Context& gpu, const ExternalPlane& plane) {
  if (plane.size == 0) throw InputError("allocation is 0, and a VkBuffer does not tell its size");
  auto block = std::make_shared<Block>();
  block->buffer = {std::bit_cast<VkBuffer>(plane.handle), nullptr};
  block->size = plane.size;
  VkMemoryRequirements needs{};
  gpu.vk.GetBufferMemoryRequirements(gpu.device, block->buffer, &needs);
  if (plane.size > needs.size)
    throw InputError("allocation {} is more than the VkBuffer's {}", plane.size, needs.size);
  return block;
}

std::shared_ptr<const Block> import_opaque_fd(const Context& gpu, const ExternalPlane& plane) {
  if (plane.optimal_tiling)
    throw UnsupportedError("flags state optimal tiling, which only CUDA reads. Pass the VkImage itself");
  if (plane.size == 0) throw InputError("allocation is 0, and exported memory does not tell its size");
  return import_memory(gpu, {VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT, plane.fd, plane.size,
                             VK_QUEUE_FAMILY_EXTERNAL, plane.dedicated});
}

std::shared_ptr<const Block> import_dma_buf(const Context& gpu, int fd) {
  constexpr auto kType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_DMA_BUF_BIT_EXT;
  const size_t size = dma_buf_size(fd);
  VkMemoryFdPropertiesKHR has{VK_STRUCTURE_TYPE_MEMORY_FD_PROPERTIES_KHR};
  const auto describe = gpu.find<PFN_vkGetMemoryFdPropertiesKHR>("vkGetMemoryFdPropertiesKHR");
  if (describe(gpu.device, kType, fd, &has) != VK_SUCCESS)
    throw UnsupportedError("fd {} is a dma-buf that this GPU cannot reach", fd);
  const uint32_t owner = gpu.takes.foreign_queues ? VK_QUEUE_FAMILY_FOREIGN_EXT : VK_QUEUE_FAMILY_EXTERNAL;
  return import_memory(gpu, {kType, fd, size, owner, false, has.memoryTypeBits});
}

}  // namespace isobit::fabric::vulkan
