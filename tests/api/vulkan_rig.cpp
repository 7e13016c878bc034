#include "api/vulkan_rig.h"

#include <cstring>
#include <utility>

#include "base/integer.h"

namespace isobit::test {
namespace {

api::Device open_device(const VulkanProducer& producer, bool around) {
  std::vector<const char*> extensions;
  api::Device lent("vulkan", context_of(producer, extensions));
  if (around) return lent;
  return api::Device("vulkan", std::stoul(lent.info().id + std::strlen("vulkan:")));
}

VkFormat format_of(int texel_bytes) {
  return texel_bytes == 1   ? VK_FORMAT_R8_UNORM
         : texel_bytes == 2 ? VK_FORMAT_R8G8_UNORM
         : texel_bytes == 4 ? VK_FORMAT_R16G16_UNORM
                            : VK_FORMAT_R16G16B16A16_UNORM;
}

uint32_t width_of(const StoredPlane& plane) { return plane.row_bytes / plane.texel_bytes; }

// One image for all the planes, or one for each.
Room room_in(VulkanProducer& producer, const StoredFrame& like,
             const std::vector<const VulkanProducer::Memory*>& images) {
  const bool shared = images.size() < like.planes.size();
  Room room{like.blank_desc(), [&producer, images, shared](const StoredFrame& frame) {
              for (int i = 0; i < std::ssize(frame.planes); ++i) {
                const StoredPlane& plane = frame.planes[i];
                producer.write_image(*images[shared ? 0 : i], plane.bytes, width_of(plane), plane.rows,
                                     shared ? i : -1);
              }
            }};
  room.desc.memory = ISOBIT_MEMORY_VULKAN_IMAGE;
  room.desc.flags |= ISOBIT_IMPORT_ALLOW_COPY;
  for (size_t i = 0; i < like.planes.size(); ++i) {
    const fabric::ExternalPlane& image = images[shared ? 0 : i]->direct;
    room.desc.planes[i].handle = image.handle;
    room.desc.planes[i].image_layout = image.image_layout;
    room.desc.planes[i].image_plane = shared ? i + 1 : 0;
  }
  return room;
}

}  // namespace

isobit_context context_of(const VulkanProducer& producer, std::vector<const char*>& extensions) {
  const fabric::ExternalContext& lent = producer.context();
  for (const std::string& name : lent.enabled_extensions) extensions.push_back(name.c_str());
  auto context = api::sized<isobit_context>();
  context.queue_family = lent.queue_family;
  context.context = lent.context;
  context.queue = lent.queue;
  context.instance = lent.instance;
  context.physical_device = lent.physical_device;
  context.enabled_features = lent.enabled_features;
  context.enabled_extensions = extensions.data();
  context.enabled_extension_count = extensions.size();
  return context;
}

VulkanRig::VulkanRig(std::shared_ptr<VulkanProducer> gpu, Sharing sharing)
    : producer(std::move(gpu)),
      device(open_device(*producer, sharing == Sharing::kNone)),
      sharing_(sharing) {}

const VulkanProducer::Memory& VulkanRig::make_buffer(size_t size) {
  return kept_.emplace_back(producer->make_buffer(size, sharing_));
}

isobit_plane VulkanRig::plane_of(const VulkanProducer::Memory& buffer) const {
  const fabric::ExternalPlane& named = sharing_ == Sharing::kNone ? buffer.direct : buffer.exported;
  return {.handle = named.handle,
          .fd = named.fd,
          .flags = named.dedicated ? uint32_t{ISOBIT_PLANE_DEDICATED} : 0,
          .allocation = named.size};
}

uint32_t VulkanRig::buffer_kind() const {
  return sharing_ == Sharing::kNone ? ISOBIT_MEMORY_VULKAN_BUFFER : ISOBIT_MEMORY_OPAQUE_FD;
}

isobit_sync VulkanRig::sync(const VulkanProducer::Timeline& timeline, uint64_t value) const {
  const fabric::ExternalFence named =
      sharing_ == Sharing::kNone ? timeline.direct(value) : timeline.exported(value);
  return {ISOBIT_FENCE_VULKAN_TIMELINE, named.fd, named.handle, value};
}

Room VulkanRig::in_buffer(const StoredFrame& like) {
  const auto pitch_of = [](const StoredPlane& plane) { return (plane.row_bytes + 6) | 1; };
  std::vector<size_t> offsets;
  size_t size = 0;
  for (const StoredPlane& plane : like.planes) {
    offsets.push_back((size + 301) | 1);
    size = offsets.back() + pitch_of(plane) * (plane.rows - 1) + plane.row_bytes;
  }
  const VulkanProducer::Memory& buffer = make_buffer(round_up<size_t>(size, 4));
  Room room{like.blank_desc(), [this, &buffer, offsets, pitch_of, size](const StoredFrame& frame) {
              std::vector<uint8_t> bytes(size, 0xa5);
              for (size_t i = 0; i < offsets.size(); ++i)
                frame.planes[i].copy_to(&bytes[offsets[i]], pitch_of(frame.planes[i]));
              producer->write(buffer.direct, 0, std::as_bytes(std::span(bytes)));
            }};
  room.desc.memory = buffer_kind();
  room.desc.pci_address = producer->info().pci_address.c_str();
  for (size_t i = 0; i < offsets.size(); ++i) {
    room.desc.planes[i] = plane_of(buffer);
    room.desc.planes[i].offset = offsets[i];
    room.desc.planes[i].pitch = pitch_of(like.planes[i]);
  }
  return room;
}

Room VulkanRig::in_images(const StoredFrame& like, VkImageLayout layout) {
  std::vector<const VulkanProducer::Memory*> images;
  images.reserve(like.planes.size());
  for (const StoredPlane& plane : like.planes) {
    images.push_back(&kept_.emplace_back(producer->make_image(format_of(plane.texel_bytes), width_of(plane),
                                                              plane.rows, Sharing::kNone, layout)));
  }
  return room_in(*producer, like, images);
}

Room VulkanRig::in_one_image(const StoredFrame& like, VkFormat format) {
  kept_.push_back(producer->make_image(format, like.format.width, like.format.height, Sharing::kNone,
                                       VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL));
  return room_in(*producer, like, {&kept_.back()});
}

Importer VulkanRig::importer(MakeRoom make_room) {
  return [this, make_room = std::move(make_room)](const StoredFrame& frame) {
    const Room room = make_room(frame);
    room.write(frame);
    // What a lent queue holds needs no fence.
    if (sharing_ != Sharing::kNone) producer->finish();
    return api::Frame(device, room.desc);
  };
}

void on_each_rig(VulkanRig::Sharing sharing, const std::function<void(VulkanRig&)>& body, bool bare) {
  auto producers = VulkanProducer::on_each_device(bare);
  if (sharing != VulkanRig::Sharing::kNone)
    std::erase_if(producers, [](const auto& producer) { return !producer->exports_memory(); });
  if (producers.empty()) GTEST_SKIP() << "needs a Vulkan device that can share in this way";
  for (const auto& producer : producers) {
    SCOPED_TRACE(producer->info().name);
    VulkanRig rig(producer, sharing);
    EXPECT_EQ(failure_of([&] { body(rig); }), "");
    producer->finish();
  }
}

}  // namespace isobit::test
