#include <fmt/core.h>

#include "base/integer.h"
#include "kernels/ciede/ciede.h"
#include "kernels/ciede/definition.h"
#include "kernels/parts/group_sums.h"
#include "kernels/parts/stack.h"
#include "kernels/schedule.h"

namespace isobit::kernels {
namespace {

using namespace wave;

// A workgroup covers 32 columns of 64 rows. A thread takes a pixel of every eighth row.
constexpr uint32_t kAcross = 32;
constexpr uint32_t kDown = 8;
constexpr uint32_t kRows = 64;

using Planes = std::array<StackArgument, 3>;

Planes declare_planes() { return {StackArgument::input(), StackArgument::input(), StackArgument::input()}; }

void record_ciede(int sample_bytes) {
  const Planes ref = declare_planes();
  const Planes dis = declare_planes();
  const Memory sums = Memory::output();
  const U32 width = argument();
  const U32 height = argument();
  const U32 shift_x = argument();
  const U32 shift_y = argument();
  const F32 unit = from_bits(argument());
  const U32 videos = argument();
  const GroupSums group_sums(1);

  const U32 x = group_id(0) * kAcross + thread_id() % kAcross;
  const auto colour_at = [&](const Planes& planes, U32 picture, U32 y) {
    const auto sample = [&](int plane, U32 column, U32 row) {
      const U32 offset = planes[plane].row(picture, row) + column * sample_bytes;
      return F32(planes[plane].memory.load(sample_bytes, offset)) * unit;
    };
    const F32 luma = sample(0, x, y);
    const F32 cb = sample(1, x >> shift_x, y >> shift_y);
    return ciede::to_lab(luma, cb, sample(2, x >> shift_x, y >> shift_y));
  };

  const U32 picture = group_id(2);
  const U32 frame = picture / videos;
  const U32 top = group_id(1) * kRows;
  const Variable<uint64_t> total(0);
  when(x < width, [&] {
    for_range(top + thread_id() / kAcross, min(top + kRows, height), kDown, [&](U32 y) {
      const ciede::Lab<F32> original = colour_at(ref, frame, y);
      total.add(U64(U32(nearest(ciede::difference(original, colour_at(dis, picture, y)) * Ciede::kScale))));
    });
  });
  barrier();
  group_sums.add(0, total.get());
  group_sums.flush(sums, picture);
}

}  // namespace

void Ciede::wave(Schedule& schedule) const {
  const Format& format = schedule.format();
  const Program& program = cached_program(fmt::format("ciede_bytes{}", format.sample_bytes()),
                                          kAcross * kDown, [&] { record_ciede(format.sample_bytes()); });
  const uint32_t width = format.width;
  const uint32_t height = format.height;
  schedule.launch(
      program, {ceil_div(width, kAcross), ceil_div(height, kRows), schedule.frames() * schedule.videos()},
      Arguments(schedule.reference(0), schedule.reference(1), schedule.reference(2), schedule.distorted(0),
                schedule.distorted(1), schedule.distorted(2), BufferId::kSums, width, height,
                format.shift_x(1), format.shift_y(1), bits_of(sample_unit(format)), schedule.videos()));
}

}  // namespace isobit::kernels
