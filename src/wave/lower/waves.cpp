// Wave sums and shuffles on a device that has neither.
#include <algorithm>

#include "wave/lower/passes.h"

namespace isobit::wave::lowering {
namespace {

bool is_about_waves(const Instruction& in) {
  return in.op == Op::kWaveSum || in.op == Op::kShuffle || in.op == Op::kLaneId || in.op == Op::kWaveWidth;
}

// Whether the program knows of waves only their sums and which lane is the first.
bool only_sums(const Program& program) {
  const auto is_lane = [&](Id id) { return id != kNoId && program.code[id].op == Op::kLaneId; };
  return std::ranges::all_of(program.code, [&](const Instruction& in) {
    if (std::ranges::none_of(in.operands, is_lane)) return in.op != Op::kShuffle && in.op != Op::kWaveWidth;
    if (in.op != Op::kEq) return false;
    const Instruction& other = program.code[in.operands[1]];
    return other.op == Op::kConstant && other.immediate == 0;
  });
}

// Waves whose lanes meet in local memory, at a word for each thread. If there is no room for those words, the
// program's largest array lends them, and each thread keeps the one it displaces meanwhile.
class LocalWaves {
 public:
  explicit LocalWaves(const Features& features) : features_(features) {}

  void find_room() {
    Program& program = current_program();
    const uint32_t needed = 4 * program.threads;
    const auto largest = std::ranges::max_element(program.memories, {}, &MemorySlot::size);
    borrowed_ = program.local_bytes + needed > features_.local_bytes && largest != program.memories.end() &&
                largest->size >= needed;
    slot_ = borrowed_ ? largest - program.memories.begin() : program.memories.size();
    if (!borrowed_) {
      Memory::local(needed);
      return;
    }
    // The words start as zeros, so that no exchange reads a word that nothing wrote.
    store_word(slot_, 0, 4 * thread_id());
    barrier();
  }

  U32 replace(const Instruction& in) const {
    const uint32_t width = features_.wave_width;
    if (in.op == Op::kWaveWidth) return width;
    if (in.op == Op::kLaneId) return thread_id() % width;
    const U32 first = 4 * (thread_id() - thread_id() % width);
    return exchange(word(in, 0), [&] {
      if (in.op == Op::kShuffle)
        return select(word(in, 1) < width, load_word(slot_, first + 4 * (word(in, 1) % width)), U32(0));
      U32 sum = 0;
      for (uint32_t lane = 0; lane < width; ++lane) sum += load_word(slot_, first, 4 * lane);
      return sum;
    });
  }

 private:
  U32 exchange(U32 value, const std::function<U32()>& read) const {
    const U32 own = 4 * thread_id();
    barrier();
    const U32 displaced = borrowed_ ? load_word(slot_, own) : U32();
    store_word(slot_, value, own);
    barrier();
    const U32 result = read();
    if (borrowed_) {
      barrier();
      store_word(slot_, displaced, own);
      barrier();
    }
    return result;
  }

  const Features& features_;
  uint32_t slot_ = 0;
  bool borrowed_ = false;
};

}  // namespace

std::optional<Program> imitate_waves(const Program& program, const Features& features) {
  if (features.wave_operations || std::ranges::none_of(program.code, is_about_waves)) return std::nullopt;
  // No result depends on the width, and waves of one thread need no memory and no barrier.
  if (only_sums(program)) {
    return replace_each(program, is_about_waves, [](const Instruction& in) {
      return in.op == Op::kLaneId ? U32(0).id() : in.operands[0];
    });
  }
  const bool exchanges = std::ranges::any_of(
      program.code, [](const Instruction& in) { return in.op == Op::kWaveSum || in.op == Op::kShuffle; });
  LocalWaves waves(features);
  return rewrite(
      program,
      [&](const Instruction& in) {
        return is_about_waves(in) ? std::optional(waves.replace(in).id()) : std::nullopt;
      },
      [&] {
        if (exchanges) waves.find_room();
      });
}

}  // namespace isobit::wave::lowering
