// Host memory, and the emulator's, in every layout; and what is refused.
#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "api/support.h"

namespace isobit::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

struct Layout {
  uint32_t layout;
  uint32_t chroma;
  uint32_t depth;
};

constexpr auto kLayouts = std::to_array<Layout>({
    {ISOBIT_LAYOUT_PLANAR, ISOBIT_CHROMA_420, 8},
    {ISOBIT_LAYOUT_PLANAR, ISOBIT_CHROMA_422, 10},
    {ISOBIT_LAYOUT_PLANAR, ISOBIT_CHROMA_400, 16},
    {ISOBIT_LAYOUT_PLANAR_HIGH, ISOBIT_CHROMA_444, 12},
    {ISOBIT_LAYOUT_SEMI_PLANAR, ISOBIT_CHROMA_420, 8},
    {ISOBIT_LAYOUT_SEMI_PLANAR, ISOBIT_CHROMA_420, 10},
    {ISOBIT_LAYOUT_SEMI_PLANAR, ISOBIT_CHROMA_444, 16},
    {ISOBIT_LAYOUT_YUYV, ISOBIT_CHROMA_422, 10},
    {ISOBIT_LAYOUT_UYVY, ISOBIT_CHROMA_422, 8},
    {ISOBIT_LAYOUT_V210, ISOBIT_CHROMA_422, 10},
    {ISOBIT_LAYOUT_AYUV, ISOBIT_CHROMA_444, 8},
    {ISOBIT_LAYOUT_VUYX, ISOBIT_CHROMA_444, 8},
    {ISOBIT_LAYOUT_Y410, ISOBIT_CHROMA_444, 10},
    {ISOBIT_LAYOUT_XV36, ISOBIT_CHROMA_444, 12},
    {ISOBIT_LAYOUT_RGB, ISOBIT_CHROMA_444, 8},
    {ISOBIT_LAYOUT_RGBA, ISOBIT_CHROMA_444, 16},
    {ISOBIT_LAYOUT_BGRA, ISOBIT_CHROMA_444, 8},
});

NoiseClip clip_of(const Layout& layout) {
  const bool rgb = layout.layout >= ISOBIT_LAYOUT_RGB;
  return NoiseClip(make_format(23, 17, layout.chroma, layout.depth, rgb), layout.layout, 2);
}

// Copies each frame to an odd address and pitch.
Importer padded(const api::Device& device, uint32_t memory, bool upwards = false) {
  return [&device, memory, upwards](const StoredFrame& frame) {
    isobit_frame_desc desc = frame.blank_desc();
    desc.memory = memory;
    const auto blocks = std::make_shared<std::array<std::vector<std::byte>, 3>>();
    for (size_t i = 0; i < frame.planes.size(); ++i) {
      const StoredPlane& stored = frame.planes[i];
      const auto pitch = static_cast<int64_t>(stored.row_bytes + 4 + 2 * i) | 1;
      std::vector<std::byte>& block = blocks->at(i);
      block.resize(3 + pitch * stored.rows);
      isobit_plane& plane = desc.planes[i];
      plane.handle = std::bit_cast<uint64_t>(block.data());
      plane.offset = 3 + (upwards ? pitch * (stored.rows - 1) : 0);
      plane.pitch = upwards ? -pitch : pitch;
      plane.allocation = block.size();
      stored.copy_to(&block[plane.offset], plane.pitch);
    }
    keep_until_release(desc, blocks);
    return api::Frame(device, desc);
  };
}

TEST(Import, HostMemoryScoresAlikeAtAnyAddressAndPitch) {
  const api::Device cpu("cpu");
  for (const Layout& layout : kLayouts) {
    const NoiseClip clip = clip_of(layout);
    for (const bool upwards : {false, true}) {
      EXPECT_EQ(score_clip(cpu, clip, padded(cpu, ISOBIT_MEMORY_HOST, upwards)).result().digest,
                digest_on_cpu(clip))
          << "layout " << layout.layout << " at " << layout.depth << " bits";
    }
  }
}

TEST(Import, DeviceMemoryScoresAsHostMemoryDoes) {
  const api::Device emulator("emulator");
  for (const Layout& layout : kLayouts) {
    SCOPED_TRACE(testing::Message() << "layout " << layout.layout << " at " << layout.depth << " bits");
    expect_same_bits(emulator, clip_of(layout), padded(emulator, ISOBIT_MEMORY_DEVICE_POINTER));
  }
}

