#include "kernels/prores/prores.h"

#include <optional>
#include <random>

#include "base/error.h"
#include "kernels/prores/example.h"
#include "kernels/targets.h"
#include "support/support.h"

namespace isobit::kernels::prores {
namespace {

using Body = decltype(&reference);

// Gives the samples of the planes in turn, or nothing if the frame is damaged.
std::optional<std::vector<int>> decoded_by(Body body, std::string bytes, int depth, int planes = 3) {
  const size_t size = bytes.size();
  bytes.append(kPadding, '\xff');
  const Packet packet = parse(std::as_bytes(std::span(bytes)).first(size), depth);
  const Frame frame = FramePool(packet.format).take();
  if (!body(packet, packet.slices, planes, frame)) return std::nullopt;
  std::vector<int> samples;
  for (const Plane& plane : std::span(frame.picture.planes).first(planes)) {
    for (int y = 0; y < plane.height; ++y)
      samples.insert(samples.end(), plane.row<uint16_t>(y), plane.row<uint16_t>(y) + plane.width);
  }
  return samples;
}

// A frame of 16 by 16 whose samples are known from FFmpeg's C decoder.
std::string known_frame() {
  const std::string hex =
      "0000003d69637066001400007465737400100010800001010100000040000000"
      "2100010000173003000c00033a1b4a2049c10c0368020b804788c09a80";
  std::string bytes;
  for (size_t at = 0; at < hex.size(); at += 2)
    bytes += static_cast<char>(std::stoi(hex.substr(at, 2), nullptr, 16));
  return bytes;
}

TEST(Prores, TheReferenceGivesKnownSamples) {
  const auto row = [](int depth, int first) {
    const std::vector<int> samples = decoded_by(reference, known_frame(), depth).value();
    return std::vector(samples.begin() + first, samples.begin() + first + 8);
  };
  EXPECT_THAT(row(10, 0), testing::ElementsAre(540, 542, 547, 553, 559, 565, 569, 572));
  EXPECT_THAT(row(10, 256), testing::ElementsAre(508, 508, 507, 505, 504, 502, 501, 501));
  EXPECT_THAT(row(12, 0), testing::ElementsAre(2160, 2169, 2187, 2210, 2236, 2259, 2277, 2286));
  EXPECT_THAT(row(12, 256), testing::ElementsAre(2032, 2030, 2026, 2021, 2015, 2010, 2006, 2003));
}

TEST(Prores, AFrameThatIsCutOrLacksItsSecondFieldIsRefused) {
  std::string frame = known_frame();
  for (size_t size = 0; size < frame.size(); ++size)
    EXPECT_THROW(decoded_by(reference, frame.substr(0, size), 10), InputError) << size;
  frame[20] |= 4;
  EXPECT_THROW(decoded_by(reference, frame, 10), InputError);
}

TEST(Prores, EveryVectorTargetGivesTheReferencesSamplesAndVerdicts) {
  std::mt19937 random(1);
  int damaged = 0;
  for (uint32_t seed = 0; seed < 48; ++seed) {
    std::string frame = write_example(kExamples[seed % kExamples.size()], seed);
    const int depth = seed / 4 % 2 == 0 ? 10 : 12;
    const int planes = seed % 3 == 0 ? 1 : 3;
    const bool is_changed = seed >= 16;
    if (is_changed) {
      const Slice slice = parse(std::as_bytes(std::span(frame)), depth).slices[1];
      frame[slice.starts[0] + random() % slice.size(0)] = static_cast<char>(random());
    }
    const std::optional<std::vector<int>> expected = decoded_by(reference, frame, depth, planes);
    EXPECT_TRUE(expected || is_changed) << seed;
    damaged += expected ? 0 : 1;
    for (const std::string& target : simd_targets()) {
      force_simd_target(target);
      EXPECT_TRUE(decoded_by(simd, frame, depth, planes) == expected) << target << " " << seed;
    }
  }
  force_simd_target(simd_targets().front());
  EXPECT_GT(damaged, 0);
}

}  // namespace
}  // namespace isobit::kernels::prores
