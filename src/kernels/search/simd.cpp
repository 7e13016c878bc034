// A vector holds one row of several neighbouring blocks, which all try the same motion vectors.
#include <algorithm>
#include <array>
#include <cstdlib>

#include "kernels/search/search.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/search/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {

// Some blocks of a patch, and the corner of the window that they share.
struct Strip {
  const uint8_t* blocks;
  ptrdiff_t pitch;
  const uint8_t* window;
  ptrdiff_t window_pitch;
  int range;
};

Strip strip_at(const Search::Patch& patch, const uint8_t* samples, ptrdiff_t x, ptrdiff_t y) {
  return {samples + y * patch.pitch + x, patch.pitch,
          samples + patch.window_offset() + y * patch.window_pitch + x, patch.window_pitch, patch.range};
}

// For blocks of any size. The compiler vectorises the sum.
Match search_block(const Strip& strip, int block) {
  Match best{0, 0, UINT32_MAX};
  for (int y = 0; y <= 2 * strip.range; ++y) {
    for (int x = 0; x <= 2 * strip.range; ++x) {
      Match match{static_cast<int16_t>(x - strip.range), static_cast<int16_t>(y - strip.range), 0};
      for (int row = 0; row < block && match.cost <= best.cost; ++row) {
        const uint8_t* own = strip.blocks + row * strip.pitch;
        const uint8_t* other = strip.window + (y + row) * strip.window_pitch + x;
        for (int i = 0; i < block; ++i) match.cost += std::abs(own[i] - other[i]);
      }
      if (match.order() < best.order()) best = match;
    }
  }
  return best;
}

#if ISOBIT_HAS_VECTORS

// So many y share each row that is loaded.
constexpr int kRun = 4;
static_assert(kRun <= Search::Patch::kMostRun);
constexpr int kMostSide = 2 * SearchOptions::kMaxRange + 1;
// A key is a cost, which fits 16 bits, above the rank of its y. Past the range, a rank has every bit set.
using Ranks = std::array<uint32_t, round_up(kMostSide, kRun)>;

