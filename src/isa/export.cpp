#include "isa/export.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <optional>
#include <utility>

#include "base/error.h"
#include "wave/registers.h"

namespace isobit::wave::isa {
namespace {

// The instruction that does a pure operation, with the same operands. `wide` is about the first.
std::string_view mnemonic_of(Op op, bool wide, bool logic) {
  // clang-format off
  switch (op) {
    case Op::kAdd: return wide ? "iadd64" : "iadd";
    case Op::kSub: return wide ? "isub64" : "isub";
    case Op::kMul: return wide ? "imul64" : "imul";
    case Op::kDivU: return "udiv";
    case Op::kRemU: return "umod";
    case Op::kAbs: return "iabs";
    case Op::kMinU: return wide ? "umin64" : "umin";
    case Op::kMinS: return wide ? "imin64" : "imin";
    case Op::kMaxU: return wide ? "umax64" : "umax";
    case Op::kMaxS: return wide ? "imax64" : "imax";
    case Op::kAnd: return logic ? "pand" : "and";
    case Op::kOr: return logic ? "por" : "or";
    case Op::kXor: return logic ? "pxor" : "xor";
    case Op::kNot: return logic ? "pnot" : "not";
    case Op::kShl: return wide ? "shl64" : "shl";
    case Op::kShrU: return wide ? "shr64" : "shr";
    case Op::kShrS: return wide ? "sar64" : "sar";
    case Op::kLeadingZeros: return "clz";
    case Op::kPopcount: return "bitcount";
    case Op::kMulWideU: return "umul_wide";
    case Op::kMulWideS: return "imul_wide";
    case Op::kPermute: return "permute";
    case Op::kDot4: return "dot4_uu";
    case Op::kDot2: return "dot2_lo_uu";
    case Op::kAbsDiff4: return "absdiff4";
    case Op::kSad4: return "sad4";
    case Op::kEq: return wide ? "icmp64_eq" : "icmp_eq";
    case Op::kLtU: return wide ? "ucmp64_lt" : "ucmp_lt";
    case Op::kLtS: return wide ? "icmp64_lt" : "icmp_lt";
    case Op::kSelect: return "select";
    case Op::kFAdd: return "fadd";
    case Op::kFSub: return "fsub";
    case Op::kFMul: return "fmul";
    case Op::kFDiv: return "fdiv";
    case Op::kFSqrt: return "fsqrt";
    case Op::kFAbs: return "fabs";
    case Op::kFLt: return "fcmp_lt";
    case Op::kFLe: return "fcmp_le";
    case Op::kFloatOfU: return "cvt_f32_u32";
    case Op::kFloatOfS: return "cvt_f32_i32";
    case Op::kTruncateU: return "cvt_u32_f32";
    case Op::kTruncateS: return "cvt_i32_f32";
    case Op::kNearestS: return "fround_even";
    case Op::kShuffle: return "wave_shuffle";
    case Op::kWaveSum: return "wave_reduce_add";
    default: return "mov";
  }
  // clang-format on
}

uint32_t registers_for(Type type) {
  return type == Type::kWord4 ? 4 : type == Type::kWord2 || type == Type::kWide ? 2 : 1;
}

// The special register that an instruction reads, if any.
std::optional<uint32_t> special_of(const Instruction& in) {
  if (in.op == Op::kThreadId) return kThreadIdX;
  if (in.op == Op::kLaneId) return kLaneId;
  if (in.op == Op::kWaveWidth) return kWaveWidth;
  if (in.op == Op::kGroupId) return kGroupIdX + in.slot;
  if (in.op == Op::kGroupCount) return kGridSizeX + in.slot;
  return std::nullopt;
}

// Such a value holds no register, and is made again for each use.
bool is_remade(const Instruction& in) {
  return in.op == Op::kConstant || in.op == Op::kArgument || special_of(in);
}

// Each variable lives from its first use to its last, widened to the loops that hold those.
std::vector<std::pair<Id, Id>> variable_lives(const Program& program) {
  std::vector<std::pair<Id, Id>> lives(program.variables.size(), {kNoId, 0});
  std::vector<Id> open;
  for (Id id = 0; id < program.code.size(); ++id) {
    const Instruction& in = program.code[id];
    if (in.op == Op::kGet || in.op == Op::kSet) lives[in.slot] = {std::min(lives[in.slot].first, id), id};
    if (in.op == Op::kIf || in.op == Op::kLoop) open.push_back(id);
    if (in.op != Op::kEnd) continue;
    const Id start = open.back();
    open.pop_back();
    for (auto& life : lives) {
      if (program.code[start].op == Op::kLoop && life.second > start)
        life = {std::min(life.first, start), id};
    }
  }
  return lives;
}

// One pass, which gives each value the first free registers. A bool gets p2 or p3 if one is free, and
// otherwise a register that holds 0 or 1; p0 and p1 carry those into and out of instructions.
class Exporter {
 public:
  explicit Exporter(const Program& program)
      : program_(program),
        homes_(program.code.size()),
        variables_(program.variables.size()),
        freed_(program.code.size()) {}

