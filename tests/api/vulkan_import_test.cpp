// Each kind of Vulkan memory against host frames, and what is refused.
#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "api/vulkan_rig.h"
#include "support/egl_producer.h"

namespace isobit::test {
namespace {

using Sharing = VulkanRig::Sharing;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

NoiseClip nv12() { return NoiseClip(make_format(45, 23), ISOBIT_LAYOUT_SEMI_PLANAR, 3); }

std::array<NoiseClip, 4> clips() {
  return {nv12(), NoiseClip(make_format(45, 23, ISOBIT_CHROMA_420, 10), ISOBIT_LAYOUT_SEMI_PLANAR, 3),
          NoiseClip(make_format(45, 23, ISOBIT_CHROMA_422, 10), ISOBIT_LAYOUT_PLANAR, 3),
          NoiseClip(make_format(45, 23, ISOBIT_CHROMA_422, 10), ISOBIT_LAYOUT_YUYV, 3)};
}

Importer from_buffers(VulkanRig& rig) {
  return rig.importer([&rig](const StoredFrame& frame) { return rig.in_buffer(frame); });
}

void expect_buffers_to_match(VulkanRig& rig) {
  for (const NoiseClip& clip : clips()) expect_same_bits(rig.device, clip, from_buffers(rig));
  EXPECT_EQ(rig.device.info().device_copies, 0);
}

TEST(Vulkan, BuffersScoreAsHostFramesDo) { on_each_rig(Sharing::kNone, expect_buffers_to_match); }

TEST(Vulkan, ExportedMemoryScoresAsHostFramesDo) {
  on_each_rig(Sharing::kExported, expect_buffers_to_match);
  on_each_rig(Sharing::kExportedDedicated,
              [](VulkanRig& rig) { expect_same_bits(rig.device, nv12(), from_buffers(rig)); });
}

// The validation layers would report any use of a feature.
TEST(Vulkan, ADeviceNeedsNoFeatureOrExtension) {
  const auto body = [](VulkanRig& rig) {
    expect_same_bits(rig.device, nv12(), from_buffers(rig));
    const isobit_device_info info = rig.device.info();
    EXPECT_EQ(info.memory_kinds,
              1 << ISOBIT_MEMORY_HOST | 1 << ISOBIT_MEMORY_VULKAN_BUFFER | 1 << ISOBIT_MEMORY_VULKAN_IMAGE);
    EXPECT_EQ(info.fence_kinds & 1 << ISOBIT_FENCE_VULKAN_TIMELINE, 0);
  };
  on_each_rig(Sharing::kNone, body, true);
}

TEST(Vulkan, ImagesAreCopiedOnTheDevice) {
  on_each_rig(Sharing::kNone, [](VulkanRig& rig) {
    constexpr std::array kLayouts = {VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL,
                                     VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL};
    size_t count = 0;
    const Importer import = rig.importer(
        [&](const StoredFrame& frame) { return rig.in_images(frame, kLayouts[count++ % kLayouts.size()]); });
    for (const NoiseClip& clip : clips()) expect_same_bits(rig.device, clip, import);
    EXPECT_EQ(rig.device.info().device_copies, count);
  });
}

TEST(Vulkan, AnImageMayHaveSeveralPlanes) {
  int tried = 0;
  on_each_rig(Sharing::kNone, [&](VulkanRig& rig) {
    const auto check = [&](VkFormat format, uint32_t depth, uint32_t layout) {
      if (!rig.producer->has_format(format)) return;
      ++tried;
      expect_same_bits(
          rig.device, NoiseClip(make_format(46, 22, ISOBIT_CHROMA_420, depth), layout, 3),
          rig.importer([&](const StoredFrame& frame) { return rig.in_one_image(frame, format); }));
    };
    check(VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, 8, ISOBIT_LAYOUT_SEMI_PLANAR);
    check(VK_FORMAT_G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16, 10, ISOBIT_LAYOUT_SEMI_PLANAR);
    check(VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM, 8, ISOBIT_LAYOUT_PLANAR);
  });
  if (tried == 0) GTEST_SKIP() << "needs a Vulkan device with multi-planar formats";
}

// Once imported, exported memory takes the path of a dma-buf. Noise is a picture in any tiling.
TEST(Vulkan, TiledMemoryScoresAsTiledHostFramesDo) {
  const NoiseClip tiles(make_format(256, 128), ISOBIT_LAYOUT_SEMI_PLANAR, 2);
  on_each_rig(Sharing::kExported, [&](VulkanRig& rig) {
    for (const uint64_t modifier : {ISOBIT_MODIFIER_INTEL_Y_TILED, ISOBIT_MODIFIER_INTEL_4_TILED}) {
      const auto on_host = [&](const StoredFrame& frame) {
        isobit_frame_desc desc = frame.host_desc();
        desc.planes[0].modifier = desc.planes[1].modifier = modifier;
        return api::Frame(api::Device(), desc);
      };
      const auto on_device = [&](const StoredFrame& frame) {
        isobit_frame_desc desc = frame.blank_desc();
        desc.memory = rig.buffer_kind();
        const VulkanProducer::Memory& buffer = rig.make_buffer(2 * frame.planes[0].bytes.size());
        for (size_t i = 0, offset = 4096; i < 2; offset += frame.planes[i++].bytes.size()) {
          rig.producer->write(buffer.direct, offset, frame.planes[i].bytes);
          desc.planes[i] = rig.plane_of(buffer);
          desc.planes[i].offset = offset;
          desc.planes[i].pitch = 256;
          desc.planes[i].modifier = modifier;
        }
        rig.producer->finish();
        return api::Frame(rig.device, desc);
      };
      const std::string expected = score_clip(api::Device("cpu"), tiles, on_host).result().digest;
      const std::string found = score_clip(rig.device, tiles, on_device).result().digest;
      EXPECT_EQ(found, expected);
    }
    EXPECT_EQ(rig.device.info().host_copies, 0);
  });
}

TEST(Vulkan, APoolLendsBuffers) {
  on_each_rig(Sharing::kNone, [](VulkanRig& rig) {
    const NoiseClip clip = nv12();
    auto wanted = api::sized<isobit_pool_desc>();
    wanted.flags = ISOBIT_IMPORT_CLAMP;
    wanted.count = 6;
    wanted.format = clip.reference[0].format;
    wanted.layout = clip.reference[0].layout;
    api::Pool pool(rig.device, wanted);
    expect_same_bits(rig.device, clip, [&](const StoredFrame& stored) {
      isobit_frame_desc where;
      api::Frame frame = pool.take(where);
      for (size_t i = 0; i < stored.planes.size(); ++i) {
        const isobit_plane& plane = where.planes[i];
        std::vector<std::byte> rows(plane.pitch * stored.planes[i].rows);
        stored.planes[i].copy_to(rows.data(), plane.pitch);
        rig.producer->write({.handle = plane.handle}, plane.offset, rows);
      }
      frame.publish();
      return frame;
    });
  });
}

// The change gets the description and its second plane.
template <class Change>
std::string refusal(const VulkanRig& rig, const Room& room, Change change) {
  isobit_frame_desc desc = room.desc;
  change(desc, desc.planes[1]);
  return failure_of([&] { api::Frame::try_import(rig.device, desc); });
}

auto names(const char* status, const char* field) { return AllOf(StartsWith(status), HasSubstr(field)); }

TEST(Vulkan, BadBuffersAndImagesAreRefused) {
  on_each_rig(Sharing::kNone, [](VulkanRig& rig) {
    const StoredFrame frame = nv12().reference[0];
    const Room buffer = rig.in_buffer(frame);
    EXPECT_THAT(refusal(rig, buffer, [](auto&, auto& plane) { plane.allocation = 0; }),
                names("invalid", "plane 1: allocation"));
    EXPECT_THAT(refusal(rig, buffer, [](auto&, auto& plane) { plane.allocation = 1 << 30; }),
                names("invalid", "plane 1: allocation"));
    const Room images = rig.in_images(frame, VK_IMAGE_LAYOUT_GENERAL);
    EXPECT_THAT(refusal(rig, images, [](auto& desc, auto&) { desc.flags = 0; }),
                names("unsupported", "plane 0: flags"));
    EXPECT_THAT(refusal(rig, images, [](auto&, auto& plane) { plane.image_layout = 0; }),
                names("invalid", "plane 1: image_layout"));
    EXPECT_THAT(refusal(rig, images, [](auto& desc, auto&) { desc.format.height = 16000; }),
                names("invalid", "plane 0: handle"));
    EXPECT_EQ(rig.device.info().device_copies, 0);
  });
}

TEST(Vulkan, BadExportsAreRefused) {
  on_each_rig(Sharing::kExported, [](VulkanRig& rig) {
    const Room room = rig.in_buffer(nv12().reference[0]);
    const FileDescriptor memory(memfd_create("frame", 0));
    ASSERT_EQ(ftruncate(memory.get(), 1 << 16), 0);
    EXPECT_THAT(refusal(rig, room, [&](auto&, auto& plane) { plane.fd = memory.get(); }),
                names("invalid", "plane 1: fd"));
    EXPECT_THAT(refusal(rig, room, [](auto&, auto& plane) { plane.flags = ISOBIT_PLANE_OPTIMAL_TILING; }),
                names("unsupported", "plane 1: flags"));
    const auto as_dma_buf = [&](auto& desc, auto& plane) {
      desc.memory = ISOBIT_MEMORY_DMA_BUF;
      desc.planes[0].fd = plane.fd = memory.get();
    };
    EXPECT_THAT(refusal(rig, room, as_dma_buf), HasSubstr("dma-buf"));

    // A handle means nothing to a device that the library opened.
    const auto as_handle = [](auto& desc, auto& plane) {
      desc.memory = ISOBIT_MEMORY_VULKAN_BUFFER;
      desc.planes[0].handle = plane.handle = 1;
    };
    EXPECT_THAT(refusal(rig, room, as_handle), names("unsupported", "Vulkan buffer"));
    EXPECT_THAT(refusal(rig, room,
                        [](auto&, auto& plane) {
                          plane.acquire = {ISOBIT_FENCE_VULKAN_TIMELINE, -1, 1};
                        }),
                names("unsupported", "plane 1: acquire"));
  });
}

TEST(Vulkan, ABadContextIsRefused) {
  on_each_rig(Sharing::kNone, [](VulkanRig& rig) {
    std::vector<const char*> extensions;
    isobit_context context = context_of(*rig.producer, extensions);
    context.queue_family = 15;
    EXPECT_THAT(failure_of([&] { return api::Device("vulkan", context); }), names("invalid", "queue_family"));
    context.instance = nullptr;
    EXPECT_THAT(failure_of([&] { return api::Device("vulkan", context); }), names("invalid", "instance"));
  });
}

TEST(Vulkan, GlTexturesScoreAsHostFramesDo) {
  const auto gl = EglProducer::open();
  if (!gl) GTEST_SKIP() << "needs EGL";
  on_each_rig(Sharing::kNone, [&](VulkanRig& rig) {
    const auto import = [&](const StoredFrame& frame) {
      isobit_frame_desc desc = frame.blank_desc();
      desc.memory = ISOBIT_MEMORY_GL_TEXTURE;
      for (size_t i = 0; i < frame.planes.size(); ++i) {
        const StoredPlane& plane = frame.planes[i];
        const auto texture =
            gl->make_texture(plane.row_bytes / plane.texel_bytes, plane.rows, plane.texel_bytes, 1);
        gl->write(texture, plane.texel_bytes, plane.bytes);
        desc.planes[i].handle = texture.handle;
      }
      desc.planes[0].acquire = {ISOBIT_FENCE_GL_SYNC, -1, gl->add_sync().handle};
      return api::Frame(rig.device, desc);
    };
    const std::string failure = failure_of([&] { expect_same_bits(rig.device, nv12(), import); });
    if (failure.empty()) return;
    ASSERT_THAT(failure, StartsWith("unsupported"));
    GTEST_SKIP() << failure;
  });
}

}  // namespace
}  // namespace isobit::test
