#include "isa/lift.h"

#include <algorithm>
#include <list>
#include <map>
#include <set>
#include <utility>

#include "base/error.h"
#include "isa/lift_effects.h"
#include "wave/checker.h"

namespace isobit::wave::isa {
namespace {

// Inlining can grow a program exponentially. This bounds the statements visited plus the instructions
// recorded.
constexpr size_t kMaxWork = 1 << 20;

using Cells = std::set<uint32_t>;

Program& current() { return Recorder::current().program(); }

// Drops the variables that no effect depends on, and returns which instructions stay alive. The recorder then
// drops the values.
std::vector<bool> remove_dead_variables(Program& program) {
  std::vector<std::vector<Id>> sets(program.variables.size());
  std::vector<Id> pending;
  for (Id id = 0; id < program.code.size(); ++id) {
    const Instruction& in = program.code[id];
    if (in.op == Op::kSet) sets[in.slot].push_back(id);
    if (in.op == Op::kAtomic || (in.type == Type::kNone && in.op != Op::kSet)) pending.push_back(id);
  }
  std::vector<bool> live(program.code.size());
  std::map<uint32_t, uint32_t> renamed;
  std::vector<Type> kept;
  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    if (live[id]) continue;
    live[id] = true;
    const Instruction& in = program.code[id];
    pending.insert(pending.end(), in.operands.begin(), in.operands.begin() + in.arity());
    if (in.op != Op::kGet || !renamed.emplace(in.slot, kept.size()).second) continue;
    kept.push_back(in.type);
    pending.insert(pending.end(), sets[in.slot].begin(), sets[in.slot].end());
  }
  for (Id id = 0; id < program.code.size(); ++id) {
    Instruction& in = program.code[id];
    if (in.op != Op::kGet && in.op != Op::kSet) continue;
    if (live[id]) {
      in.slot = renamed[in.slot];
    } else {
      in = {.op = Op::kConstant, .type = in.op == Op::kGet ? in.type : Type::kWord};
    }
  }
  program.variables = kept;
  return live;
}

// Follows the values of the cells through straight code. Each block gets fresh variables for the cells that
// it writes, so a register's earlier uses do not make a later one look divergent.
//
// The IR has no halt and no continue. Each sets a flag instead, under which the code that follows is skipped.
class Lifter {
 public:
  explicit Lifter(const Kernel& kernel) : kernel_(kernel), ends_(validate(kernel)), state_(kernel) {}

  void run() {
    function(0);
    mark(at_);
    const std::vector<bool> live = remove_dead_variables(current());
    if (kernel_.is_flat()) trim_scalars(live);
    try {
      check(current());
    } catch (const InstructionError& error) {
      fail(origins_[error.instruction], error.problem);
    }
  }

 private:
  // The variables that carry cells out of a block, or round it.
  using Carriers = std::map<uint32_t, uint32_t>;

  [[noreturn]] void fail(size_t index, std::string_view problem) const {
    throw InputError("{}: {}", kernel_.locate(index), problem);
  }

  // The instructions recorded from now on come from that statement.
  void mark(uint32_t index) {
    origins_.resize(current().code.size(), at_);
    at_ = index;
    spend();
  }

  void spend() {
    if (++visits_ + origins_.size() > kMaxWork)
      fail(at_, "the kernel grows too large once its calls are inlined");
  }

  static void trim_scalars(const std::vector<bool>& live) {
    Program& program = current();
    program.scalars = 0;
    for (Id id = 0; id < program.code.size(); ++id) {
      if (program.code[id].op != Op::kArgument) continue;
      if (live[id]) {
        program.scalars = program.code[id].slot + 1;
      } else {
        program.code[id] = {.op = Op::kConstant, .type = Type::kWord};
      }
    }
  }

  Bool flag(uint32_t cell) const { return Bool::of(state_.cells[cell]); }
  Bool guard_of(const Statement& in) const {
    const Bool predicate = flag(kFirstPredicate + in.guard % kPredicates);
    return in.guard == 0 ? Bool(true) : in.guard >= Statement::kNegated ? !predicate : predicate;
  }

  bool ends_function(const Statement& in) const {
    return in.action() == Action::kReturn || (in.action() == Action::kHalt && in.guard == 0);
  }

  // The statement after this one and its blocks.
  uint32_t after(uint32_t index) const {
    while (ends_[index] != 0) index = ends_[index];
    return index + 1;
  }

  // The statement after the halt or return that ends the code from `begin`, or else `end`.
  uint32_t reach(uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; i = after(i)) {
      spend();
      if (ends_function(kernel_.code[i])) return i + 1;
    }
    return end;
  }

  // Adds what the statements [begin, end) and their callees may write.
  void add_written(uint32_t begin, uint32_t end, bool in_call, Cells& cells, std::set<uint32_t>& called) {
    int loops = 0;
    for (uint32_t i = begin; i < end; ++i) {
      spend();
      const Statement& in = kernel_.code[i];
      const Action action = in.action();
      loops += action == Action::kLoop ? 1 : action == Action::kEndLoop ? -1 : 0;
      if (action == Action::kHalt || (action == Action::kReturn && !in_call)) cells.insert(kHalted);
      if (action == Action::kContinue && loops == 0) cells.insert(kContinued);
      if (action == Action::kCall) called.insert(in.operands[0]);
      for (const uint32_t cell : state_.written_by(in)) cells.insert(cell);
    }
  }