  Kernel run() {
    declare();
    const std::vector<Id> last = last_uses(program_);
    const std::vector<std::pair<Id, Id>> lives = variable_lives(program_);
    for (now_ = 0; now_ < program_.code.size(); ++now_) {
      const Instruction& in = program_.code[now_];
      for (size_t slot = 0; slot < lives.size(); ++slot) {
        if (lives[slot].first == now_)
          variables_[slot] = claim(registers_for(program_.variables[slot]), lives[slot].second);
      }
      if (!is_remade(in)) {
        if (in.type != Type::kNone) homes_[now_] = settle(in, last[now_]);
        instruction(in);
      }
      for (const uint32_t unused : freed_[now_]) taken_[unused] = false;
    }
    emit("halt", {});
    return std::move(kernel_);
  }

 private:
  using Operands = std::array<uint32_t, 5>;

  void declare() {
    kernel_.name = is_name(program_.name) ? program_.name : "k_" + program_.name;
    kernel_.file = program_.name;
    kernel_.registers = 1;
    kernel_.local_bytes = program_.local_bytes;
    kernel_.workgroup = {static_cast<uint32_t>(program_.threads), 1, 1};
    kernel_.parameters.assign(program_.buffers, Parameter::kInput);
    for (const MemorySlot& memory : program_.memories) {
      if (memory.kind == MemorySlot::kOutput) kernel_.parameters[memory.position] = Parameter::kOutput;
    }
    kernel_.parameters.resize(program_.buffers + program_.scalars, Parameter::kScalar);
  }

  // `variant` is added to the modifier.
  void emit(std::string_view mnemonic, const Operands& operands, uint32_t variant = 0) {
    const Definition& first = *find_definition(mnemonic);
    kernel_.code.push_back({find_definition(first.opcode, first.modifier + variant), operands});
  }

  // Claims consecutive places in taken_ from [first, end), until the instruction `last` is done.
  std::optional<uint32_t> try_claim(uint32_t count, Id last, uint32_t first, uint32_t end) {
    for (uint32_t at = first, run = 0; at < end; ++at) {
      run = taken_[at] ? 0 : run + 1;
      if (run < count) continue;
      for (uint32_t i = 0; i < count; ++i) taken_[freed_[last].emplace_back(at - i)] = true;
      return at + 1 - count;
    }
    return std::nullopt;
  }

  uint32_t claim(uint32_t count, Id last, uint32_t first = 0) {
    const std::optional<uint32_t> found = try_claim(count, last, first, kRegisters);
    if (!found) throw Error("{}: needs more than {} registers", describe(program_, now_), kRegisters);
    kernel_.registers = std::max(kernel_.registers, *found + count);
    return *found;
  }
  uint32_t scratch(uint32_t count = 1) { return claim(count, now_); }

