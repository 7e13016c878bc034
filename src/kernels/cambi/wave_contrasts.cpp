// The contrasts of a tile, row by row. Each thread counts, for every code of a range, the samples of one
// column that lie in the window; a sample then adds up the counts near its own code over the window's
// columns. A tile whose codes span more than the range takes several passes.
#include <vector>

#include <fmt/core.h>

#include "base/integer.h"
#include "kernels/cambi/wave_steps.h"
#include "kernels/parts/stack.h"

namespace isobit::kernels::cambi {
namespace {

using namespace wave;
using Words = std::vector<U32>;

constexpr uint32_t kThreads = 128;
constexpr uint32_t kRows = 32;
// A column's counts are bytes, in as many words as 16 KiB allow. Word w of all columns lie together, so the
// threads of a wave never meet in a bank, whichever codes they read.
constexpr uint32_t kColumnWords = 31;
constexpr uint32_t kWordPitch = 4 * kThreads;
// The counts of this many columns add up within a byte.
constexpr uint32_t kColumnsAtOnce = 255 / kMaxWindow;
constexpr uint32_t kRowsAtOnce = 4;
// A pass serves whole bins of codes.
constexpr uint32_t kBinCodes = 16;
static_assert(kCodes <= kBinCodes * kThreads);

class Contrasts {
 public:
  explicit Contrasts(uint32_t largest_step) : reach_(largest_step) {
    // Rows of tiles are numbered through all scales.
    U32 scale = 0;
    U32 row = group_id(1);
    for (uint32_t s = 0; s + 1 < kScales; ++s) {
      const U32 rows = (scales_.height(s) + (kRows - 1)) / kRows;
      const Bool beyond = scale == s && row >= rows;
      scale += U32(beyond);
      row -= select(beyond, rows, U32(0));
    }
    width_ = scales_.width(scale);
    height_ = scales_.height(scale);
    offset_ = scales_.offset(scale);
    top_ = row * kRows;
  }

  void record() const {
    when(left_ < width_ && lowest_ <= highest_, [&] {
      find_rows();
      const Variable<uint32_t> bin(0);
      const U32 last = (highest_ - lowest_) / kBinCodes;
      loop([&] {
        break_if(bin.get() > last);
        when(
            rows_of(bin.get()) == 0, [&] { bin.add(1); },
            [&] {
              U32 rows = 0;
              for (uint32_t i = 0; i < bins(); ++i) rows |= rows_of(min(bin.get() + i, last));
              pass(lowest_ + bin.get() * kBinCodes, rows);
              bin.add(bins());
            });
      });
    });
  }

 private:
  // How many words hold a code's counts and those within reach, at any alignment.
  uint32_t words() const { return ceil_div(2 * reach_ + 4, 4U); }
  // How many bins one pass serves.
  uint32_t bins() const { return 4 * (kColumnWords - words() + 1) / kBinCodes; }
  U32 rows_of(U32 bin) const { return rows_.load(4, 4 * bin); }

  // 0 outside the picture. Coordinates may have wrapped below 0.
  U32 level(U32 x, U32 y) const {
    const Variable<uint32_t> found(0);
    const U32 column = levels_.row(group_id(2), 0) + 2 * (offset_ + x);
    when(y < select(x < width_, height_, U32(0)),
         [&] { found.set(levels_.memory.load(2, column + y * (2 * width_))); });
    return found.get();
  }

  // Notes, for each bin of the levels that have a step, which of the tile's rows hold one.
  void find_rows() const {
    rows_.store(4, 0, 4 * thread_id());
    barrier();
    U32 bin = ~0U;
    U32 rows = 0;
    const auto note = [&](Bool is_due) {
      when(is_due && bin < kThreads, [&] { rows_.atomic(AtomicKind::kOr, rows, 4 * bin); });
    };
    for (uint32_t i = 0; i < kRows; ++i) {
      const U32 above = level(x_, top_ + i) - lowest_;
      const U32 own = select(above <= highest_ - lowest_, above / kBinCodes, U32(~0U));
      note(own != bin);
      rows = select(own == bin, rows, U32(0)) | 1U << i;
      bin = own;
    }
    note(true);
    barrier();
  }

  // Serves the levels from `base` on, in those rows. Byte 0 of a column counts the level base - reach.
  void pass(U32 base, U32 rows) const {
    const U32 top = top_ + 31 - leading_zeros(rows & (0 - rows));
    const U32 column = left_ + thread_id() - radius_;
    const auto count = [&](U32 sample, uint32_t change) {
      const U32 index = sample - (base - reach_);
      when(index < 4 * kColumnWords, [&] {
        counts_.atomic_add(U32(change) << 8 * (index & 3), (index >> 2) * kWordPitch + 4 * thread_id());
      });
    };
    for (uint32_t w = 0; w < kColumnWords; ++w) counts_.store(4, 0, 4 * thread_id(), w * kWordPitch);
    for_range(0, 2 * radius_, kRowsAtOnce, [&](U32 first) {
      Words samples;
      for (uint32_t i = 0; i < kRowsAtOnce; ++i) {
        samples.push_back(level(column, select(first + i < 2 * radius_, top - radius_ + first + i, height_)));
      }
      for (const U32 sample : samples) count(sample, 1);
    });

    // Samples are fetched a row ahead.
    const Variable<uint32_t> entering(level(column, top + radius_));
    const Variable<uint32_t> leaving(0);
    const Variable<uint32_t> next(level(x_, top));
    for_range(top, top_ + 32 - leading_zeros(rows), 1, [&](U32 y) {
      count(entering.get(), 1);
      count(leaving.get(), ~0U);
      const U32 centre = next.get();
      entering.set(level(column, y + 1 + radius_));
      leaving.set(level(column, y - radius_));
      next.set(level(x_, y + 1));
      when((rows >> (y - top_) & 1) != 0, [&] {
        barrier();
        when(centre - base < bins() * kBinCodes && centre <= highest_, [&] {
          const F32 value = contrast(window_counts(centre - base), steps_.load(4, 4 * (centre & kCodeBits)));
          contrasts_.memory.store(4, bits_of(value),
                                  contrasts_.row(group_id(2), 0) + 4 * (offset_ + y * width_ + x_));
        });
        barrier();
      });
    });
  }

