// Vulkan memory. Drivers allow as few as 4096 allocations and make them slowly, so small regions share one.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "fabric/vulkan/context.h"

namespace isobit::fabric::vulkan {

// One allocation, under one buffer. Of a caller's buffer, only the handle and size are known.
struct Block {
  Owned<VkDeviceMemory> memory;
  Owned<VkBuffer> buffer;
  size_t size = 0;
  std::byte* mapped = nullptr;
  VkDeviceAddress address = 0;  // Only of the fabric's own memory, where programs may use it.
  // For imported memory, this queue family owns it except while a submission reads it.
  uint32_t owner = VK_QUEUE_FAMILY_IGNORED;
};

// The first of the `allowed` types that has these flags.
std::optional<uint32_t> memory_type(const Context& gpu, VkMemoryPropertyFlags flags, uint32_t allowed);

struct Region {
  // Throws DeviceError if the part passes the region's end.
  Region part(size_t start, size_t length) const;
  std::byte* mapped() const { return block->mapped != nullptr ? block->mapped + offset : nullptr; }
  bool overlaps(const Region& other) const {
    return block == other.block && offset < other.offset + other.size && other.offset < offset + size;
  }

  std::shared_ptr<const Block> block;
  size_t offset = 0;
  size_t size = 0;
};

class Heaps {
 public:
  // This alignment suits every descriptor on every device. The bytes up to the next multiple also belong to a
  // region.
  static constexpr size_t kRegionAlignment = 256;

  enum class Use {
    kDevice,  // Mapped only if the device shares its memory with the host.
    kHost,    // Always mapped.
  };

  explicit Heaps(SharedContext context) : context_(std::move(context)) {}

  Region allocate(Use use, size_t size);
  // Whether the host reads kHost memory through its caches.
  bool host_memory_is_cached() const;
  // The region that these bytes are, if they are in kHost memory.
  std::optional<Region> find(std::span<const std::byte> bytes);

 private:
  struct Open {
    std::shared_ptr<const Block> block;
    size_t used = 0;
  };

  std::shared_ptr<const Block> make_block(Use use, size_t size);

  SharedContext context_;
  std::mutex mutex_;
  // For each use, the block that small regions are being cut from. Earlier ones go with their last region.
  std::array<Open, 2> open_;
  std::map<const std::byte*, std::weak_ptr<const Block>> host_blocks_;
};

class VulkanBuffer : public Buffer {
 public:
  explicit VulkanBuffer(Region region) : region_(std::move(region)) {}

  size_t size() const override { return region_.size; }
  std::byte* mapped() const override { return region_.mapped(); }
  static const Region& region(const Buffer& buffer) {
    return static_cast<const VulkanBuffer&>(buffer).region_;
  }

 private:
  Region region_;
};

}  // namespace isobit::fabric::vulkan