// The squared error of each plane against black shows which bytes went where.
TEST(Import, LayoutsHaveTheirStatedOrder) {
  const auto errors = [](uint32_t layout, uint32_t chroma, std::array<uint8_t, 4> group) {
    NoiseClip clip(make_format(16, 16, chroma), layout, 1);
    std::ranges::fill(clip.reference[0].planes[0].bytes, std::byte{0});
    std::vector<std::byte>& bytes = clip.distorted[0].planes[0].bytes;
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = std::byte{group.at(i % 4)};
    api::Options options;
    options.set("metric", "psnr=enable_mse=true").set("fabric", "cpu");
    api::Scorer scorer({}, options, scorer_desc(clip.reference[0].format));
    scorer.submit(api::Frame({}, clip.reference[0].host_desc()),
                  api::Frame({}, clip.distorted[0].host_desc()));
    const api::Report report = scorer.finish();
    return std::array{report.pooled("mse_y"), report.pooled("mse_cb"), report.pooled("mse_cr")};
  };
  constexpr std::array<double, 3> kExpected = {1, 4, 9};
  EXPECT_EQ(errors(ISOBIT_LAYOUT_YUYV, ISOBIT_CHROMA_422, {1, 2, 1, 3}), kExpected);
  EXPECT_EQ(errors(ISOBIT_LAYOUT_UYVY, ISOBIT_CHROMA_422, {2, 1, 3, 1}), kExpected);
  EXPECT_EQ(errors(ISOBIT_LAYOUT_AYUV, ISOBIT_CHROMA_444, {9, 1, 2, 3}), kExpected);
  EXPECT_EQ(errors(ISOBIT_LAYOUT_VUYX, ISOBIT_CHROMA_444, {3, 2, 1, 9}), kExpected);
}

TEST(Import, SamplesInRangeAreBorrowedAndOthersAreClampedOnRequest) {
  const NoiseClip wild(make_format(23, 17, ISOBIT_CHROMA_420, 10));
  NoiseClip tame = wild;
  for (auto* video : {&tame.reference, &tame.distorted}) {
    for (StoredFrame& frame : *video) {
      for (StoredPlane& plane : frame.planes) {
        for (uint16_t& sample :
             std::span(reinterpret_cast<uint16_t*>(plane.bytes.data()), plane.bytes.size() / 2))
          sample = std::min<uint16_t>(sample, 1023);
      }
    }
  }
  for (const std::string fabric : {"cpu", "reference", "emulator"}) {
    const api::Device device(fabric);
    const auto import = [&](const StoredFrame& frame) { return api::Frame(device, frame.host_desc()); };
    const uint64_t uploads = fabric == "emulator" ? 8 : 0;
    const std::string digest = score_clip(device, tame, import).result().digest;
    EXPECT_EQ(device.info().host_copies, uploads);
    EXPECT_EQ(score_clip(device, wild, import).result().digest, digest);
    EXPECT_EQ(device.info().host_copies, 8 + 2 * uploads);
    EXPECT_EQ(digest, digest_on_cpu(wild));
  }
}

// A frame of zeros, but for one sample and for the padding of its rows, in which every bit is set.
api::Frame import_padded(const api::Device& device, const isobit_format& format, uint32_t memory,
                         size_t offset, uint16_t last) {
  constexpr size_t kPitch = 64;
  const auto block = std::make_shared<std::vector<uint8_t>>(offset + kPitch * (format.height + 1), 0xff);
  uint8_t* const first = block->data() + offset;
  for (size_t y = 0; y < format.height; ++y) std::fill_n(first + y * kPitch, 2 * format.width, 0);
  std::memcpy(first + (format.height - 1) * kPitch + size_t{2} * (format.width - 1), &last, 2);
  auto desc = api::sized<isobit_frame_desc>();
  desc.memory = memory;
  desc.format = format;
  desc.plane_count = 1;
  desc.planes[0].handle = std::bit_cast<uint64_t>(block->data());
  desc.planes[0].offset = offset;
  desc.planes[0].pitch = kPitch;
  desc.planes[0].allocation = block->size();
  desc.user = new std::shared_ptr(block);
  desc.on_release = [](void* user) { delete static_cast<decltype(block)*>(user); };
  try {
    return {device, desc};
  } catch (const api::Error&) {
    desc.on_release(desc.user);
    throw;
  }
}

