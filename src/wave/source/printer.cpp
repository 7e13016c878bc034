#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/integer.h"
#include "wave/lower.h"
#include "wave/source/dialect.h"

namespace isobit::wave {
namespace {

using source::Dialect;

// Memory is read and written through these, since one buffer is seen at several sizes.
constexpr std::string_view kAccessTypes = R"(namespace wave {
typedef u32 word2 __attribute__((ext_vector_type(2)));
typedef u32 word4 __attribute__((ext_vector_type(4)));
typedef u8 any1;
typedef u16 any2 __attribute__((may_alias));
typedef u32 any4 __attribute__((may_alias));
typedef u32 any8 __attribute__((ext_vector_type(2), may_alias));
typedef u32 any16 __attribute__((ext_vector_type(4), may_alias));
}  // namespace wave
)";

// The expression of what is the same in every language. {a}, {b} and {c} are the operands, and {n} the first
// one's width. Values are unsigned, so they wrap. Lowering has removed the packed operations, float division
// and roots, and has put floats in range before they convert.
std::string_view pattern_of(Op op, Type type) {
  const bool logic = type == Type::kBool;
  // clang-format off
  switch (op) {
    case Op::kAdd: case Op::kFAdd: return "{a} + {b}";
    case Op::kSub: case Op::kFSub: return "{a} - {b}";
    case Op::kMul: case Op::kFMul: return "{a} * {b}";
    case Op::kDivU: return "{b} == 0 ? 0 : {a} / ({b} + ({b} == 0))";
    case Op::kRemU: return "{a} % ({b} + ({b} == 0))";
    case Op::kAbs: return "i32({a}) < 0 ? 0 - {a} : {a}";
    case Op::kMinU: return "{a} < {b} ? {a} : {b}";
    case Op::kMinS: return "i{n}({a}) < i{n}({b}) ? {a} : {b}";
    case Op::kMaxU: return "{a} < {b} ? {b} : {a}";
    case Op::kMaxS: return "i{n}({a}) < i{n}({b}) ? {b} : {a}";
    case Op::kAnd: return logic ? "{a} && {b}" : "{a} & {b}";
    case Op::kOr: return logic ? "{a} || {b}" : "{a} | {b}";
    case Op::kXor: return logic ? "{a} != {b}" : "{a} ^ {b}";
    case Op::kNot: return logic ? "!{a}" : "~{a}";
    case Op::kShl: return "{a} << ({b} % {n})";
    case Op::kShrU: return "{a} >> ({b} % {n})";
    case Op::kShrS: return "u{n}(i{n}({a}) >> ({b} % {n}))";
    case Op::kLeadingZeros: return "leading_zeros({a})";
    case Op::kPopcount: return "ones({a})";
    case Op::kMulWideU: return "u64({a}) * {b}";
    case Op::kMulWideS: return "u64(i64(i32({a})) * i32({b}))";
    case Op::kJoin: return "{a} | u64({b}) << 32";
    case Op::kLow: return "u32({a})";
    case Op::kHigh: return "u32({a} >> 32)";
    case Op::kEq: return "{a} == {b}";
    case Op::kLtU: case Op::kFLt: return "{a} < {b}";
    case Op::kLtS: return "i{n}({a}) < i{n}({b})";
    case Op::kFLe: return "{a} <= {b}";
    case Op::kSelect: return "{a} ? {b} : {c}";
    case Op::kFAbs: return "from_bits(bits_of({a}) & 0x7fffffffu)";
    case Op::kNearestS: return "u32(i32(nearest({a})))";
    case Op::kFloatOfU: return "float({a})";
    case Op::kFloatOfS: return "float(i32({a}))";
    case Op::kTruncateU: return "u32({a})";
    case Op::kTruncateS: return "u32(i32({a}))";
    case Op::kBitsOf: return "bits_of({a})";
    case Op::kFromBits: return "from_bits({a})";
    case Op::kArgument: return "scalar{slot}";
    case Op::kThreadId: return "thread_id";
    case Op::kLaneId: return "lane_id";
    case Op::kWaveWidth: return "wave_width";
    case Op::kGroupId: return "group_id[{slot}]";
    case Op::kGroupCount: return "group_count[{slot}]";
    case Op::kExtract: return "{a}[{slot}]";
    case Op::kGet: return "x{slot}";
    case Op::kSet: return "x{slot} = {a}";
    case Op::kBreakIf: return "if ({a}) break";
    default: return "";
  }
  // clang-format on
}

std::string_view type_name(Type type) {
  constexpr std::array kNames = {"void", "bool", "u32", "u64", "float", "word2", "word4"};
  return kNames[static_cast<size_t>(type)];
}

template <class... Args>
std::string fill(std::string_view pattern, const Args&... args) {
  return fmt::vformat(pattern, fmt::make_format_args(args...));
}

// Value n is the constant vn, and variable n is xn.
class Printer {
 public:
  Printer(const Program& program, const Dialect& dialect) : program_(program), dialect_(dialect) {}

  std::string print() {
    text_ = fmt::format("// {}, translated from WAVE by isobit.\n#ifndef WAVE_FUNCTION\n{}{}#endif\n\n",
                        program_.name, dialect_.prelude, kAccessTypes);
    text_ += fill(dialect_.opening, fmt::arg("name", program_.name), fmt::arg("threads", program_.threads),
                  fmt::arg("local_bytes", round_up(std::max(program_.local_bytes, 1U), 16U)),
                  fmt::arg("parameters", parameters()));
    for (size_t i = 0; i < program_.variables.size(); ++i)
      line(fmt::format("{} x{} = 0;", type_name(program_.variables[i]), i));
    for (Id id = 0; id < program_.code.size(); ++id) instruction(id);
    return text_ + std::string(dialect_.closing);
  }

