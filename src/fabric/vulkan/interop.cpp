#include "fabric/vulkan/interop.h"

#include <algorithm>
#include <bit>

#include "base/integer.h"
#include "fabric/gl_texture.h"
#include "fabric/host_fences.h"
#include "fabric/vulkan/external_memory.h"
#include "fabric/vulkan/submission.h"
#include "fabric/vulkan/timeline.h"

namespace isobit::fabric::vulkan {
namespace {

using SharedFence = std::shared_ptr<const Fence>;

// A buffer that is ready once a submission of its own has run, which does not outlive it.
class PreparedBuffer final : public VulkanBuffer {
 public:
  PreparedBuffer(const SharedContext& context, Region region, std::vector<Command> commands, Fences after)
      : VulkanBuffer(std::move(region)), commands_(std::move(commands)), submission_(context, 0) {
    std::erase(after, nullptr);
    submission_.start(commands_, {.after = std::move(after)});
  }

  SharedFence ready() const { return submission_.ticket(); }

 private:
  std::vector<Command> commands_;
  Submission submission_;
};

// Returns the offset just past the last byte that is read.
size_t end_of(const ExternalPlane& plane, size_t size) {
  if (plane.pitch < plane.row_bytes)
    throw InputError("pitch {} is less than a row of {} bytes", plane.pitch, plane.row_bytes);
  if (plane.offset > size || plane.row_bytes > size - plane.offset ||
      (size - plane.offset - plane.row_bytes) / plane.pitch < static_cast<size_t>(plane.rows - 1)) {
    throw InputError("allocation {} is too small for {} rows at offset {} and pitch {}", size, plane.rows,
                     plane.offset, plane.pitch);
  }
  return plane.offset + (plane.rows - 1) * plane.pitch + plane.row_bytes;
}

ImageSource source_of(const Context& gpu, const ExternalPlane& plane) {
  const auto layout = static_cast<VkImageLayout>(plane.image_layout);
  if (layout == VK_IMAGE_LAYOUT_UNDEFINED || layout == VK_IMAGE_LAYOUT_PREINITIALIZED)
    throw InputError("image_layout {} is not one that an image can be read in and keep", plane.image_layout);
  if (plane.image_plane > 2) throw InputError("image_plane {} is not 0, 1 or 2", plane.image_plane);
  const uint32_t texel = plane.texel_bytes;
  if (!std::has_single_bit(texel) || plane.row_bytes % texel != 0)
    throw UnsupportedError("kind is a Vulkan image, which cannot hold rows of {} bytes in texels of {}",
                           plane.row_bytes, texel);
  const auto image = std::bit_cast<VkImage>(plane.handle);
  const uint32_t width = plane.row_bytes / texel;
  ImageSource source{image,
                     layout,
                     VK_IMAGE_ASPECT_COLOR_BIT,
                     {width, static_cast<uint32_t>(plane.rows)},
                     round_up(width, 64U)};
  if (plane.image_plane >= 0) {
    source.aspect = VK_IMAGE_ASPECT_PLANE_0_BIT << plane.image_plane;
    return source;
  }
  // This is all that an image tells of itself, and one with disjoint planes may not be asked.
  VkMemoryRequirements needs{};
  gpu.vk.GetImageMemoryRequirements(gpu.device, image, &needs);
  if (needs.size < plane.row_bytes * plane.rows)
    throw InputError("handle is an image too small for {} rows of {} bytes", plane.rows, plane.row_bytes);
  return source;
}

class VulkanInterop final : public Interop {
 public:
  VulkanInterop(SharedContext context, std::shared_ptr<Heaps> heaps)
      : context_(std::move(context)), heaps_(std::move(heaps)) {}

  std::vector<MemoryKind> memory_kinds() const override {
    std::vector kinds = {MemoryKind::kVulkanBuffer, MemoryKind::kVulkanImage, MemoryKind::kOpaqueFd,
                         MemoryKind::kDmaBuf, MemoryKind::kGlTexture};
    std::erase_if(kinds, [&](MemoryKind kind) { return lack_for(kind) != nullptr; });
    return kinds;
  }

  std::vector<FenceKind> fence_kinds() const override {
    if (context_->is_lent ? context_->takes.timelines : context_->takes.semaphore_fds)
      return {FenceKind::kVulkanTimeline};
    return {};
  }

  ImportedPlane import_plane(const ExternalPlane& plane, SharedFence acquire) override {
    if (const char* lack = lack_for(plane.kind))
      throw UnsupportedError("kind is {}, which needs {}", name_of(plane.kind), lack);
    if (plane.rows <= 0 || plane.row_bytes == 0) throw InputError("width or height is 0");
    const bool has_handle = plane.kind != MemoryKind::kOpaqueFd && plane.kind != MemoryKind::kDmaBuf;
    if (has_handle && plane.handle == 0) throw InputError("handle is null");
    Ticket::submit_ready(*context_);
    switch (plane.kind) {
      case MemoryKind::kVulkanBuffer:
        return import_rows(borrow_buffer(*context_, plane), plane, std::move(acquire));
      case MemoryKind::kVulkanImage:
        return import_image(plane, std::move(acquire));
      case MemoryKind::kOpaqueFd:
        return import_rows(import_opaque_fd(*context_, plane), plane, std::move(acquire));
      case MemoryKind::kDmaBuf:
        return import_rows(import_dma_buf(*context_, plane.fd), plane, std::move(acquire));
      default:
        return import_texture(plane, std::move(acquire));
    }
  }

