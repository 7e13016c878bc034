// Each level is a stack of float planes. A thread of the statistics walks down one column, with the windows
// of the last ten rows in registers.
#include <vector>

#include <fmt/core.h>

#include "base/integer.h"
#include "kernels/parts/floats.h"
#include "kernels/parts/group_sums.h"
#include "kernels/parts/stack.h"
#include "kernels/schedule.h"
#include "kernels/ssim/ssim.h"

namespace isobit::kernels {
namespace {

using namespace wave;

#include "kernels/ssim/arithmetic-generic.h"

constexpr uint32_t kAcross = 32;
constexpr uint32_t kDown = 8;
constexpr uint32_t kColumns = 64;
constexpr uint32_t kApron = Ssim::kWindow - 1;

U32 reflected(U32 position, U32 size) {
  const I32 folded = max(I32(position), ~I32(position));
  return U32(min(folded, I32(2 * size - 1) - folded));
}

// A program that gives a thread to each sample of a stack of floats.
struct Resampler {
  template <class Function>
  void write(Function value) const {
    when(x < out_width && y < out_height,
         [&] { out.memory.store(4, bits_of(value()), out.row(group_id(2), y) + 4 * x); });
  }

  template <class... More>
  static void launch(Schedule& schedule, const Program& program, const Stack& from, const Stack& to,
                     uint32_t count, More... more) {
    schedule.launch(program, {ceil_div(to.width, kAcross), ceil_div(to.height, kDown), count},
                    Arguments(from, to, from.width, from.height, to.width, to.height, more...));
  }

  StackArgument in = StackArgument::input();
  StackArgument out = StackArgument::output();
  U32 width = argument();
  U32 height = argument();
  U32 out_width = argument();
  U32 out_height = argument();
  U32 x = group_id(0) * kAcross + thread_id() % kAcross;
  U32 y = group_id(1) * kDown + thread_id() / kAcross;
};

void record_box_means(int sample_bytes) {
  const Resampler at;
  const U32 box = argument();
  const F32 weight = from_bits(argument());
  at.write([&] {
    const Variable<uint32_t> sum(0);
    for_range(0, box, 1, [&](U32 j) {
      const U32 row = at.in.row(group_id(2), reflected(box * at.y - (box >> 1) + j, at.height));
      for_range(0, box, 1, [&](U32 i) {
        const U32 x = reflected(box * at.x - (box >> 1) + i, at.width);
        sum.add(at.in.memory.load(sample_bytes, row + x * sample_bytes));
      });
    });
    return F32(sum.get()) * weight;
  });
}

void record_halving(bool down) {
  const Resampler at;
  at.write([&] {
    return low_pass([&](int k) {
      const U32 x = down ? at.x : reflected(2 * at.x + k, at.width);
      const U32 y = down ? reflected(2 * at.y + k, at.height) : at.y;
      return from_bits(at.in.memory.load(4, at.in.row(group_id(2), y) + 4 * x));
    });
  });
}

// The windows across one product's latest rows.
class Column {
 public:
  Column() {
    for (uint32_t i = 0; i < kApron; ++i) earlier_.emplace_back(0.0F);
  }

  F32 down(F32 latest) const {
    return window([&](uint32_t k) { return k < kApron ? earlier_[k].get() : latest; });
  }
  void push(F32 latest) const {
    for (uint32_t i = 0; i < kApron; ++i) earlier_[i].set(i + 1 < kApron ? earlier_[i + 1].get() : latest);
  }

