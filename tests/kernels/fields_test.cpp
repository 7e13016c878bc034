#include "kernels/fields/fields.h"

#include <array>
#include <cstring>
#include <random>
#include <vector>

#include "kernels/patterns.h"
#include "kernels/targets.h"
#include "support/support.h"

namespace isobit::kernels {
namespace {

using Column = std::vector<uint8_t>;

Plane column_plane(const Column& column) {
  return {reinterpret_cast<const std::byte*>(column.data()), 1, 1, static_cast<int>(column.size())};
}

Column deinterlaced(const Column& past, const Column& present, const Column& coming, int kept,
                    bool is_first) {
  Column made(present.size());
  deinterlace_reference({{column_plane(past), column_plane(present), column_plane(coming), 8, kept},
                         is_first,
                         reinterpret_cast<std::byte*>(made.data()),
                         1});
  return made;
}

TEST(Fields, WhatIsStillKeepsEverySample) {
  const Column still = {10, 200, 30, 0, 255};
  for (const int kept : {0, 1}) EXPECT_EQ(deinterlaced(still, still, still, kept, true), still);
}

TEST(Fields, WhatMovesIsInterpolatedWithinItsMotion) {
  // The missing sample is 100 before and after, and its neighbours' mean is 16.
  EXPECT_EQ(deinterlaced({200, 100, 200}, {10, 100, 21}, {10, 100, 21}, 0, true), (Column{10, 16, 21}));
  EXPECT_EQ(deinterlaced({14, 100, 29}, {10, 100, 21}, {10, 100, 21}, 0, true), (Column{10, 94, 21}));
  // Only the field on the other side of the kept one counts.
  EXPECT_EQ(deinterlaced({10, 60, 21}, {10, 100, 21}, {10, 100, 21}, 0, true), (Column{10, 60, 21}));
  EXPECT_EQ(deinterlaced({10, 60, 21}, {10, 100, 21}, {10, 100, 21}, 0, false), (Column{10, 100, 21}));
}

TEST(Fields, TeethAreAsHighAsTheirSmallestStep) {
  const Column combed = {90, 10, 50, 20, 80};
  const Column ramp = {0, 10, 15, 20, 30};
  EXPECT_EQ(measure_combing_reference({column_plane(ramp), column_plane(combed), column_plane(combed), 8, 1}),
            (Combing{.past = 0, .present = 29, .coming = 29, .least = 0}));
}

TEST(Fields, VectorsGiveTheReference) {
  std::minstd_rand random(1);
  for (const std::string& name : simd_targets()) {
    force_simd_target(name);
    for (int i = 0; i < 120; ++i) {
      const Format format{static_cast<int>(1 + random() % 200), static_cast<int>(1 + random() % 12),
                          Chroma::k400, std::array{8, 10, 16}[i % 3]};
      FramePool pool(format);
      const std::array frames = {pool.take(), pool.take(), pool.take(), pool.take(), pool.take()};
      for (int t = 0; t < 3; ++t) paint(frames[t], Pattern::kNoise, 3 * i + t, 0, 0);
      const FieldPlanes planes{frames[0].picture.luma(), frames[1].picture.luma(), frames[2].picture.luma(),
                               format.depth, i % 2};
      ASSERT_EQ(measure_combing(planes), measure_combing_reference(planes))
          << name << " " << format.describe();
      const ptrdiff_t pitch = planes.present.pitch;
      deinterlace_reference({planes, i % 4 < 2, frames[3].writable_row(0, 0), pitch});
      deinterlace({planes, i % 4 < 2, frames[4].writable_row(0, 0), pitch});
      for (int y = 0; y < format.height; ++y) {
        ASSERT_EQ(
            std::memcmp(frames[3].writable_row(0, y), frames[4].writable_row(0, y), format.row_bytes(0)), 0)
            << name << " " << format.describe();
      }
    }
  }
  force_simd_target(simd_targets().front());
}

}  // namespace
}  // namespace isobit::kernels
