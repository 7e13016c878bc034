// The window's counts of each code, kept for a whole row. Flat pictures consist of runs of one level, and
// both changing the counts and reading them take a few vectors for each run. Included once for each target,
// after kernels/vector-inl.h.
#if defined(ISOBIT_KERNELS_CAMBI_COUNTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_CAMBI_COUNTS_INL_H
#undef ISOBIT_KERNELS_CAMBI_COUNTS_INL_H
#else
#define ISOBIT_KERNELS_CAMBI_COUNTS_INL_H
#endif

#include <algorithm>
#include <bit>
#include <cstring>

#include "kernels/cambi/levels-inl.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE::banding {

// Samples of one level, from column `first` to `last`.
struct Run {
  uint16_t first;
  uint16_t last;
};

// A bit for each of the 64 columns from x on.
template <class Test>
HWY_INLINE uint64_t column_bits(int x, Test test) {
  uint64_t bits = 0;
#if HWY_TARGET == HWY_AVX2
  // Highway narrows one mask at a time, where the instructions can take two.
  for (int i = 0; i < 64; i += 2 * kStep) {
    const __m256i bytes = _mm256_packs_epi16(test(x + i).raw, test(x + i + kStep).raw);
    bits |= uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(_mm256_permute4x64_epi64(bytes, 0xd8)))} << i;
  }
#else
  for (int i = 0; i < 64; i += kStep) {
    std::array<uint8_t, 8> bytes{};
    hn::StoreMaskBits(kTag<int16_t>, test(x + i), bytes.data());
    bits |= std::bit_cast<uint64_t>(bytes) << i;
  }
#endif
  return bits;
}

// Lists the runs among the columns whose bit is set in `chosen(word)`, cut where `cuts` has a bit, and at
// every word. `repeats` marks the columns that have the level of the one before. Writes up to 4 runs too
// many.
template <class Chosen>
HWY_INLINE std::span<const Run> find_runs(const uint64_t* repeats, int words, uint64_t cuts, Chosen chosen,
                                          Run* runs) {
  Run* end = runs;
  for (int w = 0; w < words; ++w) {
    const uint64_t bits = chosen(w);
    const uint64_t joined = repeats[w] & bits & bits << 1 & ~cuts;
    uint64_t firsts = bits & ~joined;
    uint64_t lasts = bits & ~(joined >> 1);
    Run* run = end;
    end += std::popcount(firsts);
    // Four at a time, so that the branch is easier to predict.
    while (run < end) {
      for (int i = 0; i < 4; ++i, firsts &= firsts - 1, lasts &= lasts - 1) {
        *run++ = {static_cast<uint16_t>(64 * w + std::countr_zero(firsts)),
                  static_cast<uint16_t>(64 * w + std::countr_zero(lasts))};
      }
    }
  }
  return {runs, end};
}

// The counts around column x are in lane x + radius of a row of blocks. A block has a vector for each code.
class Counts {
 public:
  // For rows of at most `width` samples.
  Counts(const Visibility& visibility, int reach, int radius, int width, Scratch& scratch)
      : radius_(radius),
        span_(1 + ceil_div(2 * radius, kStep)),
        lowest_(kMasked + std::max(visibility.lowest - reach, 0)),
        highest_(kMasked + visibility.highest + reach),
        origin_(lowest_ - reach),
        // An odd number of cache lines, so that blocks spread over the cache's sets.
        block_(round_up(highest_ + reach + 2 - origin_, 8) * kStep + 32),
        counts_(scratch.take<int16_t>(size(width))),
        tails_(scratch.take<int16_t>(size_t{kStep + 1} * span_ * kStep)),
        runs_(scratch.take<Run>(width + 4)) {
    int16_t* tail = tails_;
    for (int first = 0; first <= kStep; ++first) {
      for (int lane = 0; lane < span_ * kStep; ++lane) {
        const int count = std::min(lane, kStep - 1) - std::max(lane - 2 * radius, first) + 1;
        *tail++ = static_cast<int16_t>(std::max(count, 0));
      }
    }
  }

  // Starts on a scale, with the window above its first row.
  void start(const Rows& levels, Scratch& scratch) {
    levels_ = &levels;
    words_ = ceil_div(levels.width, 64);
    counted_ = scratch.take<uint64_t>(static_cast<size_t>(words_) * levels.height);
    repeats_ = scratch.take<uint64_t>(static_cast<size_t>(words_) * levels.height);
    changed_ = scratch.take<uint64_t>(words_);
    std::fill_n(counts_, size(levels.width), 0);
    for (int y = -radius_; y < 0; ++y) move_to(y);
  }

