#include <fmt/core.h>

#include "base/integer.h"
#include "kernels/parts/group_sums.h"
#include "kernels/parts/squares.h"
#include "kernels/parts/stack.h"
#include "kernels/psnr/psnr.h"
#include "kernels/schedule.h"

namespace isobit::kernels {
namespace {

using namespace wave;

// A workgroup covers 512 bytes of 32 rows. A thread reads 16 bytes of every eighth.
constexpr uint32_t kAcross = 32;
constexpr uint32_t kDown = 8;
constexpr uint32_t kRows = 32;

void record_psnr(int sample_bytes, bool rounded, uint32_t words) {
  const StackArgument ref = StackArgument::input();
  const StackArgument dis = StackArgument::input();
  const Memory sums = Memory::output();
  const U32 row_bytes = argument();
  const U32 height = argument();
  const U32 videos = argument();
  const U32 word = argument();
  const GroupSums group_sums(1);

  const U32 plane = group_id(2);
  const U32 x = (group_id(0) * kAcross + thread_id() % kAcross) * 16;
  const Variable<uint64_t> total(0);
  when(x < row_bytes, [&] {
    for (uint32_t row = 0; row < kRows; row += kDown) {
      const U32 y = group_id(1) * kRows + thread_id() / kAcross + row;
      const std::vector<U32> a = ref.memory.load_words(4, ref.row(plane / videos, min(y, height - 1)) + x);
      const std::vector<U32> b = dis.memory.load_words(4, dis.row(plane, min(y, height - 1)) + x);
      U64 sum = 0;
      for (int i = 0; i < 4; ++i) {
        const U32 scored = U32(max(I32(row_bytes - x) - 4 * i, I32(0)));
        const U32 mask = select(scored < 4, ~(U32(~0U) << 8 * scored), U32(~0U));
        sum += squared_errors(a[i] & mask, b[i] & mask, sample_bytes, rounded);
      }
      total.add(select(y < height, sum, U64(0)));
    }
  });
  barrier();
  group_sums.add(0, total.get());
  group_sums.flush(sums, plane * words + word);
}

}  // namespace

void Psnr::wave(Schedule& schedule) const {
  const Format& format = schedule.format();
  const Program& program =
      cached_program(fmt::format("psnr_bytes{}{}", format.sample_bytes(), rounds(format) ? "_rounded" : ""),
                     kAcross * kDown, [&] { record_psnr(format.sample_bytes(), rounds(format), words()); });
  for (int plane = 0; plane < planes(format); ++plane) {
    const uint32_t row_bytes = scored_width(format, plane) * format.sample_bytes();
    const uint32_t height = scored_height(format, plane);
    schedule.launch(
        program,
        {ceil_div(row_bytes, 16 * kAcross), ceil_div(height, kRows), schedule.frames() * schedule.videos()},
        Arguments(schedule.reference(plane), schedule.distorted(plane), BufferId::kSums, row_bytes, height,
                  schedule.videos(), plane));
  }
}

}  // namespace isobit::kernels
