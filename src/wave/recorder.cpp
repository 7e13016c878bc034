#include "wave/recorder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.h"
#include "wave/checker.h"
#include "wave/evaluate.h"

namespace isobit::wave {
namespace {

thread_local Recorder* active_recorder = nullptr;

template <class... Ops>
bool is_any(Op op, Ops... ops) {
  return ((op == ops) || ...);
}

bool is_repeatable(Op op) {
  return is_pure(op) || is_any(op, Op::kConstant, Op::kThreadId, Op::kLaneId, Op::kGroupId, Op::kGroupCount,
                               Op::kWaveWidth, Op::kExtract);
}

bool is_commutative(Op op) {
  return is_any(op, Op::kAdd, Op::kMul, Op::kAnd, Op::kOr, Op::kXor, Op::kEq, Op::kMulWideU, Op::kMulWideS);
}

}  // namespace

Program record(std::string name, int threads, const std::function<void()>& body) {
  Recorder recorder;
  recorder.program_.name = std::move(name);
  recorder.program_.threads = threads;
  struct Restore {
    ~Restore() { active_recorder = outer; }
    Recorder* outer;
  } const restore{std::exchange(active_recorder, &recorder)};
  body();
  recorder.remove_dead_values();
  check(recorder.program_);
  return std::move(recorder.program_);
}

Recorder& Recorder::current() {
  if (active_recorder == nullptr) throw Error("a WAVE value was used outside record()");
  return *active_recorder;
}

Id Recorder::constant(Type type, uint64_t bits) {
  return append({.op = Op::kConstant, .type = type, .immediate = bits & mask_of(type)});
}

std::optional<uint64_t> Recorder::constant_value(Id id) const {
  if (id == kNoId || program_.code[id].op != Op::kConstant) return std::nullopt;
  return program_.code[id].immediate;
}

std::optional<Id> Recorder::simplify(const Instruction& in) {
  const auto [a, b, c, unused1, unused2] = in.operands;
  if (std::all_of(in.operands.begin(), in.operands.begin() + in.arity(),
                  [&](Id id) { return constant_value(id); })) {
    return constant(in.type, evaluate(in.op, in.type, program_.code[a].type == Type::kWide, in.immediate,
                                      constant_value(a).value_or(0), constant_value(b).value_or(0),
                                      constant_value(c).value_or(0)));
  }
  if (in.op == Op::kSelect && constant_value(a)) return constant_value(a) != 0 ? b : c;
  if (in.op == Op::kSelect && b == c) return b;
  const Instruction& first = program_.code[a];
  if (first.op == Op::kJoin && is_any(in.op, Op::kLow, Op::kHigh))
    return first.operands[in.op == Op::kHigh ? 1 : 0];
  if (first.op == Op::kNot && in.op == Op::kNot) return first.operands[0];

  const std::optional<uint64_t> right = constant_value(b);
  if (right == 0 && is_any(in.op, Op::kAdd, Op::kSub, Op::kOr, Op::kXor, Op::kShl, Op::kShrU, Op::kShrS))
    return a;
  if (right == 0 && is_any(in.op, Op::kMul, Op::kAnd)) return b;
  if (right == 1 && in.op == Op::kMul) return a;
  if (right && std::has_single_bit(*right) && is_any(in.op, Op::kDivU, Op::kRemU)) {
    Instruction cheaper = in;
    cheaper.op = in.op == Op::kDivU ? Op::kShrU : Op::kAnd;
    cheaper.operands[1] = constant(Type::kWord, in.op == Op::kDivU ? std::countr_zero(*right) : *right - 1);
    return append(cheaper);
  }
  if (right == mask_of(in.type) && in.op == Op::kAnd) return a;
  return std::nullopt;
}

Id Recorder::append(Instruction in) {
  if (is_pure(in.op)) {
    if (in.arity() != static_cast<int>(signature_of(in.op).size()) - 2) {
      throw Error("{}: {} of a value that was never set", program_.name, name_of(in.op));
    }
    // Commutative operands get one order, with a constant last.
    const auto rank = [&](Id id) { return std::pair(constant_value(id).has_value(), id); };
    if (is_commutative(in.op) && rank(in.operands[1]) < rank(in.operands[0]))
      std::swap(in.operands[0], in.operands[1]);
    if (const std::optional<Id> simpler = simplify(in)) return *simpler;
  }
  const auto id = static_cast<Id>(program_.code.size());
  if (is_repeatable(in.op)) {
    for (const auto& scope : scopes_) {
      if (const auto found = scope.find(in); found != scope.end()) return found->second;
    }
    (in.op == Op::kConstant ? scopes_.front() : scopes_.back()).emplace(in, id);
  }
  if (is_any(in.op, Op::kElse, Op::kEnd)) scopes_.pop_back();
  if (is_any(in.op, Op::kIf, Op::kElse, Op::kLoop)) scopes_.emplace_back();
  program_.code.push_back(in);
  return id;
}

void Recorder::remove_dead_values() {
  std::vector<Instruction>& code = program_.code;
  std::vector<bool> live(code.size());
  for (size_t id = code.size(); id-- > 0;) {
    if (code[id].type == Type::kNone || code[id].op == Op::kAtomic) live[id] = true;
    for (int i = 0; live[id] && i < code[id].arity(); ++i) live[code[id].operands[i]] = true;
  }
  std::vector<Id> renamed(code.size());
  Id kept = 0;
  for (size_t id = 0; id < code.size(); ++id) {
    if (!live[id]) continue;
    for (int i = 0; i < code[id].arity(); ++i) code[id].operands[i] = renamed[code[id].operands[i]];
    code[kept] = code[id];
    renamed[id] = kept++;
  }
  code.resize(kept);
}

}  // namespace isobit::wave
