// A slot holds a band of each plane without gaps, filled up with zeros. Each workgroup gives one sum.
#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/core.h>

#include "base/integer.h"
#include "kernels/parts/group_sums.h"
#include "kernels/parts/squares.h"
#include "kernels/schedule.h"
#include "kernels/sse/sse.h"

namespace isobit::kernels {
namespace {

using namespace wave;

constexpr uint32_t kThreads = 256;
constexpr uint32_t kGroupBytes = 4 * 16 * kThreads;
// A sum, padded as slots must be.
constexpr uint32_t kSumBytes = 16;

void record_sse(int sample_bytes) {
  const Memory slots = Memory::input();
  const Memory sums = Memory::output();
  const U32 size = argument();
  const GroupSums group_sums(1);

  const U32 slot = group_id(1) * 2 * size;
  const U32 start = group_id(0) * kGroupBytes;
  const Variable<uint64_t> total(0);
  for_range(start + 16 * thread_id(), min(start + kGroupBytes, size), 16 * kThreads, [&](U32 at) {
    const std::vector<U32> a = slots.load_words(4, slot + at);
    const std::vector<U32> b = slots.load_words(4, slot + size + at);
    for (int i = 0; i < 4; ++i) total.add(squared_errors(a[i], b[i], sample_bytes, false));
  });
  const U32 sum = (group_id(1) * group_count(0) + group_id(0)) * kSumBytes;
  when(thread_id() == 0, [&] { sums.store_words(std::array<U32, 2>{0, 0}, sum); });
  barrier();
  group_sums.add(0, total.get());
  group_sums.flush(sums, sum / 8);
}

}  // namespace

uint32_t Sse::slot_bytes() const { return round_up(static_cast<uint32_t>(most_band_bytes_), 16U); }

Dispatch Sse::wave() const {
  const Program& program =
      cached_program(fmt::format("sse_bytes{}", sample_bytes_), kThreads, [&] { record_sse(sample_bytes_); });
  const uint32_t groups = ceil_div(slot_bytes(), kGroupBytes);
  return {&program, groups, 2 * slot_bytes(), groups * kSumBytes, {slot_bytes()}};
}

void Sse::write_slot(size_t item, std::byte* slot) const {
  for (const Plane& plane : {bands_[item].rows.first, bands_[item].rows.second}) {
    std::byte* end = slot + slot_bytes();
    for (int y = 0; y < plane.height; ++y)
      slot = std::copy_n(plane.row<std::byte>(y), plane.width * sample_bytes_, slot);
    std::fill(slot, end, std::byte{0});
    slot = end;
  }
}

void Sse::read_slot(size_t item, const std::byte* slot) {
  uint64_t total = 0;
  for (size_t group = 0; group < ceil_div(slot_bytes(), kGroupBytes); ++group) {
    uint64_t sum = 0;
    std::memcpy(&sum, slot + group * kSumBytes, sizeof sum);
    total += sum;
  }
  bands_[item].sum = total;
}

}  // namespace isobit::kernels
