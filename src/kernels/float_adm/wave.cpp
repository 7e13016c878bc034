// One launch a scale. A thread transforms and decouples a few positions of one pair of frames, and takes its
// neighbours' masking from local memory. A tile's outermost positions serve only as neighbours.
#include <vector>

#include <fmt/core.h>

#include "kernels/adm/definition.h"
#include "kernels/float_adm/float_adm.h"
#include "kernels/parts/float_planes.h"
#include "kernels/parts/float_pyramid.h"
#include "kernels/parts/group_sums.h"

namespace isobit::kernels {
namespace {

using namespace wave;

#include "kernels/float_adm/pixel-generic.h"

constexpr uint32_t kSide = 32;
constexpr uint32_t kInner = kSide - 2;
constexpr uint32_t kPositions = 4;  // For each thread. So many terms fit 32 bits.
constexpr uint32_t kThreads = kSide * kSide / kPositions;

// One direction of a scale.
struct Axis {
  // Of position `place` in the tile.
  U32 position(U32 place) const { return group * kInner + place - 1; }
  // adm::reflect within the bands; positions further out give some valid index.
  U32 nearest_inside(U32 place) const { return min(U32(abs(I32(position(place)))), size - 1); }
  // Input k of the four that a position reads.
  U32 input(U32 place, int k) const {
    const U32 index(abs(I32(2 * nearest_inside(place) + (k - 1))));
    return min(index, 2 * input_size - 1 - index);
  }
  Bool owns(U32 place) const { return place - 1 < kInner && position(place) < size; }
  Bool pools(U32 place) const { return owns(place) && position(place) - margin < size - 2 * margin; }

  U32 group;
  U32 input_size = argument();
  U32 margin = argument();
  U32 size = (input_size + 1) / 2;
};

Coefficients<F32> transform(const FloatLevelArgument& level, int side, const Axis& across, U32 column,
                            const Axis& down, U32 row) {
  std::array<F32, 4> low;
  std::array<F32, 4> high;
  for (int i = 0; i < 4; ++i) {
    std::array<F32, 4> samples;
    for (int k = 0; k < 4; ++k) samples[k] = level.sample(side, across.input(column, i), down.input(row, k));
    low[i] = correlate(kLow, [&](int k) { return samples[k]; });
    high[i] = correlate(kHigh, [&](int k) { return samples[k]; });
  }
  return transform_across([&](int i) { return low[i]; }, [&](int i) { return high[i]; });
}

Bands<F32> band_arguments() { return {from_bits(argument()), from_bits(argument()), from_bits(argument())}; }

void record(int sample_bytes, int pools) {
  const FloatLevelArgument level(sample_bytes);
  const StackArgument next = StackArgument::output();
  const Memory sums = Memory::output();
  const U32 scale = argument();
  const Axis across = {group_id(0)};
  const Axis down = {group_id(1)};
  const F32 gain_limit = from_bits(argument());
  const Bands<F32> weights = band_arguments();
  const Bands<F32> zooms = band_arguments();
  const Memory maskers = Memory::local((pools - 1) * kSide * kSide * 4);
  const auto masker_offset = [](int pool, U32 x, U32 y) {
    return (((pool - 1) * kSide + y) * kSide + x) * 4;
  };
  const GroupSums group_sums(FloatAdm::index(pools, 0));

  const U32 column = thread_id() % kSide;
  std::vector<std::pair<U32, std::array<Bands<F32>, FloatAdm::kPools>>> rows;
  for (uint32_t i = 0; i < kPositions; ++i) {
    const U32 row = thread_id() / kSide * kPositions + i;
    const std::array pair = {transform(level, 0, across, column, down, row),
                             transform(level, 1, across, column, down, row)};
    when(across.owns(column) && down.owns(row), [&] {
      for (int side = 0; side < 2; ++side) {
        next.memory.store(4, bits_of(pair[side][kA]),
                          next.row(2 * group_id(2) + side, down.position(row)) + 4 * across.position(column));
      }
    });
    const auto& sizes = rows.emplace_back(row, decouple(pair[0], pair[1], gain_limit, weights)).second;
    for (int pool = FloatAdm::kPreserved; pool < pools; ++pool) {
      maskers.store(4, bits_of(masking(sizes[masker_of(pool)])), masker_offset(pool, column, row));
    }
  }
  barrier();

  const auto inner = [](U32 place) { return clamp(place, U32(1), U32(kInner)); };
  for (int pool = 0; pool < pools; ++pool) {
    std::vector<U32> totals(FloatAdm::index(1, 0), 0);
    for (const auto& [row, sizes] : rows) {
      const auto masker = [&, y = inner(row)](int dx, int dy) {
        return from_bits(maskers.load(4, masker_offset(pool, inner(column) + dx, y + dy)));
      };
      const F32 hidden = pool == FloatAdm::kWhole ? F32(0.0F) : threshold(masker);
      for (int band = 0; band < FloatAdm::kBands; ++band) {
        const auto words =
            cube(select(across.pools(column) && down.pools(row), sizes[pool][band] - hidden, F32(0.0F)),
                 zooms[band]);
        for (int i = 0; i < 2; ++i) totals[FloatAdm::index(0, band) + i] += U32(nearest(words[i]));
      }
    }
    int word = FloatAdm::index(pool, 0);
    for (const U32 total : totals) group_sums.add(word++, U64(total));
  }
  group_sums.flush(sums, (group_id(2) * FloatAdm::kScales + scale) * FloatAdm::kScaleWords);
}

}  // namespace

void FloatAdm::wave(Schedule& schedule) const {
  FloatLevel level = FloatLevel::luma(schedule);
  for (int scale = 0; scale < kScales; ++scale) {
    const adm::Geometry geometry(schedule.format().width, schedule.format().height, scale);
    const Stack& plane = level.stacks[0];
    const Stack next = FloatLevel::scratch(schedule, geometry.width, geometry.height);
    Arguments arguments = level.arguments(next, BufferId::kSums, scale, plane.width, geometry.left,
                                          plane.height, geometry.top, bits_of(gain_limit_));
    for (const auto& bands : {weights_[scale], zooms_[scale]}) {
      for (const float value : bands) arguments.add(bits_of(value));
    }
    schedule.launch(
        cached_program(fmt::format("float_adm_pools{}_bytes{}", pools(), level.sample_bytes), kThreads,
                       [&] { record(level.sample_bytes, pools()); }),
        {ceil_div(next.width, kInner), ceil_div(next.height, kInner), schedule.frames() * schedule.videos()},
        arguments);
    level = FloatLevel::of(next);
  }
}

}  // namespace isobit::kernels
