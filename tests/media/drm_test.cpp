#include "media/hardware/drm.h"

#include "media/hardware/hardware.h"
#include "support/support.h"

namespace isobit::media {
namespace {

using kernels::PixelLayout;
using kernels::Tiling;
using ::testing::HasSubstr;

constexpr uint64_t kYTiled = 0x0100000000000002;
constexpr uint64_t kTile4 = 0x0100000000000009;
const Format kHd{.width = 1920, .height = 1080};

// As Intel's driver exports NV12: one object, and a layer for each plane.
AVDRMFrameDescriptor nv12(uint64_t modifier, ptrdiff_t pitch = 1920) {
  AVDRMFrameDescriptor descriptor{};
  descriptor.nb_objects = 1;
  descriptor.objects[0] = {7, static_cast<size_t>(pitch) * (1088 + 544), modifier};
  descriptor.nb_layers = 2;
  descriptor.layers[0] = {0, 1, {{0, 0, pitch}}};
  descriptor.layers[1] = {0, 1, {{0, pitch * 1088, pitch}}};
  return descriptor;
}

std::string drm_refusal(const AVDRMFrameDescriptor& descriptor) {
  return test::message_of<InputError>([&] { drm_planes(descriptor, PixelLayout::kSemiPlanar, kHd); });
}

TEST(Drm, TiledPlanesCountTheirWholeTiles) {
  for (const auto& [modifier, tiling] : {std::pair(kYTiled, Tiling::kIntelY), {kTile4, Tiling::kIntel4}}) {
    const std::vector<DrmPlane> planes = drm_planes(nv12(modifier), PixelLayout::kSemiPlanar, kHd);
    ASSERT_EQ(planes.size(), 2);
    EXPECT_EQ(planes[1].tiling, tiling);
    const fabric::ExternalPlane& chroma = planes[1].memory;
    EXPECT_EQ(chroma.kind, fabric::MemoryKind::kDmaBuf);
    EXPECT_EQ(chroma.fd, 7);
    EXPECT_EQ(chroma.offset, 1920 * 1088);
    EXPECT_EQ(chroma.size, 1920 * 1632);
    EXPECT_EQ(chroma.rows, 544);
  }
}

TEST(Drm, PlanesMayShareALayerAndHaveObjectsOfTheirOwn) {
  AVDRMFrameDescriptor descriptor{};
  descriptor.nb_objects = 2;
  descriptor.objects[0] = {3, 0, 0};
  descriptor.objects[1] = {4, 0, 0};
  descriptor.nb_layers = 1;
  descriptor.layers[0] = {0, 2, {{0, 0, 4096}, {1, 64, 3840}}};
  const std::vector<DrmPlane> planes =
      drm_planes(descriptor, PixelLayout::kSemiPlanar, {.width = 1920, .height = 1080, .depth = 10});
  EXPECT_EQ(planes.at(0).memory.pitch, 4096);
  EXPECT_EQ(planes.at(1).tiling, Tiling::kLinear);
  EXPECT_EQ(planes.at(1).memory.fd, 4);
  EXPECT_EQ(planes.at(1).memory.row_bytes, 3840);
  EXPECT_EQ(planes.at(1).memory.rows, 540);
}

TEST(Drm, ARefusalNamesThePlaneAndTheField) {
  for (const uint64_t modifier : {0x0100000000000001UL, 0x0100000000000007UL, 0x00ffffffffffffffUL}) {
    EXPECT_THAT(drm_refusal(nv12(modifier)), HasSubstr("plane 0: modifier"));
  }
  EXPECT_THAT(drm_refusal(nv12(0, 1900)), HasSubstr("plane 0: pitch"));
  EXPECT_THAT(drm_refusal(nv12(kTile4, 1984)), HasSubstr("plane 0: pitch"));
  AVDRMFrameDescriptor descriptor = nv12(kTile4);
  --descriptor.objects[0].size;
  EXPECT_THAT(drm_refusal(descriptor), HasSubstr("plane 1: size"));
  descriptor.layers[1].planes[0].object_index = 1;
  EXPECT_THAT(drm_refusal(descriptor), HasSubstr("plane 1: object"));
  descriptor.nb_layers = 1;
  EXPECT_THAT(drm_refusal(descriptor), HasSubstr("planes: there are 1"));
}

TEST(Surface, OneThatLosesChromaOrBitsIsRefused) {
  EXPECT_EQ(surface_layout("p016le", {2, 2, Chroma::k420, 12}), PixelLayout::kSemiPlanar);
  EXPECT_EQ(surface_layout("yuv444p16le", {2, 2, Chroma::k444, 10}), PixelLayout::kPlanarHigh);
  EXPECT_THROW(surface_layout("nv12", {2, 2, Chroma::k444, 8}), Error);
  EXPECT_THROW(surface_layout("nv12", {2, 2, Chroma::k420, 10}), Error);
  EXPECT_THROW(surface_layout("p010le", {2, 2, Chroma::k420, 12}), Error);
  EXPECT_THROW(surface_layout("p010le", {2, 2, Chroma::k420, 8}), Error);
}

}  // namespace
}  // namespace isobit::media
