#include <algorithm>
#include <numeric>

#include "kernels/fingerprint/fingerprint.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/fingerprint/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {

template <class Sample, class Total>
void add_row(const Sample* row, Total* totals, int width) {
  int x = 0;
#if ISOBIT_HAS_VECTORS
  const hn::Rebind<Sample, hn::ScalableTag<Total>> narrow;
  for (; x + kLanes<Total> <= width; x += kLanes<Total>) {
    const auto samples = hn::PromoteTo(kTag<Total>, hn::LoadU(narrow, row + x));
    hn::StoreU(hn::LoadU(kTag<Total>, totals + x) + samples, kTag<Total>, totals + x);
  }
#endif
  for (; x < width; ++x) totals[x] += row[x];
}

// A Total is twice as wide as a Sample, so it holds the 60 rows of a column.
template <class Sample, class Total>
void sum_cells_of(const Picture& picture, Sums cells, Scratch& scratch) {
  const Format& format = picture.format;
  auto* totals = scratch.take<Total>(format.width);
  for (uint32_t down = 0; down < Fingerprint::kDown; ++down) {
    std::fill_n(totals, format.width, 0);
    const auto rows = Fingerprint::span<uint32_t>(down, format.height, Fingerprint::kDown);
    for (uint32_t y = rows.first; y < rows.end; y += Fingerprint::row_step(format))
      add_row(picture.luma().row<Sample>(static_cast<int>(y)), totals, format.width);
    for (uint32_t across = 0; across < Fingerprint::kAcross; ++across) {
      const auto columns = Fingerprint::span<uint32_t>(across, format.width, Fingerprint::kAcross);
      cells[down * Fingerprint::kAcross + across] =
          std::accumulate(totals + columns.first, totals + columns.end, uint64_t{0});
    }
  }
}

void run_fingerprint(const Picture& picture, Sums cells, Scratch& scratch) {
  if (picture.format.depth > 8) {
    sum_cells_of<uint16_t, uint32_t>(picture, cells, scratch);
  } else {
    sum_cells_of<uint8_t, uint16_t>(picture, cells, scratch);
  }
}

}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::kernels {

HWY_EXPORT(run_fingerprint);

void Fingerprint::sum_cells(const Picture& picture, Sums cells, Scratch& scratch) {
  HWY_DYNAMIC_DISPATCH(run_fingerprint)(picture, cells, scratch);
}

void Fingerprint::simd(const Inputs& inputs, Sums sums, Scratch& scratch) const {
  sum_cells(inputs.reference, sums, scratch);
  for (size_t video = 0; video < inputs.distorted.size(); ++video) {
    const Sums row = sums.subspan(video * 2 * kCells);
    if (video > 0) std::copy_n(sums.begin(), kCells, row.begin());
    sum_cells(inputs.distorted[video], row.subspan(kCells), scratch);
  }
}

}  // namespace isobit::kernels
#endif
