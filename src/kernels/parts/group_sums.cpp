#include "kernels/parts/group_sums.h"

#include <array>

namespace isobit::kernels {

using namespace wave;

namespace {
constexpr uint32_t kLowBits = 20;
}

GroupSums::GroupSums(int words) : words_(words), parts_(Memory::local(8 * words)) {
  when(thread_id() < words_, [&] { parts_.store_words(std::array<U32, 2>{0, 0}, 8 * thread_id()); });
}

void GroupSums::add_part(uint32_t offset, U32 value) const {
  const U32 sum = wave_sum(value);
  when(lane_id() == 0, [&] { parts_.atomic_add(sum, offset); });
}

void GroupSums::add(int word, U32 value) const { add_part(8 * word, value); }

void GroupSums::add(int word, U64 value) const {
  add_part(8 * word, U32(value) & ((1 << kLowBits) - 1));
  add_part(8 * word + 4, U32(value >> kLowBits));
}

void GroupSums::flush(const Memory& sums, U32 first_word) const {
  barrier();
  when(thread_id() < words_, [&] {
    const std::vector<U32> parts = parts_.load_words(2, 8 * thread_id());
    parts_.store_words(std::array<U32, 2>{0, 0}, 8 * thread_id());
    sums.atomic_add_wide(U64(parts[0]) + (U64(parts[1]) << kLowBits), 8 * (first_word + thread_id()));
  });
}

}  // namespace isobit::kernels