 private:
  void line(std::string_view text) { text_ += fmt::format("{:{}}{}\n", "", 2 * depth_, text); }

  std::string parameters() const {
    std::string text;
    for (uint32_t n = 0; n < program_.buffers; ++n) {
      const bool is_output = std::ranges::any_of(program_.memories, [&](const MemorySlot& memory) {
        return memory.kind == MemorySlot::kOutput && memory.position == n;
      });
      text += fill(dialect_.buffer, fmt::arg("n", n), fmt::arg("constant", is_output ? "" : "const "));
    }
    text += fill(dialect_.scalar_block, fmt::arg("n", program_.buffers));
    for (uint32_t n = 0; n < program_.scalars; ++n) text += fill(dialect_.scalar, fmt::arg("n", n));
    if (text.ends_with(',')) text.pop_back();
    return text;
  }

  std::string name(Id id) const {
    if (id == kNoId) return "";
    const Instruction& in = program_.code[id];
    if (in.op != Op::kConstant) return fmt::format("v{}", id);
    if (in.type == Type::kBool) return in.immediate != 0 ? "true" : "false";
    if (in.type == Type::kFloat) return fmt::format("from_bits({:#x}u)", in.immediate);
    return in.type == Type::kWide ? fmt::format("u64({:#x}ul)", in.immediate)
                                  : fmt::format("{}u", in.immediate);
  }

  void instruction(Id id) {
    const Instruction& in = program_.code[id];
    if (in.op == Op::kConstant) return;
    if (in.op == Op::kElse || in.op == Op::kEnd) --depth_;
    if (in.op == Op::kEnd) return line("}");
    if (in.op == Op::kIf || in.op == Op::kElse || in.op == Op::kLoop) {
      line(in.op == Op::kIf     ? fmt::format("if ({}) {{", name(in.operands[0]))
           : in.op == Op::kElse ? "} else {"
                                : "for (;;) {");
      ++depth_;
    } else if (in.type == Type::kNone) {
      line(expression(in) + ";");
    } else {
      line(fmt::format("const {} v{} = {};", type_name(in.type), id, expression(in)));
    }
  }

  std::string expression(const Instruction& in) const {
    const std::string a = name(in.operands[0]);
    const std::string b = name(in.operands[1]);
    switch (in.op) {
      case Op::kShuffle:
        // This is a product and not a condition, since every lane must take part in the shuffle.
        return fmt::format("u32({} < wave_lanes) * {}", b,
                           fill(dialect_.shuffle, fmt::arg("a", a), fmt::arg("b", b + " % wave_lanes")));
      case Op::kWaveSum:
        return fill(dialect_.wave_sum, fmt::arg("a", a));
      case Op::kBarrier:
        return std::string(dialect_.barrier);
      case Op::kFence:
        return std::string(dialect_.fence);
      case Op::kLoad:
      case Op::kStore:
      case Op::kAtomicAdd:
      case Op::kAtomic:
        return access(in);
      default:
        const bool wide = in.arity() > 0 && program_.code[in.operands[0]].type == Type::kWide;
        return fill(pattern_of(in.op, in.type), fmt::arg("a", a), fmt::arg("b", b),
                    fmt::arg("c", name(in.operands[2])), fmt::arg("n", wide ? 64 : 32),
                    fmt::arg("slot", in.slot));
    }
  }

  std::string access(const Instruction& in) const {
    const MemorySlot& memory = program_.memories[in.slot];
    const bool is_local = memory.kind == MemorySlot::kLocal;
    const auto pointer = [&](std::string_view type, int size) {
      return fmt::format("({}{} {}{}*)({} + {} + {}u)", in.op == Op::kLoad ? "const " : "",
                         is_local ? "WAVE_LOCAL" : "WAVE_BUFFER", type, size,
                         is_local ? "locals" : fmt::format("buffer{}", memory.position), name(in.operands[0]),
                         in.immediate + (is_local ? memory.position : 0));
    };
    std::string values;
    for (int i = 1; i < in.arity(); ++i) values += (i > 1 ? ", " : "") + name(in.operands[i]);
    if (in.op == Op::kLoad) return fill("*{0}", pointer("any", in.bytes));
    if (in.op == Op::kStore) {
      return fill(in.bytes > 4 ? "*{0} = any{1}{{{2}}}" : "*{0} = any{1}({2})", pointer("any", in.bytes),
                  int{in.bytes}, values);
    }
    constexpr std::array kOperations = {"fetch_add", "fetch_min", "fetch_max", "fetch_and",
                                        "fetch_or",  "fetch_xor", "exchange",  "compare_swap"};
    return fill(dialect_.atomic, fmt::arg("operation", kOperations[static_cast<size_t>(in.mode)]),
                fmt::arg("space", is_local ? "local" : "buffer"), fmt::arg("at", pointer("u", 8 * in.bytes)),
                fmt::arg("values", values));
  }

  const Program& program_;
  const Dialect& dialect_;
  std::string text_;
  int depth_ = 1;
};

}  // namespace

std::string to_source(const Program& program, Language language) {
  const Dialect& dialect = source::dialect_of(language);
  Features features = Features::all();
  features.dot_products = false;
  features.wide_atomics = dialect.has_wide_atomics;
  const Program lowered = lower(program, features);
  return Printer(lowered, dialect).print();
}

}  // namespace isobit::wave
