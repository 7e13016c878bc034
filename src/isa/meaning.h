// What each instruction of Action::kCompute gives. A portable one is written once, in the typed IR's
// operations: the lifter records those, and the machine evaluates them.
#pragma once

#include <array>
#include <functional>
#include <string_view>
#include <vector>

#include "isa/table.h"
#include "wave/evaluate.h"

namespace isobit::wave::isa {

// Sources and results are words, 64-bit values for pairs of registers, and bools for predicates.
struct Meaning {
  using Ids = std::array<Id, 4>;
  using Values = std::array<Bits, 4>;

  // Appends to the program being recorded. Empty if the instruction has no portable form.
  std::function<Id(const Ids&)> record = {};
  // For an instruction without a portable form, these say why and how the host computes it.
  std::string_view refusal = {};
  std::function<Bits(const Values&)> host = {};
  // What `record` appends, with variable n for source n and the result set last.
  std::vector<Instruction> steps = {};

  Bits operator()(const Values& sources) const;
};

// The meaning of a shuffle gives the lane to read, which need not exist, from this lane and b.
const Meaning& meaning_of(const Definition& definition);

// An atomic's operation, by its modifier. Subtraction adds the negated operand.
inline constexpr uint32_t kSubtract = 1;
constexpr AtomicKind atomic_kind(uint32_t modifier) {
  return static_cast<AtomicKind>(modifier == 0 ? 0 : modifier - 1);
}

// The operation of a wave's or a workgroup's reduction.
constexpr Op reduction_op(uint32_t modifier) {
  return std::array{Op::kAdd, Op::kMinU, Op::kMaxU}[modifier % 3];
}

}  // namespace isobit::wave::isa