  uint32_t settle(const Instruction& in, Id last) {
    if (in.type == Type::kBool) {
      if (const auto found = try_claim(1, last, kRegisters + 2, kRegisters + kPredicates)) return *found;
    }
    return claim(registers_for(in.type), last, in.op == Op::kAtomic ? 1 : 0);  // r0 means no result there.
  }

  uint32_t constant(uint64_t bits, uint32_t count = 1) {
    const uint32_t at = scratch(count);
    for (uint32_t i = 0; i < count; ++i) emit("mov_imm", {at + i, static_cast<uint32_t>(bits >> (32 * i))});
    return at;
  }

  // The first register that holds a value.
  uint32_t in_registers(Id id) {
    const Instruction& in = program_.code[id];
    if (in.op == Op::kConstant) return constant(in.immediate, registers_for(in.type));
    if (!is_remade(in) && homes_[id] < kRegisters) return homes_[id];
    const uint32_t at = scratch();
    if (is_remade(in)) {
      emit(in.op == Op::kArgument ? "mov_arg" : "mov_sr", {at, special_of(in).value_or(in.slot)});
    } else {
      emit("select", {at, homes_[id] - kRegisters, constant(1), constant(0)});
    }
    return at;
  }

  uint32_t in_predicate(Id id, uint32_t spare = 0) {
    if (homes_[id] >= kRegisters) return homes_[id] - kRegisters;
    emit("icmp_ne", {spare, in_registers(id), constant(0)});
    return spare;
  }

  // Runs `write` on the result's first register, or on a stand-in for its predicate.
  template <class Write>
  void produce(Write write) {
    const uint32_t home = homes_[now_];
    const uint32_t at = home < kRegisters ? home : scratch();
    write(at);
    if (at != home) emit("icmp_ne", {home - kRegisters, at, constant(0)});
  }

  void move(uint32_t to, uint32_t from, uint32_t count = 1) {
    for (uint32_t i = 0; i < count; ++i) emit("mov", {to + i, from + i});
  }

  void instruction(const Instruction& in) {
    const Id a = in.operands[0];
    switch (in.op) {
      case Op::kJoin:
        move(homes_[now_], in_registers(a));
        return move(homes_[now_] + 1, in_registers(in.operands[1]));
      case Op::kLow:
      case Op::kHigh:
      case Op::kExtract:
        return move(homes_[now_], in_registers(a) + (in.op == Op::kHigh ? 1 : in.slot));
      case Op::kGet:
        return produce([&](uint32_t at) { move(at, variables_[in.slot], registers_for(in.type)); });
      case Op::kSet:
        return move(variables_[in.slot], in_registers(a), registers_for(program_.code[a].type));
      case Op::kLoad:
      case Op::kStore:
        return transfer(in);
      case Op::kAtomicAdd:
      case Op::kAtomic:
        return update(in);
      default:
        return in.type == Type::kNone ? control(in) : compute(in);
    }
  }

  void compute(const Instruction& in) {
    const Type first = program_.code[in.operands[0]].type;
    const std::string_view mnemonic = mnemonic_of(in.op, first == Type::kWide, first == Type::kBool);
    const std::vector<Operand>& form = find_definition(mnemonic)->operands;
    Operands operands{};
    for (int i = 0; i < in.arity(); ++i) {
      const bool is_predicate = form[i + 1].kind == Operand::kPredicate;
      operands[i + 1] = is_predicate ? in_predicate(in.operands[i], i) : in_registers(in.operands[i]);
    }
    const uint32_t home = homes_[now_];
    if (form[0].kind == Operand::kPredicate) {
      operands[0] = home < kRegisters ? 0 : home - kRegisters;
      emit(mnemonic, operands);
      if (home < kRegisters) emit("select", {home, 0, constant(1), constant(0)});
      return;
    }
    produce([&](uint32_t at) {
      operands[0] = at;
      emit(mnemonic, operands, in.immediate);
      if (in.op == Op::kNearestS) emit("cvt_i32_f32", {at, at});
      if (registers_for(in.type) == form[0].registers) return;
      // Logic and selection have no 64-bit forms, and are done again for the high words.
      for (size_t i = 0; i < form.size(); ++i) operands[i] += form[i].kind == Operand::kRegister ? 1 : 0;
      emit(mnemonic, operands);
    });
  }

