#include "fabric/vulkan/submission.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/integer.h"

namespace isobit::fabric::vulkan {
namespace {

constexpr VkPipelineStageFlags kWork = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkPipelineStageFlags kAll = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kReads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

// The extent reaches the end of the last whole vector, which is still the region's own unless a caller's
// buffer ends first.
VkDeviceSize extent_of(const Region& region) {
  return std::min(round_up<size_t>(std::max<size_t>(region.size, 1), 16), region.block->size - region.offset);
}

}  // namespace

Submission::Submission(SharedContext context, size_t queue) : context_(std::move(context)), queue_(queue) {
  pool_ = context_->make(
      vk_.CreateCommandPool, vk_.DestroyCommandPool,
      {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = context_->family_of(queue)},
      "make a command pool");
  const VkCommandBufferAllocateInfo one{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
  require(vk_.AllocateCommandBuffers(context_->device, &one, &commands_), "make a command buffer");
}

Submission::~Submission() {
  try {
    if (ticket_ && !ticket_->withdraw()) ticket_->complete();
  } catch (const Error&) {
    // Nothing more will run.
  }
}

void Submission::reset_descriptors(std::span<const Command> commands) {
  // This is no less than the number of launches, or of their descriptors of either kind.
  uint32_t needed = 1;
  for (const Command& command : commands) needed += std::max<size_t>(command.regions.size(), 1);
  if (needed <= descriptor_capacity_) {
    return require(vk_.ResetDescriptorPool(context_->device, descriptors_, 0), "reset descriptors");
  }
  const std::array sizes = {VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, needed},
                            VkDescriptorPoolSize{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, needed}};
  descriptors_ = context_->make(vk_.CreateDescriptorPool, vk_.DestroyDescriptorPool,
                                {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                 .maxSets = needed,
                                 .poolSizeCount = sizes.size(),
                                 .pPoolSizes = sizes.data()},
                                "make descriptors");
  descriptor_capacity_ = needed;
}

void Submission::barrier(VkPipelineStageFlags stages, VkAccessFlags accesses) {
  const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, kWrites, accesses};
  vk_.CmdPipelineBarrier(commands_, kWork, stages, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

void Submission::bind_buffers(const Command& command) {
  const Pipeline& pipeline = *command.pipeline;
  VkDescriptorSetLayout bindings = pipeline.bindings;
  const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, descriptors_,
                                        1, &bindings};
  VkDescriptorSet set = VK_NULL_HANDLE;
  require(vk_.AllocateDescriptorSets(context_->device, &one, &set), "make descriptors");
  for (uint32_t i = 0; i < command.regions.size(); ++i) {
    const Region& region = command.regions[i];
    const VkDescriptorBufferInfo buffer{region.block->buffer, region.offset, extent_of(region)};
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set,
                                     .dstBinding = i,
                                     .descriptorCount = 1,
                                     .descriptorType = i < pipeline.writes.size()
                                                           ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                                                           : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                                     .pBufferInfo = &buffer};
    vk_.UpdateDescriptorSets(context_->device, 1, &write, 0, nullptr);
  }
  vk_.CmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout, 0, 1, &set, 0,
                            nullptr);
}

void Submission::record_launch(const Command& command) {
  const Pipeline& pipeline = *command.pipeline;
  if (std::exchange(bound_, &pipeline) != &pipeline)
    vk_.CmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
  if (!pipeline.takes_addresses) bind_buffers(command);
  if (!command.pushed.empty()) {
    vk_.CmdPushConstants(commands_, pipeline.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                         4 * command.pushed.size(), command.pushed.data());
  }
  vk_.CmdDispatch(commands_, command.grid.x, command.grid.y, command.grid.z);
}

