// For each row, the counts around the samples that may have a contrast are packed together, so that the
// arithmetic on them fills its vectors however scattered they are.
#include <algorithm>
#include <cstring>

#include "kernels/cambi/cambi.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cambi/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cambi/counts-inl.h"
#include "kernels/cambi/levels-inl.h"
#include "kernels/cambi/pooling-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
#if ISOBIT_HAS_VECTORS
namespace banding {
namespace {

// Rows at a constant pitch, which leaves registers free. They start in different sets of the cache.
using PackedRow = std::array<int16_t, kMaxDimension + 416>;

// Row 0 of `packed` gets the count of each sample's own code, and row d the larger count at a distance of d,
// or 0 if that step does not count. Returns how many samples have any.
HWY_INLINE int pack_counts(const Counts counts, std::span<const Run> runs, const int16_t* levels,
                           const Visibility& visibility, int reach, PackedRow* packed) {
  int size = 0;
  for (const Run run : runs) {
    const int level = levels[run.first];
    const uint32_t steps = visibility.steps[level - kMasked];
    const int16_t* own = counts.at(run.first, level);
    store(load(own), &packed[0][size]);
    for (int step = 1; step <= reach; ++step) {
      const I16 other = hn::Max(load(own + step * kStep), load(own - step * kStep));
      store(other, &packed[step][size]);
      if ((steps >> (step - 1) & 1) == 0) store(all(0), &packed[step][size]);
    }
    size += run.last - run.first + 1;
  }
  // What the last vector reads beyond the samples must index the reciprocals.
  for (int step = 0; step <= reach; ++step) store(all(0), &packed[step][size]);
  return size;
}

HWY_INLINE void find_contrasts(const PackedRow* packed, int size, int reach, float* contrasts) {
  const float* inverses = reciprocals().data();
  const auto widen = [](const int16_t* from) HWY_ATTR {
    return hn::PromoteTo(kTag<int32_t>, hn::LoadU(hn::Rebind<int16_t, hn::ScalableTag<int32_t>>(), from));
  };
  for (int i = 0; i < size; i += kFloats) {
    const auto same = widen(&packed[0][i]);
    F32 largest = hn::Zero(kTag<float>);
    for (int step = 1; step <= reach; ++step) {
      const auto other = widen(&packed[step][i]);
      // The counts' product is below 2^23, so only the weight can round it.
      const F32 product = hn::ConvertTo(kTag<float>, dot_pairs(as<int16_t>(same), as<int16_t>(other))) *
                          hn::Set(kTag<float>, static_cast<float>(step_weight(step)));
      largest = hn::Max(largest, product * hn::GatherIndex(kTag<float>, inverses, same + other));
    }
    hn::StoreU(largest, kTag<float>, contrasts + i);
  }
}

void spread(std::span<const Run> runs, const float* contrasts, std::byte* row) {
  for (const Run run : runs) {
    const size_t length = run.last - run.first + 1;
    std::memcpy(row + run.first * sizeof(float), contrasts, length * sizeof(float));
    contrasts += length;
  }
}

// Lists a scale's contrasts, but for most of those that are 0. `map` may be null.
std::span<float> list_contrasts(const Cambi& kernel, const Rows& levels, Counts& counts, float* list,
                                std::byte* map, Scratch& scratch) {
  const int reach = kernel.settings().largest_step;
  auto* packed = scratch.take<PackedRow>(reach + 1);
  size_t listed = 0;
  counts.start(levels, scratch);
  for (int y = 0; y < levels.height; ++y) {
    counts.move_to(y);
    const std::span<const Run> runs = counts.runs(y);
    const auto evaluate = [&](int steps) HWY_ATTR __attribute__((always_inline)) {
      const int size = pack_counts(counts, runs, levels[y], kernel.visibility(), steps, packed);
      find_contrasts(packed, size, steps, list + listed);
      return size;
    };
    // The loops over steps unroll for the usual reach.
    const int size = reach == 4 ? evaluate(4) : evaluate(reach);
    if (map != nullptr) spread(runs, list + listed, map + sizeof(float) * y * levels.width);
    listed += size;
  }
  return {list, listed};
}

Totals measure(const Cambi& kernel, const Picture& picture, const View& view, std::byte* map,
               Scratch& scratch) {
  Totals totals{};
  if (kernel.visibility().highest < kernel.visibility().lowest) return totals;
  Rows levels = masked_levels(picture, view, kernel.positions(picture.format, view), scratch);
  Counts counts(kernel.visibility(), kernel.settings().largest_step, view.radius(), levels.width, scratch);
  auto* list = scratch.take<float>(view.scales[0].area() + 2 * kFloats);
  auto* work = scratch.take<float>(view.scales[0].area() + 2 * kFloats);
  for (int s = 0; s < kScales; ++s) {
    const View::Scale& scale = view.scales[s];
    if (s > 0) levels = halve(levels, scratch);
    mode_filter(levels, scratch);
    std::byte* own_map = map == nullptr ? nullptr : map + scale.offset * sizeof(float);
    totals[s] =
        sum_of_largest(list_contrasts(kernel, levels, counts, list, own_map, scratch), scale.pooled, work);
  }
  return totals;
}

}  // namespace
}  // namespace banding

void on_vectors(const Cambi& kernel, const Inputs& inputs, Sums sums, Scratch& scratch) {
  kernel.measure_all(inputs, sums, [&](const Picture& picture, const cambi::View& view, std::byte* map) {
    scratch.reset();  // So that memory does not grow with the number of videos.
    return banding::measure(kernel, picture, view, map, scratch);
  });
}

#endif
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define ISOBIT_KERNEL Cambi
#include "kernels/simd_body-inl.h"