  // Moves the window down a row.
  void move_to(int y) {
    const int entering = y + radius_;
    const int leaving = y - radius_ - 1;
    const bool enters = entering < levels_->height;
    if (enters) mark(entering);
    std::fill_n(changed_, words_, ~uint64_t{0});
    if (enters && leaving >= 0) {
      const int16_t* a = (*levels_)[entering];
      const int16_t* b = (*levels_)[leaving];
      for (int w = 0; w < words_; ++w) {
        changed_[w] = ~column_bits(64 * w, [&](int x) HWY_ATTR { return load(a + x) == load(b + x); });
      }
    }
    if (enters) change(entering, true);
    if (leaving >= 0) change(leaving, false);
  }

  // The runs of row y that may have a contrast, each within one block.
  std::span<const Run> runs(int y) const {
    const uint64_t* counted = counted_ + static_cast<ptrdiff_t>(y) * words_;
    return find_runs(
        repeats_ + static_cast<ptrdiff_t>(y) * words_, words_, std::rotr(kBlockStarts, radius_),
        [&](int w) { return counted[w]; }, runs_);
  }

  // Points at the count of a level around column x. Those of the next columns of the block follow, and those
  // of the next level are kStep further on.
  const int16_t* at(uint32_t x, int level) const { return block(x + radius_, level) + (x + radius_) % kStep; }

 private:
  static constexpr uint64_t kBlockStarts = ~uint64_t{0} / ((uint64_t{1} << kStep) - 1);

  size_t size(int width) const { return block_ * (width / kStep + span_); }
  int16_t* block(uint32_t lane, int level) const {
    return counts_ + lane / kStep * block_ + static_cast<ptrdiff_t>(level - origin_) * kStep;
  }

  void mark(int y) {
    int16_t* row = (*levels_)[y];
    std::fill_n(row + levels_->width, 64, 0);
    // The lowest level becomes the least number, so that one comparison tests both ends.
    const I16 shift = all(INT16_MIN - lowest_);
    const I16 above = all(INT16_MIN + highest_ - lowest_ + 1);
    const int words = words_;
    uint64_t* counted = counted_ + static_cast<ptrdiff_t>(y) * words;
    uint64_t* repeats = repeats_ + static_cast<ptrdiff_t>(y) * words;
    for (int w = 0; w < words; ++w) {
      counted[w] = column_bits(64 * w, [&](int x) HWY_ATTR { return load(row + x) + shift < above; });
      repeats[w] = column_bits(64 * w, [&](int x) HWY_ATTR { return load(row + x) == load(row + x - 1); });
    }
  }

  // Adds or removes the samples of row y that changed_ marks.
  void change(int y, bool add) {
    const uint64_t* counted = counted_ + static_cast<ptrdiff_t>(y) * words_;
    const std::span<const Run> runs = find_runs(
        repeats_ + static_cast<ptrdiff_t>(y) * words_, words_, kBlockStarts,
        [&](int w) { return counted[w] & changed_[w]; }, runs_);
    const int16_t* row = (*levels_)[y];
    const Counts fixed = *this;  // Vector stores could otherwise change the members.
    const ptrdiff_t lanes = ptrdiff_t{span_} * kStep;
    for (const Run run : runs) {
      const int16_t* more = fixed.tails_ + run.first % kStep * lanes;
      const int16_t* less = fixed.tails_ + (run.last % kStep + 1) * lanes;
      if (!add) std::swap(more, less);
      int16_t* counts = fixed.block(run.first, row[run.first]);
      for (ptrdiff_t i = 0; i < lanes; i += kStep, counts += fixed.block_) {
        store(load(counts) + (load(more + i) - load(less + i)), counts);
      }
    }
  }

  int radius_;
  int span_;    // How many blocks the windows of one block's samples touch.
  int lowest_;  // Of the levels that are counted.
  int highest_;
  int origin_;
  ptrdiff_t block_;
  int16_t* counts_;
  // For each i: what the samples of a block from lane i on add to `span_` blocks.
  int16_t* tails_;
  Run* runs_;

  const Rows* levels_ = nullptr;
  int words_ = 0;
  uint64_t* counted_ = nullptr;
  uint64_t* repeats_ = nullptr;
  uint64_t* changed_ = nullptr;
};

}  // namespace isobit::kernels::HWY_NAMESPACE::banding
HWY_AFTER_NAMESPACE();
#endif

#endif
