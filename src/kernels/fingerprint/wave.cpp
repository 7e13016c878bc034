#include <fmt/core.h>

#include "kernels/fingerprint/fingerprint.h"
#include "kernels/parts/group_sums.h"
#include "kernels/parts/stack.h"
#include "kernels/schedule.h"

namespace isobit::kernels {
namespace {

using namespace wave;

// A workgroup sums one cell. Its threads read 16 bytes each, 8 side by side and 8 rows at once.
constexpr uint32_t kSide = 8;

// The low `count` bytes of a word.
U32 low_bytes(I32 count) {
  const U32 kept = U32(max(count, I32(0)));
  return select(kept < 4, ~(U32(~0U) << 8 * kept), U32(~0U));
}

// A plane's cells go into `copies` rows of sums, from the word `first_word` of each.
void record_fingerprint(uint32_t sample_bytes) {
  const StackArgument planes = StackArgument::input();
  const Memory sums = Memory::output();
  const U32 width = argument();
  const U32 height = argument();
  const U32 step = argument();
  const U32 copies = argument();
  const U32 first_word = argument();
  const GroupSums group_sums(1);

  const auto columns = Fingerprint::span(group_id(0), width, Fingerprint::kAcross);
  const auto rows = Fingerprint::span(group_id(1), height, Fingerprint::kDown);
  const U32 left = columns.first * sample_bytes;
  const U32 right = columns.end * sample_bytes;
  // A thread has at most 8 rows of 17 loads of 8 samples of 16 bits.
  const Variable<uint32_t> total(0);
  for_range((left & ~15U) + thread_id() % kSide * 16, right, 16 * kSide, [&](U32 x) {
    std::vector<U32> masks(4);
    for (int i = 0; i < 4; ++i)
      masks[i] = low_bytes(I32(right - x) - 4 * i) & ~low_bytes(I32(left - x) - 4 * i);
    for_range(rows.first + thread_id() / kSide * step, rows.end, step * kSide, [&](U32 y) {
      const std::vector<U32> words = planes.memory.load_words(4, planes.row(group_id(2), y) + x);
      U32 sum = total.get();
      for (int i = 0; i < 4; ++i)
        sum = (sample_bytes == 1 ? dot4 : dot2)(words[i] & masks[i], 0x01010101, sum, 0);
      total.set(sum);
    });
  });
  const U32 word = first_word + group_id(1) * Fingerprint::kAcross + group_id(0);
  for_range(0, copies, 1, [&](U32 copy) {
    barrier();
    group_sums.add(0, U64(total.get()));
    group_sums.flush(sums, (group_id(2) * copies + copy) * (2 * Fingerprint::kCells) + word);
  });
}

}  // namespace

void Fingerprint::wave(Schedule& schedule) const {
  const Format& format = schedule.format();
  const Program& program = cached_program(fmt::format("fingerprint_bytes{}", format.sample_bytes()),
                                          kSide * kSide, [&] { record_fingerprint(format.sample_bytes()); });
  const auto launch = [&](const Stack& planes, uint32_t copies, uint32_t first_word) {
    schedule.launch(program, {kAcross, kDown, schedule.frames() * schedule.videos() / copies},
                    Arguments(planes, BufferId::kSums, format.width, format.height, row_step(format), copies,
                              first_word));
  };
  launch(schedule.reference(0), schedule.videos(), 0);
  launch(schedule.distorted(0), 1, kCells);
}

}  // namespace isobit::kernels
