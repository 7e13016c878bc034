// WAVE at the level of registers: what assembly text and a .wbin file both hold.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "isa/table.h"

namespace isobit::wave::isa {

inline constexpr size_t kMaxNesting = 32;
inline constexpr size_t kMaxCalls = 8;

struct Statement {
  const Definition* definition;
  std::array<uint32_t, 5> operands{};  // As the definition lists them. A label is a statement's index.
  uint32_t guard = 0;                  // A predicate, plus kNegated. 0 is no guard.
  uint32_t line = 0;                   // In the assembly text, if there was one.

  static constexpr uint32_t kNegated = 4;

  Action action() const { return definition->action; }
  // Counts from the operand after the result.
  uint32_t source(size_t index) const { return operands[index + (definition->has_result ? 1 : 0)]; }
  // Returns the operand of that kind, or 0.
  uint32_t field(Operand::Kind kind) const;
  // An atomic whose result is left out writes none either.
  bool writes_result() const {
    return definition->has_result && (definition->operands[0].kind != Operand::kOptional || operands[0] != 0);
  }
};

enum class Parameter : uint8_t { kScalar, kInput, kOutput };
inline constexpr std::array<std::string_view, 3> kParameterNames = {"scalar", "input", "output"};

struct Kernel {
  std::string name;
  std::string file;  // For messages.
  // Zeros leave the choice to the launch, whose defaults the functions below give.
  uint32_t registers = 32;
  uint32_t local_bytes = 0;
  std::array<uint32_t, 3> workgroup{};
  // A kernel with none has the base set's convention: one flat memory, and arguments in r0, r1 and so on.
  std::vector<Parameter> parameters;
  std::vector<Statement> code;

  bool is_flat() const { return parameters.empty(); }
  std::vector<Parameter> buffers() const;
  uint32_t scalars() const { return parameters.size() - buffers().size(); }

  uint32_t launch_registers() const { return registers == 0 ? 32 : registers; }
  uint32_t launch_local_bytes() const;
  // Throws InputError for a workgroup that is empty, or larger than any device's.
  std::array<uint32_t, 3> launch_workgroup() const;
  uint32_t launch_threads() const;

  // Each statement's place in bytes, and then the size of the code.
  std::vector<uint32_t> offsets() const;
  // Returns a place for messages: "FILE:LINE: MNEMONIC", or "FILE: kernel NAME, offset 0x20: MNEMONIC".
  std::string locate(size_t index) const;
};

struct Module {
  std::vector<Kernel> kernels;
  bool stripped = false;  // The file has no names, and the kernels are called kernel_0 and so on.
};

// Whether assembly text allows this name for a kernel or a label.
bool is_name(std::string_view text);

// Throws InputError, naming the statement, for an operand out of range, a forbidden guard or unmatched
// blocks. For each if, else and loop, returns the statement that closes its block.
std::vector<uint32_t> validate(const Kernel& kernel);

}  // namespace isobit::wave::isa