// Of each 8 bytes.
HWY_INLINE Vector<uint64_t> absolute_differences(Vector<uint8_t> a, Vector<uint8_t> b) {
#if HWY_TARGET == HWY_AVX3
  return {_mm512_sad_epu8(a.raw, b.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_sad_epu8(a.raw, b.raw)};
#elif HWY_ARCH_X86
  return {_mm_sad_epu8(a.raw, b.raw)};
#else
  return hn::SumsOf8(hn::Sub(hn::Max(a, b), hn::Min(a, b)));
#endif
}

// The least keys of a run of y. Each block's first two lanes hold those of the even and the odd ones.
template <int kBlock>
HWY_INLINE Vector<uint32_t> try_run(const Strip& strip, const uint8_t* window, const uint32_t* ranks) {
  std::array<Vector<uint64_t>, kRun> costs{};
  std::array<Vector<uint8_t>, kRun> rows{};
  for (int i = 0; i < kRun; ++i) costs[i] = hn::Zero(kTag<uint64_t>);
  for (int i = 0; i < kRun - 1; ++i, window += strip.window_pitch) rows[i] = hn::LoadU(kTag<uint8_t>, window);
  const uint8_t* blocks = strip.blocks;
#pragma GCC unroll 16
  for (int row = 0; row < kBlock; ++row, window += strip.window_pitch, blocks += strip.pitch) {
    rows[(row + kRun - 1) % kRun] = hn::LoadU(kTag<uint8_t>, window);
    const auto own = hn::Load(kTag<uint8_t>, blocks);
#pragma GCC unroll 4
    for (int i = 0; i < kRun; ++i) {
      costs[i] += absolute_differences(own, rows[(row + i) % kRun]);
      pin(costs[i]);
    }
  }
  auto least = hn::Set(kTag<uint32_t>, UINT32_MAX);
  for (int i = 0; i < kRun; i += 2) {
    auto both = hn::ShiftLeft<8>(costs[i]) | hn::ShiftLeft<40>(costs[i + 1]);
    if constexpr (kBlock == 16) both += hn::Shuffle01(both);
    uint64_t two_ranks = 0;
    hwy::CopyBytes<8>(ranks + i, &two_ranks);
    least = hn::Min(least, as<uint32_t>(both | hn::Set(kTag<uint64_t>, two_ranks)));
  }
  return least;
}

template <int kBlock>
void search_strip(const Strip& strip, const Ranks& ranks, std::span<Match> matches) {
  using Keys = std::array<uint32_t, kLanes<uint32_t>>;
  const int side = 2 * strip.range + 1;
  HWY_ALIGN std::array<Keys, kMostSide> keys;  // The least for each x.
  auto least = hn::Set(kTag<uint32_t>, UINT32_MAX);
  for (int x = 0; x < side; ++x) {
    auto key = hn::Set(kTag<uint32_t>, UINT32_MAX);
    for (int y = 0; y < side; y += kRun)
      key = hn::Min(key, try_run<kBlock>(strip, strip.window + y * strip.window_pitch + x, &ranks[y]));
    key = hn::Min(key, hn::Shuffle2301(key));
    hn::Store(key, kTag<uint32_t>, keys[x].data());
    least = hn::Min(least, key);
  }
  HWY_ALIGN Keys costs;
  hn::Store(hn::ShiftRight<8>(least), kTag<uint32_t>, costs.data());
  for (size_t block = 0; block < matches.size(); ++block) {
    const size_t lane = block * kBlock / 4;
    Match best{0, 0, UINT32_MAX};
    for (int x = 0; x < side; ++x) {
      if (keys[x][lane] >> 8 != costs[lane]) continue;
      const Match match{static_cast<int16_t>(x - strip.range),
                        static_cast<int16_t>(y_of_rank(static_cast<int>(keys[x][lane] & 0xff))), costs[lane]};
      if (match.order() < best.order()) best = match;
    }
    matches[block] = best;
  }
}

template <int kBlock>
void search_strips(const Search::Region& region, const Search::Patch& patch, const uint8_t* samples) {
  constexpr ptrdiff_t kBlocks = kLanes<uint8_t> / kBlock;
  Ranks ranks;
  ranks.fill(UINT32_MAX);
  for (int y = -patch.range; y <= patch.range; ++y) ranks[y + patch.range] = rank_of_y(y);
  for (ptrdiff_t row = 0; row < region.down; ++row) {
    for (ptrdiff_t column = 0; column < region.across; column += kBlocks) {
      search_strip<kBlock>(
          strip_at(patch, samples, column * kBlock, row * kBlock), ranks,
          std::span(region.matches + row * region.pitch + column, std::min(kBlocks, region.across - column)));
    }
  }
}

#endif

void search_region(const Search::Region& region, const Search::Patch& patch, const uint8_t* samples,
                   int block) {
#if ISOBIT_HAS_VECTORS
  if (block == 8) return search_strips<8>(region, patch, samples);
  if (block == 16) return search_strips<16>(region, patch, samples);
#endif
  for (ptrdiff_t row = 0; row < region.down; ++row) {
    for (ptrdiff_t column = 0; column < region.across; ++column) {
      region.matches[row * region.pitch + column] =
          search_block(strip_at(patch, samples, column * block, row * block), block);
    }
  }
}

}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::kernels {

HWY_EXPORT(search_region);

void Search::simd(size_t item, Scratch& scratch) {
  const Region part = region(item);
  const Patch layout = patch();
  auto* samples = scratch.take<uint8_t>(layout.size());
  layout.fill(part, samples);
  HWY_DYNAMIC_DISPATCH(search_region)(part, layout, samples, options_.block);
}

}  // namespace isobit::kernels
#endif
