#include "kernels/ingest/ingest.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "support/support.h"

namespace isobit::kernels {
namespace {

#include "kernels/ingest/address-generic.h"

using enum PixelLayout;
using testing::HasSubstr;
using testing::Optional;
using testing::StartsWith;
using Samples = std::vector<std::vector<int>>;

constexpr Colour kRgbColour{.matrix = Colour::Matrix::kRgb, .full_range = true};

// The planes of a picture that is one row high. The stored ones start at odd addresses.
template <class Word>
Samples unpack_row(PixelLayout layout, const Format& format, const std::vector<std::vector<Word>>& stored) {
  const std::vector<StoredPlane> expected = stored_planes(layout, format);
  EXPECT_EQ(expected.size(), stored.size());
  std::vector<std::vector<std::byte>> bytes(stored.size(), std::vector<std::byte>(1));
  std::vector<HostPlane> planes;
  for (size_t i = 0; i < stored.size(); ++i) {
    std::ranges::copy(std::as_bytes(std::span(stored[i])), std::back_inserter(bytes[i]));
    EXPECT_EQ(expected.at(i).row_bytes, bytes[i].size() - 1) << name_of(layout);
    planes.push_back({&bytes[i][1], bytes[i].size() - 1});
  }
  FramePool pool(format);
  const Frame frame = unpack(pool, layout, planes);
  Samples samples(format.planes());
  for (int plane = 0; plane < format.planes(); ++plane) {
    for (int x = 0; x < format.plane_width(plane); ++x)
      samples[plane].push_back(frame.picture.sample(plane, x, 0));
  }
  return samples;
}

constexpr uint32_t word_of(uint32_t low, uint32_t middle, uint32_t high) {
  return low | middle << 10 | high << 20 | 3U << 30;
}

TEST(Unpack, FindsTheSamplesOfSubsampledLayouts) {
  const Samples expected = {{1, 2, 3}, {4, 5}, {6, 7}};
  const Format eight{3, 1, Chroma::k422, 8};
  EXPECT_EQ(unpack_row<uint8_t>(kPlanar, eight, {{1, 2, 3}, {4, 5}, {6, 7}}), expected);
  EXPECT_EQ(unpack_row<uint8_t>(kSemiPlanar, eight, {{1, 2, 3}, {4, 6, 5, 7}}), expected);
  EXPECT_EQ(unpack_row<uint8_t>(kYuyv, eight, {{1, 4, 2, 6, 3, 5, 9, 7}}), expected);
  EXPECT_EQ(unpack_row<uint8_t>(kUyvy, eight, {{4, 1, 6, 2, 5, 3, 7, 9}}), expected);
  const Format twelve{3, 1, Chroma::k422, 12};
  EXPECT_EQ(unpack_row<uint16_t>(kPlanarHigh, twelve, {{0x1f, 0x2f, 0x30}, {0x4f, 0x50}, {0x6f, 0x70}}),
            expected);
  EXPECT_EQ(unpack_row<uint16_t>(kSemiPlanar, twelve, {{0x1f, 0x2f, 0x30}, {0x4f, 0x6f, 0x50, 0x70}}),
            expected);
  EXPECT_EQ(unpack_row<uint16_t>(kYuyv, twelve, {{0x1f, 0x4f, 0x2f, 0x6f, 0x30, 0x50, 0x90, 0x70}}),
            expected);
}

TEST(Unpack, FindsTheSamplesOfV210) {
  EXPECT_EQ(unpack_row<uint32_t>(kV210, {7, 1, Chroma::k422, 10},
                                 {{word_of(601, 1, 901), word_of(2, 602, 3), word_of(902, 4, 603),
                                   word_of(5, 903, 1023), word_of(604, 7, 904), 0, 0, 0}}),
            Samples({{1, 2, 3, 4, 5, 1023, 7}, {601, 602, 603, 604}, {901, 902, 903, 904}}));
}

TEST(Unpack, FindsTheSamplesOfFullLayouts) {
  const Samples expected = {{1, 2}, {3, 4}, {5, 6}};
  const auto format = [](int depth, Colour colour = {}) { return Format{2, 1, Chroma::k444, depth, colour}; };
  EXPECT_EQ(unpack_row<uint8_t>(kAyuv, format(8), {{9, 1, 3, 5, 9, 2, 4, 6}}), expected);
  EXPECT_EQ(unpack_row<uint8_t>(kVuyx, format(8), {{5, 3, 1, 9, 6, 4, 2, 9}}), expected);
  EXPECT_EQ(unpack_row<uint32_t>(kY410, format(10), {{word_of(3, 1, 5), word_of(4, 2, 6)}}), expected);
  EXPECT_EQ(unpack_row<uint16_t>(kXv36, format(12), {{0x3f, 0x1f, 0x5f, 9, 0x40, 0x20, 0x60, 9}}), expected);
  EXPECT_EQ(unpack_row<uint16_t>(kSemiPlanar, format(16), {{1, 2}, {3, 5, 4, 6}}), expected);
  EXPECT_EQ(unpack_row<uint8_t>(kRgb, format(8, kRgbColour), {{1, 3, 5, 2, 4, 6}}), expected);
  EXPECT_EQ(unpack_row<uint16_t>(kRgba, format(16, kRgbColour), {{1, 3, 5, 9, 2, 4, 6, 9}}), expected);
  EXPECT_EQ(unpack_row<uint8_t>(kBgra, format(8, kRgbColour), {{5, 3, 1, 9, 6, 4, 2, 9}}), expected);
}

TEST(Unpack, ClampsSamplesAboveTheDepth) {
  EXPECT_EQ(unpack_row<uint16_t>(kPlanar, {3, 1, Chroma::k400, 10}, {{1022, 1024, 0xffff}}),
            Samples({{1022, 1023, 1023}}));
}

TEST(Tiling, HasIntelsAddresses) {
  struct Place {
    uint32_t x, y, intel_y, intel_4;
  };
  for (const auto [x, y, intel_y, intel_4] : {Place{16, 0, 0x200, 0x40},
                                              {48, 0, 0x600, 0xc0},
                                              {64, 0, 0x800, 0x200},
                                              {0, 1, 0x10, 0x10},
                                              {0, 4, 0x40, 0x100},
                                              {0, 8, 0x80, 0x400},
                                              {200, 45, 0x108d8, 0x10718},
                                              {1919, 1079, 0x1fdf7f, 0x1fdbff}}) {
    EXPECT_EQ(byte_address(Tiling::kIntelY, x, y, 1920U), intel_y) << x << ", " << y;
    EXPECT_EQ(byte_address(Tiling::kIntel4, x, y, 1920U), intel_4) << x << ", " << y;
  }
}

TEST(Tiling, IsUndoneOnTheHost) {
  FramePool pool({200, 45, Chroma::k400});
  for (const Tiling tiling : {Tiling::kIntelY, Tiling::kIntel4}) {
    constexpr uint32_t kPitch = 384;
    std::vector<std::byte> bytes(stored_planes(kPlanar, pool.format())[0].span_bytes(tiling, kPitch));
    for (uint32_t i = 0; i < 200 * 45; ++i)
      bytes.at(byte_address(tiling, i % 200, i / 200, kPitch)) = static_cast<std::byte>(i % 251);
    const Frame frame = unpack(pool, kPlanar, std::array{HostPlane{bytes.data(), kPitch, tiling}});
    for (int i = 0; i < 200 * 45; ++i) ASSERT_EQ(frame.picture.sample(0, i % 200, i / 200), i % 251);
  }
}

TEST(Tiling, KnowsOnlyPlainModifiers) {
  std::set<uint64_t> codes;
  for (uint64_t code = 0; code < 32; ++code) {
    if (tiling_of_modifier(uint64_t{1} << 56 | code)) codes.insert(code);
  }
  EXPECT_THAT(codes, testing::ElementsAre(2, 9));
  EXPECT_EQ(tiling_of_modifier(0), Tiling::kLinear);
  EXPECT_EQ(tiling_of_modifier(0x0100000000000009), Tiling::kIntel4);
  EXPECT_EQ(tiling_of_modifier(0x00ffffffffffffff), std::nullopt);
}

TEST(Layout, RefusalsNameTheField) {
  EXPECT_THAT(layout_refusal(kPlanar, {0, 8}), Optional(StartsWith("size")));
  EXPECT_THAT(layout_refusal(kPlanar, {8, 8, Chroma::k420, 40}), Optional(StartsWith("depth")));
  EXPECT_THAT(layout_refusal(kPlanarHigh, {8, 8}), Optional(StartsWith("depth")));
  EXPECT_THAT(layout_refusal(kV210, {8, 8, Chroma::k422, 12}), Optional(StartsWith("depth")));
  EXPECT_THAT(layout_refusal(kYuyv, {8, 8}), Optional(StartsWith("chroma")));
  EXPECT_THAT(layout_refusal(kSemiPlanar, {8, 8, Chroma::k400}), Optional(StartsWith("chroma")));
  EXPECT_THAT(layout_refusal(kPlanar, {8, 8, Chroma::k420, 8, kRgbColour}), Optional(StartsWith("chroma")));
  EXPECT_THAT(layout_refusal(kBgra, {8, 8, Chroma::k444}), Optional(StartsWith("matrix")));
  EXPECT_THAT(layout_refusal(kAyuv, {8, 8, Chroma::k444, 8, kRgbColour}), Optional(StartsWith("matrix")));
  const StoredPlane plane{100, 8};
  EXPECT_THAT(plane.pitch_refusal(Tiling::kLinear, 99), Optional(HasSubstr("less than a row")));
  EXPECT_THAT(plane.pitch_refusal(Tiling::kIntel4, 192), Optional(HasSubstr("tile")));
  FramePool pool({8, 8});
  EXPECT_THROW(unpack(pool, kSemiPlanar, std::array{HostPlane{nullptr, 8}}), InputError);
}

TEST(Ingest, AlignedPlanesTakeTheFastProgramsAndShareLaunches) {
  const SourcePlane plane{.buffer_size = 1 << 20, .pitch = 1280};
  std::vector<Ingestion> pictures(6, {{576, 324, Chroma::k420, 10}, kSemiPlanar, {plane, plane}, {}, 0, 3});
  const auto names = [&] {
    std::vector<std::string> launched;
    for (const Launch& launch : ingest(pictures)) launched.push_back(launch.program->name);
    return launched;
  };
  EXPECT_THAT(names(), testing::ElementsAre("ingest_bytes2_aligned", "ingest_bytes2_pairs"));
  pictures[3].from[0].offset = 2;
  EXPECT_THAT(names(),
              testing::ElementsAre("ingest_bytes2_aligned", "ingest_bytes2_pairs", "ingest_bytes2_any"));
}

}  // namespace
}  // namespace isobit::kernels