void Submission::record_image_copy(const ImageSource& from, const Region& to) {
  const VkImageLayout read_as =
      from.layout == VK_IMAGE_LAYOUT_GENERAL ? from.layout : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  // The colour aspect stands for all the planes of an image.
  const auto change_layout = [&](VkImageLayout before, VkImageLayout after) {
    if (before == after) return;
    const VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                      .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                      .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                      .oldLayout = before,
                                      .newLayout = after,
                                      .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                      .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                      .image = from.image,
                                      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vk_.CmdPipelineBarrier(commands_, kAll, kAll, 0, 0, nullptr, 0, nullptr, 1, &change);
  };
  const VkBufferImageCopy copy{.bufferOffset = to.offset,
                               .bufferRowLength = from.pitch_texels,
                               .imageSubresource = {from.aspect, 0, 0, 1},
                               .imageExtent = {from.texels.width, from.texels.height, 1}};
  change_layout(from.layout, read_as);
  vk_.CmdCopyImageToBuffer(commands_, from.image, read_as, to.block->buffer, 1, &copy);
  change_layout(read_as, from.layout);
}

// Takes the imported memory that the commands read from its owner, or gives it back. Returns whether there is
// any.
bool Submission::hand_over(std::span<const Command> commands, bool back) {
  const uint32_t ours = context_->family_of(queue_);
  std::vector<VkBufferMemoryBarrier> transfers;
  for (const Command& command : commands) {
    for (const Region& region : command.regions) {
      const Block& block = *region.block;
      if (block.owner == VK_QUEUE_FAMILY_IGNORED ||
          std::ranges::count(transfers, VkBuffer{block.buffer}, &VkBufferMemoryBarrier::buffer) != 0)
        continue;
      transfers.push_back({.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                           .dstAccessMask = back ? 0 : kReads,
                           .srcQueueFamilyIndex = back ? ours : block.owner,
                           .dstQueueFamilyIndex = back ? block.owner : ours,
                           .buffer = block.buffer,
                           .size = VK_WHOLE_SIZE});
    }
  }
  if (transfers.empty()) return false;
  vk_.CmdPipelineBarrier(commands_, kWork, kWork, 0, 0, nullptr, transfers.size(), transfers.data(), 0,
                         nullptr);
  return true;
}

void Submission::record(const Command& command) {
  if (command.kind == Command::kLaunch) return record_launch(command);
  const Region& to = command.regions.front();
  if (command.kind == Command::kCopyImage) return record_image_copy(command.image, to);
  if (command.kind == Command::kClear)
    return vk_.CmdFillBuffer(commands_, to.block->buffer, to.offset, extent_of(to), 0);
  const Region& from = command.regions.back();
  const VkBufferCopy copy{from.offset, to.offset, to.size};
  vk_.CmdCopyBuffer(commands_, from.block->buffer, to.block->buffer, 1, &copy);
}

void Submission::start(std::span<const Command> commands, Order order) {
  require(vk_.ResetCommandPool(context_->device, pool_, 0), "reset a command pool");
  reset_descriptors(commands);
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                       .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  require(vk_.BeginCommandBuffer(commands_, &begin), "record commands");
  bound_ = nullptr;
  // Otherwise what ran before was waited for, and a submission sees all that the host has seen.
  if (context_->is_lent || !order.after.empty()) {
    const VkMemoryBarrier earlier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                  kReads | kWrites};
    vk_.CmdPipelineBarrier(commands_, kAll, kWork, 0, 1, &earlier, 0, nullptr, 0, nullptr);
  }
  // Borrowers share one queue, so that none gives back what another is reading.
  const size_t queue = hand_over(commands, false) ? 0 : queue_;
  int level = 0;
  for (const Command& command : commands) {
    if (std::exchange(level, command.level) != command.level) barrier(kWork, kReads | kWrites);
    record(command);
  }
  hand_over(commands, true);
  if (order.signals == VK_NULL_HANDLE)
    barrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  require(vk_.EndCommandBuffer(commands_), "record commands");
  ticket_ = Ticket::issue(context_, queue, commands_, std::move(order));
}

void Submission::wait() {
  if (ticket_) std::exchange(ticket_, nullptr)->complete();
}

}  // namespace isobit::fabric::vulkan
