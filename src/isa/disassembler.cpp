#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "isa/text.h"

namespace isobit::wave::isa {
namespace {

// Labels are unique in a file, so they count from the start of all its code.
struct Labels {
  std::string operator()(uint32_t index) const { return fmt::format("loc_{:04x}", start + offsets[index]); }

  uint32_t start;
  std::vector<uint32_t> offsets;
};

std::string operand_text(Operand::Kind kind, uint32_t value, const Labels& labels) {
  switch (kind) {
    case Operand::kPredicate:
      return fmt::format("p{}", value);
    case Operand::kSpecial:
      return value < kSpecials ? std::string(special_names()[value]) : fmt::format("sr_{}", value);
    case Operand::kScope:
      return fmt::format(".{}", scope_names()[value]);
    case Operand::kImmediate:
      return value <= 9 ? std::to_string(value) : fmt::format("{:#x}", value);
    case Operand::kLabel:
      return labels(value);
    case Operand::kBuffer:
      return fmt::format("buffer{}", value);
    case Operand::kScalar:
      return fmt::format("scalar{}", value);
    case Operand::kDisplacement:
      return std::to_string(value);
    default:
      return fmt::format("r{}", value);
  }
}

std::string statement_text(const Statement& in, const Labels& labels) {
  std::string text;
  if (in.guard != 0)
    text = fmt::format("@{}p{} ", in.guard >= Statement::kNegated ? "!" : "", in.guard % kPredicates);
  text += in.action() == Action::kSpecial ? "mov" : in.definition->mnemonic;
  const size_t first = in.definition->has_result && !in.writes_result() ? 1 : 0;
  for (size_t i = first; i < in.definition->operands.size(); ++i) {
    text += i == first ? " " : ", ";
    text += operand_text(in.definition->operands[i].kind, in.operands[i], labels);
  }
  return text;
}

std::string directives(const Kernel& kernel) {
  std::string text = fmt::format(".kernel {}\n.registers {}\n", kernel.name, kernel.registers);
  if (kernel.local_bytes != 0) text += fmt::format(".local_memory {}\n", kernel.local_bytes);
  if (const auto [x, y, z] = kernel.workgroup; (x | y | z) != 0)
    text += fmt::format(".workgroup_size {}, {}, {}\n", x, y, z);
  constexpr size_t kOnALine = 8;
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    text += fmt::format("{}{}{}", i % kOnALine == 0 ? ".arguments " : "",
                        kParameterNames[static_cast<size_t>(kernel.parameters[i])],
                        (i + 1) % kOnALine == 0 || i + 1 == kernel.parameters.size() ? "\n" : ", ");
  }
  return text;
}

std::string body(const Kernel& kernel, const Labels& labels) {
  using enum Action;
  std::set<uint32_t> called;
  for (const Statement& in : kernel.code) {
    if (in.action() == kCall) called.insert(in.operands[0]);
  }
  std::string text;
  size_t depth = 1;
  for (uint32_t i = 0; i < kernel.code.size(); ++i) {
    const Action action = kernel.code[i].action();
    if (called.contains(i)) text += labels(i) + ":\n";
    if (action == kElse || action == kEndIf || action == kEndLoop) --depth;
    text += std::string(4 * depth, ' ') + statement_text(kernel.code[i], labels) + '\n';
    if (action == kIf || action == kElse || action == kLoop) ++depth;
  }
  return text;
}

}  // namespace

std::string disassemble(const Module& module) {
  std::string text = module.stripped ? ".stripped\n" : "";
  uint32_t start = 0;
  for (const Kernel& kernel : module.kernels) {
    const Labels labels{start, kernel.offsets()};
    text += fmt::format("{}{}{}.end\n", text.empty() ? "" : "\n", directives(kernel), body(kernel, labels));
    start += labels.offsets.back();
  }
  return text;
}

}  // namespace isobit::wave::isa