  struct Address {
    uint32_t offset;  // A register.
    uint32_t displacement;
    std::optional<uint32_t> buffer;
  };

  Address address(const Instruction& in, uint32_t max_displacement) {
    const MemorySlot& memory = program_.memories[in.slot];
    const bool is_local = memory.kind == MemorySlot::kLocal;
    Address at{in_registers(in.operands[0]),
               static_cast<uint32_t>(in.immediate) + (is_local ? memory.position : 0),
               is_local ? std::nullopt : std::optional(memory.position)};
    if (at.displacement <= max_displacement) return at;
    const uint32_t sum = constant(at.displacement);
    emit("iadd", {sum, sum, at.offset});
    return {sum, 0, at.buffer};
  }

  void transfer(const Instruction& in) {
    const Address at = address(in, kMaxDisplacement);
    Operands operands = {homes_[now_], at.offset, at.buffer.value_or(at.displacement),
                         at.buffer ? at.displacement : 0};
    if (in.op == Op::kStore) {
      const int words = in.arity() - 1;
      operands[0] = at.offset;
      operands[1] = words == 1 ? in_registers(in.operands[1]) : scratch(words);
      for (int i = 0; words > 1 && i < words; ++i) move(operands[1] + i, in_registers(in.operands[1 + i]));
    }
    const std::string_view load = at.buffer ? "buffer_load_u8" : "local_read_u8";
    const std::string_view store = at.buffer ? "buffer_store_u8" : "local_write_u8";
    emit(in.op == Op::kLoad ? load : store, operands, std::countr_zero(in.bytes));
  }

  void update(const Instruction& in) {
    const Address at = address(in, 0);
    Operands operands = {in.op == Op::kAtomic ? homes_[now_] : 0, at.offset};
    for (int i = 1; i < in.arity(); ++i) operands[1 + i] = in_registers(in.operands[i]);
    operands[1 + in.arity()] = at.buffer.value_or(0);
    if (in.bytes == 8) return emit("buffer_atomic_add64", {operands[1], operands[2], operands[3]});
    // The instructions have a subtraction after the addition, which AtomicKind lacks.
    emit(at.buffer ? "buffer_atomic_add" : "local_atomic_add", operands,
         in.mode == AtomicKind::kAdd ? 0 : static_cast<uint32_t>(in.mode) + 1);
  }

  void control(const Instruction& in) {
    constexpr uint32_t kDeviceScope = 2;
    if (in.op == Op::kIf || in.op == Op::kBreakIf)
      emit(in.op == Op::kIf ? "if" : "break", {in_predicate(in.operands[0])});
    if (in.op == Op::kElse) emit("else", {});
    if (in.op == Op::kLoop) emit("loop", {});
    if (in.op == Op::kBarrier) emit("barrier", {});
    if (in.op == Op::kFence) emit("fence_acq_rel", {kDeviceScope});
    if (in.op == Op::kIf || in.op == Op::kLoop) closers_.emplace_back(in.op == Op::kIf ? "endif" : "endloop");
    if (in.op == Op::kEnd) {
      emit(closers_.back(), {});
      closers_.pop_back();
    }
  }

  const Program& program_;
  Kernel kernel_;
  Id now_ = 0;
  std::bitset<kRegisters + kPredicates> taken_;  // The registers, and then the predicates.
  std::vector<uint32_t> homes_;                  // Of each value, in taken_.
  std::vector<uint32_t> variables_;
  std::vector<std::vector<uint32_t>> freed_;  // After each instruction.
  std::vector<std::string_view> closers_;
};

}  // namespace

Kernel export_kernel(const Program& program) { return Exporter(program).run(); }

}  // namespace isobit::wave::isa
