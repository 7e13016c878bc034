// A thread takes four columns down one row of blocks, so it sums in registers and a wave reads whole lines of
// memory. The workgroup then adds its threads' sums to each block that it covers, with one atomic for each.
#include <fmt/core.h>

#include "kernels/parts/squares.h"
#include "kernels/parts/stack.h"
#include "kernels/schedule.h"
#include "kernels/xpsnr/xpsnr.h"

namespace isobit::kernels {
namespace {

using namespace wave;

constexpr uint32_t kThreads = 128;
constexpr int kRun = 4;  // A thread's columns.
// A thread takes so many rows in each turn of its loop, to have many loads under way.
constexpr int kActivityRows = 4;
constexpr int kErrorRows = 8;

// A thread's part of a plane. Launches give these arguments after their stacks.
struct Strip {
  // The bits of a word of the run that hold scored samples, in a row that may be past the block.
  U32 mask(int word, int bytes, U32 y) const {
    const U32 scored = U32(max(I32(width - x) * bytes - 4 * word, I32(0)));
    return select(y < end, select(scored < 4, ~(U32(~0U) << 8 * scored), U32(~0U)), U32(0));
  }

  Memory sums = Memory::output();
  U32 width = argument();
  U32 height = argument();
  U32 block_width = argument();
  U32 block_height = argument();
  U32 across = argument();
  U32 videos = argument();
  U32 words = argument();
  U32 first_word = argument();

  U32 x = (group_id(0) * kThreads + thread_id()) * kRun;
  U32 top = group_id(1) * block_height;
  U32 end = min(top + block_height, height);
};

// Each thread has some kinds of sum, each in `parts` that split its columns evenly. Calls
// add(word, total) for each kind and each block under the workgroup.
void gather(const Strip& strip, const std::vector<U64>& values, uint32_t parts,
            const std::function<void(U32, U64)>& add) {
  const uint32_t kinds = values.size() / parts;
  const uint32_t count = kThreads * parts;
  const Memory shared = Memory::local(8 * kinds * count);
  for (uint32_t i = 0; i < values.size(); ++i) {
    shared.store_words(std::array{U32(values[i]), high(values[i])}, 8 * parts * thread_id(),
                       8 * (i / parts * count + i % parts));
  }
  barrier();
  const U32 each = strip.block_width / (kRun / parts);
  const U32 first = group_id(0) * count;
  const U32 first_block = first / each;
  const U32 blocks = min((first + count - 1) / each + 1, strip.across) - first_block;
  for_range(thread_id(), blocks * kinds, kThreads, [&](U32 task) {
    const U32 kind = task % kinds;
    const U32 block = first_block + task / kinds;
    const Variable<uint64_t> total(0);
    for_range(max(block * each, first) - first, min((block + 1) * each - first, U32(count)), 1,
              [&](U32 part) {
                const std::vector<U32> halves = shared.load_words(2, 8 * (kind * count + part));
                total.add(join(halves[0], halves[1]));
              });
    add(strip.first_word + (kind * group_count(1) + group_id(1)) * strip.across + block, total.get());
  });
}

// A thread's samples in one row of luma, with a word more on each side if it has margins.
class Row {
 public:
  Row(const StackArgument& stack, const Strip& strip, U32 y, int bytes, int cell, bool margins)
      : bytes_(bytes), first_(margins ? -4 / bytes : 0) {
    const U32 start = stack.row(group_id(2), U32(clamp(I32(y), I32(0), I32(strip.height - 1))));
    const U32 last = (strip.width - 1) * bytes;
    const U32 own = strip.x * bytes;
    words_ = stack.memory.load_words(bytes, start + own);
    if (margins) {
      words_.insert(words_.begin(), stack.memory.load(4, start + max(own, U32(4)) - 4));
      words_.push_back(stack.memory.load(4, start + min(own + kRun * bytes, last & ~3U)));
    }
    // With an odd width, a copy of the last sample completes the last cell. The two share a word.
    for (int i = margins ? 1 : 0; cell == 2 && i < std::ssize(words_); ++i) {
      const U32 at = last - own - (4 * i + first_ * bytes);
      const U32 selector = bytes == 1
                               ? select(at == 0, U32(0x3200), select(at == 2, U32(0x2210), U32(0x3210)))
                               : select(at == 0, U32(0x1010), U32(0x3210));
      words_[i] = permute(words_[i], words_[i], selector);
    }
  }

