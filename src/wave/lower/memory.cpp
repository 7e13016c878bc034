// Accesses of other sizes, as accesses of words.
#include <algorithm>

#include "base/integer.h"
#include "wave/lower/passes.h"

namespace isobit::wave::lowering {
namespace {

Id access_narrow(const Instruction& in) {
  const U32 address = word(in, 0) + static_cast<uint32_t>(in.immediate % 4);
  const U32 offset = address & ~3U;
  const uint64_t displacement = in.immediate / 4 * 4;
  const U32 shift = (address & 3) * 8;
  const uint32_t mask = (1U << (8 * in.bytes)) - 1;
  if (in.op == Op::kLoad) return (load_word(in.slot, offset, displacement) >> shift & mask).id();
  // Other threads may be storing the word's other bytes, which these two leave alone.
  update_word(in.slot, AtomicKind::kAnd, ~(U32(mask) << shift), offset, displacement);
  update_word(in.slot, AtomicKind::kOr, (word(in, 1) & mask) << shift, offset, displacement);
  return kNoId;
}

// The words of a load get consecutive ids, of which this returns the first.
Id access_wide(const Instruction& in) {
  const auto first = static_cast<Id>(current_program().code.size());
  for (int i = 0; i < in.bytes / 4; ++i) {
    if (in.op == Op::kLoad) {
      load_word(in.slot, word(in, 0), in.immediate + 4 * i);
    } else {
      store_word(in.slot, word(in, 1 + i), word(in, 0), in.immediate + 4 * i);
    }
  }
  return first;
}

}  // namespace

std::optional<Program> access_by_words(const Program& program, const Features& features) {
  const auto is_missing = [&](const Instruction& in) {
    if ((in.op != Op::kLoad && in.op != Op::kStore) || in.bytes == 4) return false;
    if (program.memories[in.slot].kind == MemorySlot::kLocal) return !features.local_views;
    return in.bytes < 4 && !features.narrow_buffer_access;
  };
  if (std::ranges::none_of(program.code, is_missing)) return std::nullopt;
  return rewrite(
      program,
      [&](const Instruction& in) -> std::optional<Id> {
        if (in.op == Op::kExtract && current_program().code[in.operands[0]].type == Type::kWord)
          return in.operands[0] + in.slot;
        if (!is_missing(in)) return std::nullopt;
        return in.bytes < 4 ? access_narrow(in) : access_wide(in);
      },
      [] {
        // Arrays start at multiples of 16, so there is room to round their sizes up.
        for (MemorySlot& memory : current_program().memories) memory.size = round_up(memory.size, 4U);
      });
}

// Each addition passes its own carry on, so the sum is right once the launch has ended.
std::optional<Program> split_wide_atomics(const Program& program, const Features& features) {
  return replace_each(
      program,
      [&](const Instruction& in) {
        return in.op == Op::kAtomicAdd && in.bytes == 8 && !features.wide_atomics;
      },
      [](const Instruction& in) {
        const U64 term = U64::of(in.operands[1]);
        const U32 low(term);
        const U32 old = update_word(in.slot, AtomicKind::kAdd, low, word(in, 0), in.immediate);
        update_word(in.slot, AtomicKind::kAdd, high(term) + U32(old + low < low), word(in, 0),
                    in.immediate + 4);
        return kNoId;
      });
}

}  // namespace isobit::wave::lowering
