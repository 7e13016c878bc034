#include "isa/module.h"

#include <algorithm>

#include "base/error.h"

namespace isobit::wave::isa {
namespace {

constexpr uint32_t kMaxThreads = 1024;
constexpr size_t kMaxParameters = 1024;

// What is wrong with an operand, or "".
std::string operand_problem(const Kernel& kernel, const std::vector<Parameter>& buffers, const Statement& in,
                            size_t index) {
  const Operand& operand = in.definition->operands[index];
  const uint32_t value = in.operands[index];
  switch (operand.kind) {
    case Operand::kRegister:
    case Operand::kOptional: {
      const uint32_t count = std::min(kernel.launch_registers(), kRegisters);
      if (value + operand.registers <= count) return "";
      return fmt::format("r{} is beyond the kernel's {} registers", value + operand.registers - 1, count);
    }
    case Operand::kMatrix:
      return value < kRegisters ? "" : fmt::format("there is no matrix {}", value);
    case Operand::kPredicate:
      return value < kPredicates ? "" : fmt::format("there is no predicate p{}", value);
    case Operand::kScalar:
      return value < kernel.parameters.size() - buffers.size()
                 ? ""
                 : fmt::format("the kernel has no scalar{}", value);
    case Operand::kBuffer:
      if (value >= buffers.size()) return fmt::format("the kernel has no buffer{}", value);
      return in.action() == Action::kLoad || buffers[value] == Parameter::kOutput ? "" : "writes to an input";
    case Operand::kLabel:
      return value < kernel.code.size() ? "" : "calls past the end of the kernel";
    default:
      return "";
  }
}

void require(bool holds, const Kernel& kernel, size_t index, std::string_view problem) {
  if (!holds) throw InputError("{}: {}", kernel.locate(index), problem);
}

std::vector<uint32_t> match_blocks(const Kernel& kernel) {
  using enum Action;
  std::vector<uint32_t> ends(kernel.code.size());
  std::vector<bool> nested(kernel.code.size());
  std::vector<uint32_t> open;
  const auto is_loop = [&](uint32_t at) { return kernel.code[at].action() == kLoop; };
  for (uint32_t i = 0; i < kernel.code.size(); ++i) {
    const Action action = kernel.code[i].action();
    nested[i] = !open.empty();
    if (action == kElse || action == kEndIf || action == kEndLoop) {
      require(nested[i] && is_loop(open.back()) == (action == kEndLoop) &&
                  kernel.code[open.back()].action() != action,
              kernel, i, "has no matching block");
      ends[open.back()] = i;
      open.pop_back();
    }
    if (action == kIf || action == kElse || action == kLoop) open.push_back(i);
    require(open.size() <= kMaxNesting, kernel, i, "nests blocks more than 32 deep");
    require((action != kBreak && action != kContinue) || std::ranges::any_of(open, is_loop), kernel, i,
            "is outside any loop");
  }
  if (!open.empty()) require(false, kernel, open.back(), "is never closed");
  for (uint32_t i = 0; i < kernel.code.size(); ++i) {
    require(kernel.code[i].action() != kCall || !nested[kernel.code[i].operands[0]], kernel, i,
            "calls into a block");
  }
  return ends;
}

}  // namespace

uint32_t Statement::field(Operand::Kind kind) const {
  const auto found = std::ranges::find(definition->operands, kind, &Operand::kind);
  return found == definition->operands.end() ? 0 : operands[found - definition->operands.begin()];
}

std::vector<Parameter> Kernel::buffers() const {
  std::vector<Parameter> found = parameters;
  std::erase(found, Parameter::kScalar);
  return found;
}

uint32_t Kernel::launch_local_bytes() const {
  const auto is_local = [](const Statement& in) { return in.definition->space == Space::kLocal; };
  if (local_bytes > 1 << 20)
    throw InputError("{}: kernel {} asks for more than 1 MiB of local memory", file, name);
  return local_bytes == 0 && std::ranges::any_of(code, is_local) ? 16 << 10 : local_bytes;
}

std::array<uint32_t, 3> Kernel::launch_workgroup() const {
  const auto [x, y, z] = workgroup;
  if (x == 0) return {32, 1, 1};
  if (y == 0 || z == 0 || std::max({x, y, z}) > kMaxThreads || x * y * z > kMaxThreads) {
    throw InputError("{}: kernel {} has a workgroup of {} x {} x {} threads, where 1 to {} are allowed", file,
                     name, x, y, z, kMaxThreads);
  }
  return workgroup;
}

uint32_t Kernel::launch_threads() const {
  const auto [x, y, z] = launch_workgroup();
  return x * y * z;
}

std::vector<uint32_t> Kernel::offsets() const {
  std::vector<uint32_t> places(code.size() + 1);
  for (size_t i = 0; i < code.size(); ++i) places[i + 1] = places[i] + code[i].definition->bytes;
  return places;
}

std::string Kernel::locate(size_t index) const {
  const Statement& in = code[index];
  if (in.line != 0) return fmt::format("{}:{}: {}", file, in.line, in.definition->mnemonic);
  return fmt::format("{}: kernel {}, offset {:#x}: {}", file, name, offsets()[index],
                     in.definition->mnemonic);
}

bool is_name(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto allowed = [&](char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  return !text.empty() && text.size() < 256 && std::ranges::all_of(text, allowed) && !is_digit(text[0]) &&
         !text.starts_with("sr") &&
         !((text[0] == 'r' || text[0] == 'p') && text.size() > 1 && is_digit(text[1]));
}

std::vector<uint32_t> validate(const Kernel& kernel) {
  if (kernel.registers > kRegisters + 1 || kernel.parameters.size() > kMaxParameters) {
    throw InputError("{}: kernel {} declares more than {} registers or {} arguments", kernel.file,
                     kernel.name, kRegisters + 1, kMaxParameters);
  }
  const std::vector<Parameter> buffers = kernel.buffers();
  for (size_t i = 0; i < kernel.code.size(); ++i) {
    const Statement& in = kernel.code[i];
    const Definition& definition = *in.definition;
    require(in.guard == 0 || definition.opcode != 0x3F || in.action() == Action::kHalt ||
                definition.mnemonic == "nop",
            kernel, i, "takes no guard");
    require(definition.space != Space::kDevice || kernel.is_flat(), kernel, i,
            "a kernel with an argument list has buffers, and no flat memory");
    for (size_t operand = 0; operand < definition.operands.size(); ++operand) {
      const std::string problem = operand_problem(kernel, buffers, in, operand);
      require(problem.empty(), kernel, i, problem);
    }
  }
  return match_blocks(kernel);
}

}  // namespace isobit::wave::isa