  U32 word(int i) const { return words_[i - first_ * bytes_ / 4]; }

  // Adds each sample times its tap, which fits a signed byte. The thread's first column is 0.
  U32 weigh(const std::function<int(int)>& tap, U32 sum) const {
    const int each = 4 / bytes_;
    for (int i = 0; i < std::ssize(words_); ++i) {
      uint32_t taps = 0;
      for (int k = 0; k < each; ++k) taps |= (tap(first_ + i * each + k) & 0xffU) << 8 * k;
      if (taps != 0) sum = (bytes_ == 1 ? dot4 : dot2)(words_[i], taps, sum, kDotSignedB);
    }
    return sum;
  }

 private:
  int bytes_;
  int first_;
  std::vector<U32> words_;
};

void record_activity(int bytes, int cell, int order) {
  const StackArgument reference = StackArgument::input();
  std::vector<StackArgument> earlier;
  earlier.reserve(order);
  for (int back = 0; back < order; ++back) earlier.push_back(StackArgument::input());
  const Strip strip;
  // Four columns of 728 rows, at 12 peaks for each sample, stay below 2^32.
  const Variable<uint32_t> spatial(0);
  const Variable<uint32_t> temporal(0);
  const Variable<uint32_t> opening(0);
  const auto add = [](const Variable<uint32_t>& sum, Bool counts, U32 value) {
    sum.add(select(counts, U32(abs(I32(value))), U32(0)));
  };
  // The rows are those from a cell above y.
  const auto add_cells = [&](U32 y, std::span<const Row> rows) {
    std::vector<Row> older;
    older.reserve(static_cast<size_t>(order) * cell);
    for (int i = 0; i < order * cell; ++i)
      older.emplace_back(earlier[i / cell], strip, y + i % cell, bytes, cell, false);
    const bool by_words = bytes == 1 && cell == 1 && order == 1;
    if (by_words) {
      const U32 mask = strip.mask(0, 1, y);
      temporal.set(sad4(rows[1].word(0) & mask, older[0].word(0) & mask, temporal.get()));
      opening.set(sad4(rows[1].word(0) & mask, 0, opening.get()));
    }
    for (int column = 0; column < kRun; column += cell) {
      const U32 x = strip.x + column;
      U32 filtered = 0;
      for (int dy = -cell; dy < 2 * cell; ++dy)
        filtered = rows[cell + dy].weigh([&](int at) { return Xpsnr::tap(cell, at - column, dy); }, filtered);
      add(spatial, (x >= cell && x + cell < strip.width) && (y >= cell && y + cell < strip.height), filtered);
      if (by_words) continue;

      const auto with_cell = [&](const Row* first, int factor, U32 sum) {
        for (const Row& row : std::span(first, cell))
          sum = row.weigh([&](int at) { return at >= column && at < column + cell ? factor : 0; }, sum);
        return sum;
      };
      const Bool counts = x < strip.width && y < strip.end;
      const U32 now = with_cell(&rows[cell], 1, 0);
      const U32 change = with_cell(older.data(), -order, now);
      add(temporal, counts, order == 1 ? change : with_cell(&older[cell], 1, change));
      add(opening, counts, order == 1 ? now : change);
    }
  };
  for_range(strip.top, select(strip.x < strip.width, strip.end, U32(0)), kActivityRows, [&](U32 y) {
    std::vector<Row> rows;
    rows.reserve(kActivityRows + 2 * cell);
    for (int dy = -cell; dy < kActivityRows + cell; ++dy)
      rows.emplace_back(reference, strip, y + dy, bytes, cell, true);
    for (int dy = 0; dy < kActivityRows; dy += cell) add_cells(y + dy, std::span(rows).subspan(dy));
  });
  gather(strip, {U64(spatial.get()), U64(temporal.get()), U64(opening.get())}, 1, [&](U32 word, U64 total) {
    for_range(0, strip.videos, 1, [&](U32 video) {
      strip.sums.atomic_add_wide(total, 8 * ((group_id(2) * strip.videos + video) * strip.words + word));
    });
  });
}

// A block of chroma may end halfway through a thread's columns, so each pair of them has its own sum.
void record_errors(int bytes) {
  const StackArgument ref = StackArgument::input();
  const StackArgument dis = StackArgument::input();
  const Strip strip;
  const std::array pairs = {Variable<uint64_t>(0), Variable<uint64_t>(0)};
  const U32 frame = group_id(2) / strip.videos;
  for_range(strip.top, select(strip.x < strip.width, strip.end, U32(0)), kErrorRows, [&](U32 top) {
    std::array<U32, 2> narrow = {0, 0};
    for (int dy = 0; dy < kErrorRows; ++dy) {
      const U32 y = min(top + dy, strip.end - 1);
      const std::vector<U32> a = ref.memory.load_words(bytes, ref.row(frame, y) + strip.x * bytes);
      const std::vector<U32> b = dis.memory.load_words(bytes, dis.row(group_id(2), y) + strip.x * bytes);
      for (int i = 0; i < 2; ++i) {
        const U32 mask = strip.mask(i * bytes / 2, bytes, top + dy);
        if (bytes == 1) {
          const U32 errors = abs_diff4(a[0], b[0]);
          narrow[i] = dot4(errors, errors & mask & (0xffffU << 16 * i), narrow[i]);
        } else {
          pairs[i].add(squared_errors(a[i] & mask, b[i] & mask, bytes, false));
        }
      }
    }
    for (int i = 0; bytes == 1 && i < 2; ++i) pairs[i].add(U64(narrow[i]));
  });
  gather(strip, {pairs[0].get(), pairs[1].get()}, 2, [&](U32 word, U64 total) {
    strip.sums.atomic_add_wide(total, 8 * (group_id(2) * strip.words + word));
  });
}

}  // namespace

void Xpsnr::wave(Schedule& schedule) const {
  const Format& format = schedule.format();
  const Blocks grid = blocks(format);
  const int bytes = format.sample_bytes();
  const auto launch = [&](const Program& program, Arguments arguments, int plane, int sum, uint32_t planes) {
    const Stack stack = schedule.reference(plane);
    arguments.add(BufferId::kSums);
    for (const uint32_t scalar :
         std::to_array<int64_t>({stack.width, stack.height, grid.side >> format.shift_x(plane),
                                 grid.side >> format.shift_y(plane), grid.across, schedule.videos(),
                                 static_cast<int64_t>(words(format)), grid.word(sum, 0, 0)}))
      arguments.add(scalar);
    schedule.launch(program,
                    {ceil_div(stack.width, kThreads * kRun), static_cast<uint32_t>(grid.down), planes},
                    std::move(arguments));
  };

  Arguments frames;
  for (int back = 0; back <= order_; ++back) frames.add(schedule.reference(0, back));
  launch(cached_program(fmt::format("xpsnr_activity_bytes{}_cell{}_order{}", bytes, grid.cell, order_),
                        kThreads, [&] { record_activity(bytes, grid.cell, order_); }),
         frames, 0, kSpatial, schedule.frames());
  const Program& errors =
      cached_program(fmt::format("xpsnr_errors_bytes{}", bytes), kThreads, [&] { record_errors(bytes); });
  for (int plane = 0; plane < format.planes(); ++plane) {
    launch(errors, Arguments(schedule.reference(plane), schedule.distorted(plane)), plane, kErrors + plane,
           schedule.frames() * schedule.videos());
  }
}

}  // namespace isobit::kernels