 private:
  std::vector<Variable<float>> earlier_;
};

std::vector<F32> load_window(const StackArgument& stack, U32 plane, U32 x, U32 y) {
  std::vector<F32> samples(Ssim::kWindow);
  for (int k = 0; k < Ssim::kWindow; ++k) {
    samples[k] = from_bits(stack.memory.load(4, stack.row(plane, y) + 4 * x, 4 * k));
  }
  return samples;
}

void record_statistics() {
  const StackArgument ref = StackArgument::input();
  const StackArgument dis = StackArgument::input();
  const Memory sums = Memory::output();
  const U32 across = argument();
  const U32 height = argument();
  const U32 rows = argument();
  const U32 videos = argument();
  const U32 words = argument();
  const U32 first_word = argument();
  const GroupSums group_sums(Ssim::kTerms);

  const U32 x = group_id(0) * kColumns + thread_id();
  const U32 top = group_id(1) * rows;
  const U32 frame = group_id(2) / videos;
  const Moments<Column> columns;
  std::vector<Variable<uint64_t>> totals;
  totals.reserve(Ssim::kTerms);
  for (int term = 0; term < Ssim::kTerms; ++term) totals.emplace_back(0);
  const auto take_row = [&](U32 y) {
    const std::vector<F32> a = load_window(ref, frame, x, y);
    const std::vector<F32> b = load_window(dis, group_id(2), x, y);
    const Moments<F32> row = {window([&](int k) { return a[k]; }), window([&](int k) { return a[k] * a[k]; }),
                              window([&](int k) { return b[k]; }), window([&](int k) { return b[k] * b[k]; }),
                              window([&](int k) { return a[k] * b[k]; })};
    when(y >= top + kApron, [&] {
      const auto terms = deficits<F32>({columns.x.down(row.x), columns.xx.down(row.xx), columns.y.down(row.y),
                                        columns.yy.down(row.yy), columns.xy.down(row.xy)});
      for (int term = 0; term < Ssim::kTerms; ++term)
        totals[term].add(U64(U32(nearest(terms[term]) + Ssim::kBias)));
    });
    columns.x.push(row.x);
    columns.xx.push(row.xx);
    columns.y.push(row.y);
    columns.yy.push(row.yy);
    columns.xy.push(row.xy);
  };
  when(x < across, [&] { for_range(top, min(top + rows + kApron, height), 1, take_row); });
  barrier();
  for (int term = 0; term < Ssim::kTerms; ++term) group_sums.add(term, totals[term].get());
  group_sums.flush(sums, group_id(2) * words + first_word);
}

std::vector<Stack> pyramid(const Ssim& kernel, Schedule& schedule, const Stack& luma, uint32_t count) {
  const Format& format = schedule.format();
  const auto halving = [](bool down) -> const Program& {
    return cached_program(down ? "ssim_halve_down" : "ssim_halve_across", kAcross * kDown,
                          [&] { record_halving(down); });
  };
  std::vector<Stack> levels;
  for (int level = 0; level < kernel.levels(); ++level) {
    const Stack planes =
        schedule.scratch_stack(kernel.width(format, level), kernel.height(format, level), 4, count);
    if (level == 0) {
      const Program& boxes =
          cached_program(fmt::format("ssim_boxes_bytes{}", format.sample_bytes()), kAcross * kDown,
                         [&] { record_box_means(format.sample_bytes()); });
      Resampler::launch(schedule, boxes, luma, planes, count, kernel.factor(format),
                        bits_of(kernel.box_weight(format)));
    } else {
      const Stack columns = schedule.scratch_stack(levels.back().width, planes.height, 4, count);
      Resampler::launch(schedule, halving(true), levels.back(), columns, count);
      Resampler::launch(schedule, halving(false), columns, planes, count);
    }
    levels.push_back(planes);
  }
  return levels;
}

}  // namespace

void Ssim::wave(Schedule& schedule) const {
  const uint32_t pairs = schedule.frames() * schedule.videos();
  const std::vector<Stack> ref = pyramid(*this, schedule, schedule.reference(0), schedule.frames());
  const std::vector<Stack> dis = pyramid(*this, schedule, schedule.distorted(0), pairs);
  for (int level = 0; level < levels_; ++level) {
    const uint32_t across = ref[level].width - kApron;
    const uint32_t height = ref[level].height;
    // Tall strips waste less on their aprons, and short ones give a small plane enough workgroups.
    const uint32_t rows = height > 512 ? 64 : 32;
    schedule.launch(cached_program("ssim_statistics", kColumns, record_statistics),
                    {ceil_div(across, kColumns), ceil_div(height - kApron, rows), pairs},
                    Arguments(ref[level], dis[level], BufferId::kSums, across, height, rows,
                              schedule.videos(), kTerms * levels_, kTerms * level));
  }
}

}  // namespace isobit::kernels