  Cells written(uint32_t begin, uint32_t end) {
    Cells cells;
    std::set<uint32_t> called;
    std::set<uint32_t> scanned;
    add_written(begin, end, calls_ > 0, cells, called);
    while (!called.empty()) {
      const uint32_t callee = called.extract(called.begin()).value();
      if (scanned.insert(callee).second)
        add_written(callee, reach(callee, kernel_.code.size()), true, cells, called);
    }
    return cells;
  }

  Carriers carry(const Cells& cells) const {
    Carriers carriers;
    for (const uint32_t cell : cells)
      carriers[cell] = detail::declare_variable(current().code[state_.cells[cell]].type);
    return carriers;
  }
  void save(const Carriers& carriers) const {
    for (const auto& [cell, slot] : carriers) detail::set_variable(slot, state_.cells[cell]);
  }
  void restore(const Carriers& carriers) {
    for (const auto& [cell, slot] : carriers) state_.cells[cell] = detail::get_variable(slot);
  }

  void branch(Bool condition, const Cells& cells, const Block& then, const Block& otherwise = {}) {
    const Carriers carriers = carry(cells);
    const std::vector<Id> before = state_.cells;
    const auto arm = [&](const Block& body) -> Block {
      if (!body) return {};
      return [&] {
        body();
        save(carriers);
        state_.cells = before;
      };
    };
    if (!otherwise) save(carriers);
    when(condition, arm(then), arm(otherwise));
    restore(carriers);
  }

  void function(uint32_t begin) {
    const uint32_t end = reach(begin, kernel_.code.size());
    if (!ends_function(kernel_.code[end - 1]))
      fail(end - 1, "the code runs out after this; end it with halt");
    const size_t outer = std::exchange(function_depth_, depth_);
    sequence(begin, end);
    function_depth_ = outer;
  }

  // Cuts the statements after each one that may halt or continue. Every later piece runs under the flags.
  void sequence(uint32_t begin, uint32_t end) {
    end = reach(begin, end);
    for (uint32_t first = begin, last = begin; first < end; first = last) {
      Cells cells;
      while (last < end && !cells.contains(kHalted) && !cells.contains(kContinued)) {
        cells.merge(written(last, after(last)));
        last = after(last);
      }
      const auto piece = [&] {
        for (uint32_t i = first; i < last; i = after(i)) statement(i);
      };
      if (first == begin) {
        piece();
      } else {
        branch(!(flag(kHalted) || flag(kContinued)), cells, piece);
      }
    }
  }

  // The statements of the block that `opener` starts.
  void block(uint32_t opener) {
    if (++depth_ > kMaxNesting) fail(opener, "nests blocks more than 32 deep");
    sequence(opener + 1, ends_[opener]);
    --depth_;
  }

  void repeat(uint32_t index) {
    const Cells cells = written(index, after(index));
    const Carriers& carriers = *loops_.insert(loops_.begin(), carry(cells));
    // Only threads that have not continued get here.
    const Id running = Bool(false).id();
    state_.cells[kContinued] = running;
    const std::vector<Id> before = state_.cells;
    save(carriers);
    loop([&] {
      restore(carriers);
      block(index);
      state_.cells[kContinued] = running;
      save(carriers);
      if (cells.contains(kHalted)) break_if(flag(kHalted));
    });
    state_.cells = before;
    restore(carriers);
    loops_.pop_front();
  }

  void statement(uint32_t index) {
    mark(index);
    const Statement& in = kernel_.code[index];
    const auto condition = [&] { return flag(kFirstPredicate + in.operands[0]); };
    switch (in.action()) {
      case Action::kIf: {
        const bool has_else = kernel_.code[ends_[index]].action() == Action::kElse;
        return branch(
            condition(), written(index, after(index)), [&] { block(index); },
            has_else ? Block([&] { block(ends_[index]); }) : Block());
      }
      case Action::kLoop:
        return repeat(index);
      case Action::kBreak:
        save(loops_.front());
        return break_if(condition());
      case Action::kContinue:
        state_.cells[kContinued] = condition().id();
        return;
      case Action::kCall:
        if (++calls_ > kMaxCalls) fail(index, "calls may nest more than 8 deep");
        function(in.operands[0]);
        --calls_;
        return;
      case Action::kReturn:
      case Action::kHalt:
        if (in.action() == Action::kHalt || calls_ == 0) {
          state_.cells[kHalted] = guard_of(in).id();
        } else if (depth_ != function_depth_) {
          fail(index, "it returns from inside a block");
        }
        return;
      default:
        if (in.guard == 0) return perform(index);
        return branch(guard_of(in), written(index, index + 1), [&] { perform(index); });
    }
  }

  void perform(uint32_t index) try { state_.perform(kernel_.code[index]); } catch (const Error& error) {
    fail(index, error.what());
  }

  const Kernel& kernel_;
  const std::vector<uint32_t> ends_;
  Effects state_;
  std::list<Carriers> loops_;      // Innermost first.
  std::vector<uint32_t> origins_;  // The statement of each instruction.
  uint32_t at_ = 0;
  size_t visits_ = 0;
  size_t calls_ = 0;
  size_t depth_ = 0;           // Of open blocks.
  size_t function_depth_ = 0;  // Of those that the callers opened.
};

}  // namespace

Program lift(const Kernel& kernel) {
  if (kernel.code.empty()) throw InputError("{}: kernel {} has no code", kernel.file, kernel.name);
  return record(kernel.name, static_cast<int>(kernel.launch_threads()), [&] { Lifter(kernel).run(); });
}

}  // namespace isobit::wave::isa
