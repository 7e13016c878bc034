#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "base/sha256.h"
#include "pieces.h"
#include "support/devices.h"
#include "support/support.h"

namespace isobit::codec {
namespace {

using test::message_of;
using testing::HasSubstr;

constexpr Colour kRgb = {.matrix = Colour::Matrix::kRgb, .full_range = true};

void expect_round_trip(const Clip& clip, const Settings& settings) {
  SCOPED_TRACE(fmt::format("{}, range {}, quantiser {}", clip[0].picture.format.describe(), settings.range,
                           settings.quantiser));
  const Coded coded = encode(clip, settings);
  const Decoded decoded = decode(coded);
  EXPECT_TRUE(decoded.base == coded.decoded);
  EXPECT_TRUE(decoded.refined == samples_of(clip));
}

int largest_error(const Coded& coded) {
  int largest = 0;
  for (size_t i = 0; i < coded.decoded.size(); ++i)
    largest = std::max(
        largest, std::abs(static_cast<uint8_t>(coded.decoded[i]) - static_cast<uint8_t>(coded.originals[i])));
  return largest;
}

TEST(Codec, GivesBackEveryFormatExactly) {
  std::mt19937 random(7);
  constexpr std::array kQuantisers = {1, 5, 20, kMaxQuantiser};
  for (int depth = 8; depth <= 16; ++depth) {
    for (int layout = 0; layout < 5; ++layout) {
      for (const Content content : {Content::kPan, Content::kNoise, Content::kExtremes, Content::kWhite}) {
        const Format format{static_cast<int>(1 + random() % 40), static_cast<int>(1 + random() % 40),
                            static_cast<Chroma>(std::min(layout, 3)), depth, layout == 4 ? kRgb : Colour{}};
        const Settings settings{static_cast<int>(random() % 6), kQuantisers[random() % kQuantisers.size()]};
        expect_round_trip(make_clip(format, 4, content, random()), settings);
      }
    }
  }
}

TEST(Codec, TakesTheSmallestAndLongestSides) {
  for (const auto& [width, height] : {std::pair(1, 1), {2, 1}, {kMaxDimension, 1}, {1, kMaxDimension}})
    expect_round_trip(make_clip({width, height}, 2, Content::kNoise), {.range = 1});
  expect_round_trip(make_clip({20, 20}, 2, Content::kNoise), {.range = kMaxRange});
}

TEST(Codec, CarriesOnAcrossGroups) {
  for (const int frames : {1, 63, 64, 65, 129})
    expect_round_trip(make_clip({18, 9}, frames, Content::kPan), {.range = 2});
}

TEST(Codec, HandsOnEachGroupBeforeThePieceEnds) {
  const Clip clip = make_clip({16, 16}, 1, Content::kNoise);
  int pictures = 0;
  size_t bytes = 0;
  const Sink count = [&](std::span<const std::byte> data) { bytes += data.size(); };
  Encoder encoder({16, 16}, {.range = 0}, cpu(),
                  {count, count, [&](const Picture&, const Picture&) { ++pictures; }});
  for (int group = 1; group <= 3; ++group) {
    bytes = 0;
    for (int i = 0; i < 64; ++i) encoder.add(clip[0]);
    EXPECT_EQ(pictures, 64 * group);
    EXPECT_GT(bytes, 0U);
    EXPECT_EQ(clip[0].owner.use_count(), 1);
  }
}

TEST(Codec, KeepsTheBaseNearItsOriginal) {
  for (const Content content : {Content::kPan, Content::kNoise, Content::kExtremes}) {
    const Clip clip = make_clip({33, 31}, 4, content);
    EXPECT_LE(largest_error(encode(clip, {2, 1})), 2);
    EXPECT_LE(largest_error(encode(clip, {2, 20})), 40);
  }
}

TEST(Codec, TheBaseDoesNotDependOnTheRefinement) {
  const Clip clip = make_clip({33, 31, Chroma::k422, 10}, 4, Content::kPan);
  const Coded alone = encode(clip, {.range = 2}, cpu(), false);
  EXPECT_EQ(alone.base, encode(clip, {.range = 2}).base);
  EXPECT_TRUE(decode(alone).base == alone.decoded);
}

TEST(Codec, RepeatedFramesCostLittle) {
  const Coded one = encode(make_clip({64, 64}, 1, Content::kStill), {.range = 2});
  const Coded nine = encode(make_clip({64, 64}, 9, Content::kStill), {.range = 2});
  EXPECT_LT(nine.base.size(), one.base.size() * 5 / 4);
  EXPECT_LT(nine.refinement.size(), one.refinement.size() * 3 / 2);
}

TEST(Codec, FollowsMotion) {
  const Frame whole = make_clip({136, 112, Chroma::k400}, 1, Content::kNoise)[0];
  Clip clip(8, whole);
  for (int i = 0; i < 8; ++i) {
    Picture& window = clip[i].picture;
    window.format.width = window.format.height = 96;
    window.planes[0] = {whole.writable_row(0, 2 * i) + 5 * (7 - i), window.planes[0].pitch, 96, 96};
  }
  EXPECT_LT(encode(clip, {.range = 5}).base.size(), encode(clip, {.range = 1}).base.size() / 2);
}

TEST(Codec, MakesTheOriginalByTheDocumentedRule) {
  const auto original = [](const Format& format, const std::vector<std::vector<uint16_t>>& planes) {
    Frame frame{{format, {}}, nullptr};
    for (int i = 0; i < format.planes(); ++i)
      frame.picture.planes[i] = {reinterpret_cast<const std::byte*>(planes[i].data()),
                                 2 * format.plane_width(i), format.plane_width(i), format.plane_height(i)};
    const std::string samples = encode({frame}).originals;
    return std::vector<uint8_t>(samples.begin(), samples.end());
  };
  using testing::ElementsAre;
  EXPECT_THAT(original({3, 1, Chroma::k444, 10}, {{1, 2, 1023}, {4, 8, 402}, {0, 3, 1022}}),
              ElementsAre(0, 1, 255, 2, 101, 0, 255));
  EXPECT_THAT(original({1, 2, Chroma::k422, 9}, {{3, 4}, {2, 4}, {9, 0}}), ElementsAre(2, 2, 2, 2));
  EXPECT_THAT(original({1, 1, Chroma::k400, 16}, {{0x1280}}), ElementsAre(0x13, 128, 128));
  EXPECT_THAT(original({1, 1, Chroma::k444, 10, kRgb}, {{1023}, {0}, {0}}), ElementsAre(63, 102, 240));
  EXPECT_EQ(base_format({1, 1, Chroma::k444, 10, kRgb}), (Format{1, 1}));
}

TEST(Codec, GivesTheSameBytesOnEveryFabric) {
  const Clip clip = make_clip({35, 19, Chroma::k420, 10}, 4, Content::kPan);
  const Settings settings{3, 6};
  const Coded expected = encode(clip, settings);
  const auto check = [&](plan::Operations& operations) {
    const Coded coded = encode(clip, settings, operations);
    EXPECT_EQ(coded.base, expected.base);
    EXPECT_EQ(coded.refinement, expected.refinement);
    EXPECT_TRUE(decode(expected, operations).base == expected.decoded);
  };
  ThreadPool pool(3);
  for (const char* fabric : {"reference", "cpu"}) {
    plan::Operations operations(engine::FabricName::parse(fabric), pool);
    pool.parallel_for(3, [&](size_t) { check(operations); });
  }
  test::Devices devices = {fabric::open_emulator()};
  test::add_gpus(devices);
  for (const auto& device : devices) {
    plan::Operations operations(device, pool);
    check(operations);
  }
}

// Packages that were made alike must stay alike, so the encoder's choices are pinned too.
TEST(Codec, EncodesAsItAlwaysHas) {
  const Coded coded = encode(make_clip({50, 34, Chroma::k420, 10}, 5, Content::kPan));
  const auto hash = [](const Data& data) {
    return sha256({reinterpret_cast<const char*>(data.data()), data.size()});
  };
  EXPECT_EQ(hash(coded.base), "43633f72003d06a5aafcacd84a2bfaf5635c3c586367c7a2a84f73e0f3ec19d2");
  EXPECT_EQ(hash(coded.refinement), "a4d3a6d361532e7f570b69201160b61f3914cbde378dbc29fdf193c26f41631a");
}

TEST(Codec, RefusesMisuse) {
  const Clip clip = make_clip({8, 8}, 1, Content::kNoise);
  const Sink ignore = [](std::span<const std::byte>) {};
  const auto refusal = [&](const Format& format, const Settings& settings) {
    return message_of<UsageError>([&] { Encoder(format, settings, cpu(), {ignore, {}, {}}).add(clip[0]); });
  };
  EXPECT_THAT(refusal({8, 8}, {.range = -1}), HasSubstr("range -1"));
  EXPECT_THAT(refusal({8, 8}, {.range = kMaxRange + 1}), HasSubstr("range 65"));
  EXPECT_THAT(refusal({8, 8}, {.quantiser = 0}), HasSubstr("quantiser 0"));
  EXPECT_THAT(refusal({8, 8}, {.quantiser = 256}), HasSubstr("quantiser 256"));
  EXPECT_THAT(refusal({0, 8}, {}), HasSubstr("0x8"));
  EXPECT_THAT(refusal({8, 8, Chroma::k444}, {}), HasSubstr("cannot take a frame of 8x8 yuv420p"));
  EXPECT_THROW(Encoder({8, 8}, {}, cpu(), {ignore, {}, {}}).finish(), UsageError);
}

}  // namespace
}  // namespace isobit::codec
