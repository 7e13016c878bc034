// A list of commands on its way through a Vulkan queue, as one command buffer.
#pragma once

#include <span>
#include <vector>

#include "fabric/vulkan/memory.h"
#include "fabric/vulkan/pipeline.h"
#include "fabric/vulkan/ticket.h"

namespace isobit::fabric::vulkan {

// A plane of a caller's image, and how its rows are to lie in a buffer.
struct ImageSource {
  VkImage image = VK_NULL_HANDLE;
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  VkImageAspectFlags aspect = 0;
  VkExtent2D texels{};
  uint32_t pitch_texels = 0;
};

struct Command {
  enum Kind { kUpload, kClear, kLaunch, kDownload, kCopy, kCopyImage };

  bool writes(size_t region) const {
    if (kind != kLaunch) return region == 0;
    return region < pipeline->writes.size() && pipeline->writes[region];
  }

  Kind kind;
  // The destination and any source. For a launch: its buffers, and then its scalars unless they are pushed.
  std::vector<Region> regions;
  const Pipeline* pipeline = nullptr;
  wave::Extent grid;
  std::vector<uint32_t> pushed;
  // Commands of one level may run together, and a barrier parts them from the next level's.
  int level = 0;
  ImageSource image;
};

class Submission {
 public:
  Submission(SharedContext context, size_t queue);
  Submission(const Submission&) = delete;
  // Drops work that is still held back, and waits for the rest.
  ~Submission();

  // Takes commands in order of level. The last ones that were started must have been waited for.
  void start(std::span<const Command> commands, Order order);
  // The ticket is null unless work has been started and not waited for.
  std::shared_ptr<const Ticket> ticket() const { return ticket_; }
  void wait();

 private:
  void reset_descriptors(std::span<const Command> commands);
  void record(const Command& command);
  void bind_buffers(const Command& command);
  void record_launch(const Command& command);
  void record_image_copy(const ImageSource& from, const Region& to);
  bool hand_over(std::span<const Command> commands, bool back);
  void barrier(VkPipelineStageFlags stages, VkAccessFlags accesses);

  SharedContext context_;
  const Api& vk_ = context_->vk;
  size_t queue_;
  Owned<VkCommandPool> pool_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  Owned<VkDescriptorPool> descriptors_;
  uint32_t descriptor_capacity_ = 0;
  const Pipeline* bound_ = nullptr;
  std::shared_ptr<Ticket> ticket_;
};

}  // namespace isobit::fabric::vulkan