TEST(Import, ASampleAboveTheDepthIsAnErrorThatNamesItsFrame) {
  const api::Device emulator("emulator");
  const isobit_format format = make_format(23, 17, ISOBIT_CHROMA_400, 10);
  for (const uint32_t memory : {ISOBIT_MEMORY_HOST, ISOBIT_MEMORY_DEVICE_POINTER}) {
    for (const size_t offset : {0, 1}) {
      // A deeper scorer converts each frame.
      for (const uint32_t depth : {10, 12}) {
        const auto failure = [&](uint16_t last) {
          return failure_of([&] {
            api::Scorer scorer(emulator, quick_options(),
                               scorer_desc(make_format(23, 17, ISOBIT_CHROMA_400, depth)));
            for (int frame = 0; frame < 7; ++frame) {
              scorer.submit(import_padded(emulator, format, memory, offset, 1023),
                            import_padded(emulator, format, memory, offset, frame == 5 ? last : 0));
            }
            scorer.finish();
          });
        };
        EXPECT_EQ(failure(1023), "");
        const std::string name = memory == ISOBIT_MEMORY_HOST ? "it" : "frame 5 of video 0";
        EXPECT_THAT(failure(1024),
                    testing::HasSubstr(name + " has a sample of 11 bits, above the bit depth of 10"));
      }
    }
  }
}

TEST(Import, AnotherAspectRatioNeedsStretch) {
  const api::Device cpu("cpu");
  const isobit_format wide = make_format(32, 18, ISOBIT_CHROMA_400, 10);
  const auto failure = [&](const api::Options& options, uint32_t width, uint32_t height) {
    return failure_of([&] {
      api::Scorer scorer(cpu, options, scorer_desc(wide));
      scorer.submit(
          import_padded(cpu, wide, ISOBIT_MEMORY_HOST, 0, 0),
          import_padded(cpu, make_format(width, height, ISOBIT_CHROMA_400, 10), ISOBIT_MEMORY_HOST, 0, 0));
    });
  };
  api::Options options = quick_options();
  EXPECT_EQ(failure(options, 16, 9), "");
  EXPECT_THAT(failure(options, 18, 32),
              testing::HasSubstr("video 0: its aspect ratio is not the reference's"));
  options.set("stretch", "true");
  EXPECT_EQ(failure(options, 18, 32), "");
}

TEST(Import, TiledMemoryScoresAsLinearMemoryDoes) {
  const NoiseClip clip(make_format(70, 37, ISOBIT_CHROMA_420, 10), ISOBIT_LAYOUT_SEMI_PLANAR, 2);
  const api::Device emulator("emulator");
  for (const uint32_t memory : {ISOBIT_MEMORY_HOST, ISOBIT_MEMORY_DEVICE_POINTER}) {
    const auto import = [&](const StoredFrame& frame) {
      constexpr size_t kPitch = 384;
      constexpr size_t kPlane = kPitch * 64;
      const auto block = std::make_shared<std::vector<std::byte>>(2 * kPlane);
      isobit_frame_desc desc = frame.blank_desc();
      desc.memory = memory;
      for (size_t i = 0; i < 2; ++i) {
        const StoredPlane& stored = frame.planes[i];
        for (size_t at = 0; at < stored.bytes.size(); ++at) {
          const size_t x = at % stored.row_bytes;
          const size_t y = at / stored.row_bytes;
          // A Y tile is eight columns of 16 bytes.
          block->at(i * kPlane + y / 32 * kPitch * 32 + x / 16 * 512 + y % 32 * 16 + x % 16) =
              stored.bytes[at];
        }
        desc.planes[i].handle = std::bit_cast<uint64_t>(block->data());
        desc.planes[i].offset = i * kPlane;
        desc.planes[i].pitch = kPitch;
        desc.planes[i].allocation = block->size();
        desc.planes[i].modifier = ISOBIT_MODIFIER_INTEL_Y_TILED;
      }
      keep_until_release(desc, block);
      return api::Frame(emulator, desc);
    };
    EXPECT_EQ(score_clip(emulator, clip, import).result().digest, digest_on_cpu(clip));
  }
}