  // The window's counts in bytes `index` to `index` + 2 x reach of its columns.
  Words window_counts(U32 index) const {
    // The words' wrapping sums, and the sums of their odd bytes in 16-bit halves.
    std::vector<Variable<uint32_t>> whole;
    std::vector<Variable<uint32_t>> odd;
    for (uint32_t w = 0; w < words(); ++w) {
      whole.emplace_back(0);
      odd.emplace_back(0);
    }
    const auto add_columns = [&](U32 begin, U32 end, uint32_t columns) {
      for_range(begin, end, 4 * columns, [&](U32 at) {
        for (uint32_t w = 0; w < words(); ++w) {
          U32 sum = 0;
          for (uint32_t i = 0; i < columns; ++i) sum += counts_.load(4, at, w * kWordPitch + 4 * i);
          whole[w].add(sum);
          odd[w].add(permute(sum, 0, 0x4341));
        }
      });
    };
    const U32 first = (index >> 2) * kWordPitch + 4 * thread_id();
    const U32 side = 2 * radius_ + 1;
    const U32 rest = first + 4 * (side - side % kColumnsAtOnce);
    add_columns(first, rest, kColumnsAtOnce);
    add_columns(rest, first + 4 * side, 1);

    Words pairs;
    for (uint32_t w = 0; w < words(); ++w) {
      const U32 even = whole[w].get() - (odd[w].get() << 8);
      pairs.push_back(permute(even, odd[w].get(), 0x5410));
      pairs.push_back(permute(even, odd[w].get(), 0x7632));
    }
    pairs.emplace_back(0);
    for (size_t i = 0; i + 1 < pairs.size(); ++i) pairs[i] = select((index & 2) == 0, pairs[i], pairs[i + 1]);
    Words counts;
    for (uint32_t i = 0; i <= 2 * reach_; ++i) {
      const U32 pair = permute(pairs[i / 2], pairs[i / 2 + 1], 0x3210 + 0x2222 * (index & 1));
      counts.push_back(i % 2 == 0 ? pair & 0xffff : pair >> 16);
    }
    return counts;
  }

  F32 contrast(const Words& counts, U32 steps) const {
    const U32 same = counts[reach_];
    U32 largest = 0;  // The bits of floats that are not negative order as they do.
    for (uint32_t step = 1; step <= reach_; ++step) {
      const U32 other = max(counts[reach_ - step], counts[reach_ + step]);
      const F32 product(same * other * step_weight(static_cast<int>(step)));
      const F32 candidate = product * from_bits(reciprocals_.load(4, 4 * (same + other)));
      largest = select((steps & 1U << (step - 1)) == 0, largest, max(largest, bits_of(candidate)));
    }
    return from_bits(largest);
  }

  uint32_t reach_;
  StackArgument levels_ = StackArgument::input();
  StackArgument contrasts_ = StackArgument::output();
  Memory steps_ = Memory::input();
  Memory reciprocals_ = Memory::input();
  ScalesArgument scales_;
  U32 radius_ = argument();
  U32 lowest_ = argument();  // Of the levels that have a step.
  U32 highest_ = argument();
  Memory counts_ = Memory::local(kColumnWords * kWordPitch);
  Memory rows_ = Memory::local(4 * kThreads);

  U32 columns_ = kThreads - 2 * radius_;
  U32 left_ = group_id(0) * columns_;
  // The column whose contrasts the thread finds. The last threads have none.
  U32 x_ = select(thread_id() < columns_, left_ + thread_id(), U32(~0U));
  U32 top_;
  U32 width_;
  U32 height_;
  U32 offset_;
};

}  // namespace

void launch_contrasts(const Batch& batch, const Visibility& visibility, int largest_step, const Stack& levels,
                      const Stack& contrasts) {
  Schedule& schedule = batch.schedule;
  const View::Scale& finest = batch.view.scales[0];
  const uint32_t radius = batch.view.radius();
  uint32_t rows = 0;
  for (const View::Scale& scale : batch.view.scales) rows += ceil_div<uint32_t>(scale.height, kRows);
  const BufferId steps = schedule.table(std::as_bytes(std::span(visibility.steps)));
  const BufferId inverses = schedule.table(std::as_bytes(reciprocals()));
  schedule.launch(cached_program(fmt::format("cambi_contrasts_step{}", largest_step), kThreads,
                                 [&] { Contrasts(largest_step).record(); }),
                  {ceil_div<uint32_t>(finest.width, kThreads - 2 * radius), rows, batch.pictures},
                  Arguments(levels, contrasts, steps, inverses, finest.width, finest.height, radius,
                            kMasked + visibility.lowest, kMasked + visibility.highest));
}

}  // namespace isobit::kernels::cambi
