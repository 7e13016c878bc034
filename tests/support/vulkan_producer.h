// A Vulkan device of the test's own, which makes frames as a decoder or a renderer would.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "fabric/descriptor.h"
#include "fabric/interop.h"
#include "fabric/vulkan/abilities.h"
#include "fabric/vulkan/memory.h"

namespace isobit::test {

// Its commands run in order, apart from the host. It outlives what it makes, and devices opened around it.
class VulkanProducer {
 public:
  enum class Sharing { kNone, kExported, kExportedDedicated };

  // A buffer or an image. Finish the commands that name it before it goes.
  struct Memory {
    // The kind, handle, size and layout, to use on a device opened around this one.
    fabric::ExternalPlane direct;
    // The descriptor, size, tiling and PCI address, if it is exported.
    fabric::ExternalPlane exported;
    fabric::vulkan::Owned<VkDeviceMemory> memory;
    fabric::vulkan::Owned<VkBuffer> buffer;
    fabric::vulkan::Owned<VkImage> image;
    std::shared_ptr<FileDescriptor> fd;
  };

  struct Timeline {
    fabric::ExternalFence direct(uint64_t value) const;
    fabric::ExternalFence exported(uint64_t value) const;

    fabric::vulkan::Owned<VkSemaphore> semaphore;
    std::shared_ptr<FileDescriptor> fd;
  };

  // One on each GPU, software included. If `bare`, no feature and no extension is enabled.
  static std::vector<std::shared_ptr<VulkanProducer>> on_each_device(bool bare = false);
  // Null if Vulkan does not reach the GPU with that DeviceInfo::uuid.
  static std::shared_ptr<VulkanProducer> on(const std::string& uuid);

  VulkanProducer(VkPhysicalDevice physical, bool bare);
  ~VulkanProducer();

  const fabric::DeviceInfo& info() const { return gpu_->info; }
  const fabric::ExternalContext& context() const { return lent_; }
  bool exports_memory() const { return gpu_->takes.memory_fds; }
  bool exports_semaphores() const { return gpu_->takes.semaphore_fds; }
  bool has_format(VkFormat format) const;

  Memory make_buffer(size_t size, Sharing sharing = Sharing::kNone);
  // With optimal tiling. It is in `layout` between commands.
  Memory make_image(VkFormat format, uint32_t width, uint32_t height, Sharing sharing = Sharing::kNone,
                    VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL);
  // It starts at 0, and is exported if the device can do that.
  Timeline make_timeline();

  // These queue commands. The bytes are copied at once.
  void write(const fabric::ExternalPlane& buffer, size_t offset, std::span<const std::byte> bytes);
  // Rows without padding, into the whole image or one of its planes.
  void write_image(const Memory& image, std::span<const std::byte> bytes, uint32_t width, uint32_t height,
                   int image_plane = -1);
  // Keeps the queue busy for some tens of milliseconds.
  void add_load();
  void add_signal(const Timeline& timeline, uint64_t value);
  void add_wait(const Timeline& timeline, uint64_t value);
  // Waits for them.
  void finish();

  // These act on the host.
  void signal(const Timeline& timeline, uint64_t value) const;
  bool reached(const Timeline& timeline, uint64_t value, std::chrono::nanoseconds timeout = {}) const;

 private:
  void allocate(Memory& memory, const VkMemoryRequirements& needs, Sharing sharing);
  const fabric::vulkan::Region& stage(std::span<const std::byte> bytes);
  template <class Record>
  void run(const Record& record);
  void barrier(VkCommandBuffer commands) const;
  void change_layout(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to) const;
  void submit_timeline(const Timeline& timeline, uint64_t value, bool waits);

  fabric::vulkan::Abilities enabled_;
  fabric::ExternalContext lent_;
  std::shared_ptr<void> device_;
  fabric::vulkan::SharedContext gpu_;
  std::unique_ptr<fabric::vulkan::Heaps> heaps_;
  fabric::vulkan::Owned<VkCommandPool> pool_;
  std::vector<fabric::vulkan::Region> staged_;
  fabric::vulkan::Region ballast_;
};

}  // namespace isobit::test