TEST(Import, RefusalsNameTheInputDevicePlaneAndField) {
  struct Case {
    const char* status;
    const char* cause;
    void (*spoil)(isobit_frame_desc&);
  };
  using Desc = isobit_frame_desc;
  const auto cases = std::to_array<Case>({
      {"invalid", "width: 0", [](Desc& d) { d.format.width = 0; }},
      {"invalid", "height: 4294967295", [](Desc& d) { d.format.height = UINT32_MAX; }},
      {"invalid", "chroma:", [](Desc& d) { d.format.chroma = 4; }},
      {"invalid", "layout:", [](Desc& d) { d.layout = 13; }},
      {"invalid", "depth:", [](Desc& d) { d.layout = ISOBIT_LAYOUT_V210; }},
      {"invalid", "range: RGB must", [](Desc& d) { d.format.matrix = ISOBIT_MATRIX_RGB; }},
      {"invalid", "reserved:", [](Desc& d) { d.format.reserved[2] = 1; }},
      {"invalid", "primaries:", [](Desc& d) { d.format.primaries = 6; }},
      {"invalid", "plane_count:", [](Desc& d) { d.plane_count = 2; }},
      {"invalid", "memory:", [](Desc& d) { d.memory = 11; }},
      {"invalid", "plane 2: handle:", [](Desc& d) { d.planes[2].handle = 0; }},
      {"invalid", "plane 1: pitch:", [](Desc& d) { --d.planes[1].pitch; }},
      {"invalid", "plane 0: pitch:", [](Desc& d) { d.planes[0].pitch = INT64_MIN; }},
      {"invalid", "plane 0: offset:", [](Desc& d) { d.planes[0].pitch *= -1; }},
      {"invalid", "plane 2: allocation:", [](Desc& d) { --d.planes[2].allocation; }},
      {"invalid", "plane 1: allocation:", [](Desc& d) { d.planes[1].offset = UINT64_MAX; }},
      {"invalid", "plane 0: pitch:", [](Desc& d) { d.planes[0].modifier = ISOBIT_MODIFIER_INTEL_4_TILED; }},
      {"invalid", "plane 1: acquire: handle:", [](Desc& d) { d.planes[1].acquire.kind = ISOBIT_FENCE_HOST; }},
      {"unsupported", "flags:", [](Desc& d) { d.flags = 4; }},
      {"unsupported", "plane 1: modifier:", [](Desc& d) { d.planes[1].modifier = 0x00ffffffffffffff; }},
      {"unsupported", "memory: Win32", [](Desc& d) { d.memory = ISOBIT_MEMORY_METAL_TEXTURE; }},
      {"unsupported", "memory: this device takes no CUDA array",
       [](Desc& d) { d.memory = ISOBIT_MEMORY_CUDA_ARRAY; }},
      {"unsupported", "plane 0: acquire: Win32",
       [](Desc& d) { d.planes[0].acquire.kind = ISOBIT_FENCE_WIN32; }},
      {"unsupported", "plane 2: acquire: this device takes no CUDA event",
       [](Desc& d) {
         d.planes[2].acquire = {ISOBIT_FENCE_CUDA_EVENT, 0, 1, 0, 0};
       }},
  });
  const NoiseClip clip(make_format(23, 17));
  const api::Device cpu("cpu");
  for (const Case& refused : cases) {
    isobit_frame_desc desc = clip.reference[0].host_desc();
    desc.label = "camera 2";
    desc.on_release = [](void*) { ADD_FAILURE() << "a failed import was released"; };
    refused.spoil(desc);
    EXPECT_THAT(failure_of([&] { api::Frame::try_import(cpu, desc); }),
                StartsWith(std::string(refused.status) + ": camera 2 on cpu: " + refused.cause));
  }
}

TEST(Import, DeviceMemoryIsForScorersOfItsDevice) {
  const NoiseClip clip(make_format(23, 17));
  const api::Device emulator("emulator");
  EXPECT_NE(emulator.info().memory_kinds & 1 << ISOBIT_MEMORY_DEVICE_POINTER, 0);
  EXPECT_THAT(failure_of([&] {
                score_clip(api::Device("cpu"), clip, padded(emulator, ISOBIT_MEMORY_DEVICE_POINTER));
              }),
              AllOf(StartsWith("unsupported: reference: frame 0"), HasSubstr("emulator")));
}

}  // namespace
}  // namespace isobit::test
