// The lowering passes, and the frame that they share.
#pragma once

#include <functional>
#include <optional>

#include "wave/builder.h"
#include "wave/features.h"

namespace isobit::wave::lowering {

// Gets an instruction whose operands are values of the new program. It appends a replacement and returns its
// value (kNoId for a statement), or returns nothing to keep the instruction.
using Rule = std::function<std::optional<Id>(const Instruction&)>;

// Records the program again. `begin` runs first, when the new program has the old one's declarations.
Program rewrite(const Program& program, const Rule& rule, const Block& begin = {});

inline Program& current_program() { return Recorder::current().program(); }
inline Id append(const Instruction& in) { return Recorder::current().append(in); }
inline U32 word(const Instruction& in, int operand) { return U32::of(in.operands[operand]); }

// Accesses of one word of a memory slot.
U32 load_word(uint32_t slot, U32 offset, uint64_t displacement = 0);
void store_word(uint32_t slot, U32 value, U32 offset, uint64_t displacement = 0);
U32 update_word(uint32_t slot, AtomicKind kind, U32 value, U32 offset, uint64_t displacement);

// Each pass returns nothing if the program needs no change.
std::optional<Program> imitate_waves(const Program& program, const Features& features);
std::optional<Program> unpack_bytes(const Program& program, const Features& features);
std::optional<Program> saturate_conversions(const Program& program, const Features& features);
std::optional<Program> expand_division(const Program& program, const Features& features);
std::optional<Program> access_by_words(const Program& program, const Features& features);
std::optional<Program> split_wide_atomics(const Program& program, const Features& features);
std::optional<Program> split_wide_integers(const Program& program, const Features& features);

// For a pass that replaces each instruction that `wanted` picks, on its own.
std::optional<Program> replace_each(const Program& program,
                                    const std::function<bool(const Instruction&)>& wanted,
                                    const std::function<Id(const Instruction&)>& replace);

}  // namespace isobit::wave::lowering