  SharedFence import_fence(const ExternalFence& fence) override {
    return std::make_shared<Timeline>(context_, timeline(fence));
  }

  std::shared_ptr<Signal> make_signal(const ExternalFence& fence) override {
    return releases_->add(context_, timeline(fence));
  }

  // Small buffers share a VkBuffer, so this has an offset.
  ExternalPlane expose(const Buffer& buffer) const override {
    if (const char* lack = lack_for(MemoryKind::kVulkanBuffer))
      throw UnsupportedError("a producer can write to a Vulkan buffer only on {}", lack);
    const Region& region = VulkanBuffer::region(buffer);
    return {.kind = MemoryKind::kVulkanBuffer,
            .handle = std::bit_cast<uint64_t>(VkBuffer{region.block->buffer}),
            .offset = region.offset,
            .size = region.offset + region.size};
  }

 private:
  static const ExternalFence& timeline(const ExternalFence& fence) {
    if (fence.kind != FenceKind::kVulkanTimeline)
      throw UnsupportedError("kind is {}, which a Vulkan device cannot take", name_of(fence.kind));
    return fence;
  }

  // Returns what the device would need in order to take that kind, or null.
  const char* lack_for(MemoryKind kind) const {
    switch (kind) {
      case MemoryKind::kVulkanBuffer:
      case MemoryKind::kVulkanImage:
        return context_->is_lent ? nullptr : "a device opened around its VkDevice";
      case MemoryKind::kOpaqueFd:
        return context_->takes.memory_fds ? nullptr : "VK_KHR_external_memory_fd on the device";
      case MemoryKind::kDmaBuf:
      case MemoryKind::kGlTexture:
        return context_->takes.dma_bufs ? nullptr : "VK_EXT_external_memory_dma_buf on the device";
      default:
        return "another fabric than Vulkan";
    }
  }

  void require_one_binding(size_t bytes, size_t pitch) const {
    if (const size_t most = context_->info.limits.buffer_bytes; bytes > most)
      throw UnsupportedError("pitch {} spreads the rows over {} bytes, and a program reaches {}", pitch,
                             bytes, most);
  }

  ImportedPlane copy(const Command& command, size_t pitch, SharedFence acquire) const {
    const auto buffer = std::make_shared<PreparedBuffer>(context_, command.regions.front(),
                                                         std::vector{command}, Fences{std::move(acquire)});
    return {.buffer = buffer, .pitch = pitch, .ready = buffer->ready(), .copied = true};
  }

  // Only a window around the rows is bound, so the block may be larger than a binding.
  ImportedPlane import_rows(const std::shared_ptr<const Block>& block, const ExternalPlane& plane,
                            SharedFence acquire) const {
    if (plane.size > block->size)
      throw InputError("allocation {} is more than the memory's {}", plane.size, block->size);
    const size_t end = end_of(plane, plane.size != 0 ? plane.size : block->size);
    const size_t lead = plane.offset % Heaps::kRegionAlignment;
    const size_t start = plane.offset - lead;
    require_one_binding(end - start, plane.pitch);
    // Programs may load whole words.
    if (const size_t stop = std::min(round_up<size_t>(end, 16), block->size / 4 * 4); stop >= end)
      return {std::make_shared<VulkanBuffer>(Region{block, start, stop - start}), lead, plane.pitch,
              std::move(acquire)};
    if (!plane.allow_copy) {
      throw UnsupportedError(
          "allocation {} ends inside the last row's last word. Make it a multiple of 4, or allow a copy",
          block->size);
    }
    const Region from{block, plane.offset, end - plane.offset};
    return copy({Command::kCopy, {heaps_->allocate(Heaps::Use::kDevice, from.size), from}}, plane.pitch,
                std::move(acquire));
  }

  ImportedPlane import_image(const ExternalPlane& plane, SharedFence acquire) const {
    if (!plane.allow_copy)
      throw UnsupportedError("flags allow no copy, and a Vulkan image is read by a copy on the device");
    const ImageSource source = source_of(*context_, plane);
    const size_t pitch = size_t{source.pitch_texels} * plane.texel_bytes;
    require_one_binding(pitch * plane.rows, pitch);
    return copy({.kind = Command::kCopyImage,
                 .regions = {heaps_->allocate(Heaps::Use::kDevice, pitch * plane.rows)},
                 .image = source},
                pitch, std::move(acquire));
  }

  ImportedPlane import_texture(const ExternalPlane& plane, SharedFence acquire) const {
    const ExportedTexture texture = export_texture(plane);
    const ImportedPlane rows =
        import_rows(import_dma_buf(*context_, texture.plane.fd), texture.plane, nullptr);
    const auto buffer = std::make_shared<PreparedBuffer>(
        context_, VulkanBuffer::region(*rows.buffer), std::vector<Command>{},
        Fences{std::move(acquire), import_implicit_fences(texture.plane.fd)});
    return {buffer, rows.offset, rows.pitch, buffer->ready(), false, texture.modifier};
  }

  SharedContext context_;
  std::shared_ptr<Heaps> heaps_;
  std::shared_ptr<Releases> releases_ = std::make_shared<Releases>();
};

}  // namespace

std::unique_ptr<Interop> make_interop(SharedContext context, std::shared_ptr<Heaps> heaps) {
  return std::make_unique<VulkanInterop>(std::move(context), std::move(heaps));
}

}  // namespace isobit::fabric::vulkan
