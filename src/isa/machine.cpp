#include "isa/machine.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/integer.h"
#include "isa/control.h"
#include "isa/meaning.h"

namespace isobit::wave::isa {
namespace {

using Matrix = std::array<float, kMatrixSide * kMatrixSide>;

struct Thread {
  uint32_t number;
  std::vector<uint32_t> registers;
  std::array<bool, kPredicates> predicates{};
  std::array<std::map<uint32_t, Matrix>, 3> matrices{};  // A, B and C, by number.

  Bits read(const Statement& in, size_t index) const {
    const Operand& operand = in.definition->operands[index];
    const uint32_t value = in.operands[index];
    if (operand.kind == Operand::kPredicate) return predicates[value] ? 1 : 0;
    if (operand.kind != Operand::kRegister) return value;
    return registers[value] | (operand.registers == 2 ? Bits{registers[value + 1]} << 32 : 0);
  }
  Bits source(const Statement& in, size_t index) const {
    return read(in, index + (in.definition->has_result ? 1 : 0));
  }

  void write(const Statement& in, Bits bits) {
    const Operand& operand = in.definition->operands[0];
    if (operand.kind == Operand::kPredicate) {
      predicates[in.operands[0]] = bits != 0;
    } else if (in.writes_result()) {
      std::memcpy(&registers[in.operands[0]], &bits, 4 * operand.registers);
    }
  }
};

struct Wave {
  std::span<Thread> threads;
  Control control;
  bool waiting = false;  // At the barrier or workgroup reduction that it last fetched.

  template <class Visit>
  void each(Lanes lanes, Visit visit) const {
    for (; lanes != 0; lanes &= lanes - 1) visit(threads[std::countr_zero(lanes)], std::countr_zero(lanes));
  }
  Lanes where(uint32_t predicate) const {
    Lanes lanes = 0;
    each(control.active(),
         [&](const Thread& thread, int lane) { lanes |= Lanes{thread.predicates[predicate]} << lane; });
    return lanes;
  }
};

Bits reduce(const Statement& in, Bits a, Bits b) {
  const bool wide = in.definition->operands[0].registers == 2;
  return evaluate(reduction_op(in.definition->modifier), wide ? Type::kWide : Type::kWord, wide, 0, a, b, 0);
}

// What one lane gets from an instruction that reads the others.
Bits across_lanes(const Statement& in, const Wave& wave, Lanes lanes, int lane) {
  const auto of_lane = [&](Bits from) {
    return from < wave.threads.size() ? wave.threads[from].source(in, 0) : 0;
  };
  const Thread& first = wave.threads[std::countr_zero(lanes)];
  Bits total = 0;
  switch (in.action()) {
    case Action::kShuffle:
      return of_lane(meaning_of(*in.definition)({static_cast<Bits>(lane), wave.threads[lane].source(in, 1)}));
    case Action::kBroadcast:
      return of_lane(first.source(in, 1));
    case Action::kBallot:
    case Action::kAny:
      return lanes & wave.where(in.source(0));
    case Action::kAll:
      return (lanes & ~wave.where(in.source(0))) == 0 ? 1 : 0;
    case Action::kPrefixSum:
      wave.each(lanes & ((Lanes{1} << lane) - 1),
                [&](const Thread& other, int) { total += other.source(in, 0); });
      return total;
    default:
      total = first.source(in, 0);
      wave.each(lanes & (lanes - 1),
                [&](const Thread& other, int) { total = reduce(in, total, other.source(in, 0)); });
      return total;
  }
}

void multiply_matrices(const Statement& in, Thread& thread) {
  const Matrix& a = thread.matrices[0][in.operands[0]];
  const Matrix& b = thread.matrices[1][in.operands[1]];
  Matrix& c = thread.matrices[2][in.operands[2]];
  for (uint32_t i = 0; i < c.size(); ++i) {
    const uint32_t column = i % kMatrixSide;
    for (uint32_t k = 0; k < kMatrixSide; ++k) c[i] += a[i - column + k] * b[k * kMatrixSide + column];
  }
}

class Workgroup {
 public:
  Workgroup(const Kernel& kernel, const Emulation& launch, std::array<uint32_t, 3> group)
      : kernel_(kernel),
        launch_(launch),
        group_(group),
        size_(kernel.launch_workgroup()),
        local_(kernel.launch_local_bytes()) {
    std::vector<uint32_t> registers(kernel.launch_registers());
    if (kernel.is_flat()) std::ranges::copy(launch.scalars, registers.begin());
    for (uint32_t t = 0; t < kernel.launch_threads(); ++t) threads_.push_back({t, registers});
    for (size_t first = 0; first < threads_.size(); first += launch.wave_width) {
      const size_t count = std::min<size_t>(launch.wave_width, threads_.size() - first);
      waves_.push_back({std::span(threads_).subspan(first, count), Control(count)});
    }
  }

  void run() try {
    const auto is_running = [](const Wave& wave) { return !wave.control.finished() && !wave.waiting; };
    while (true) {
      while (std::ranges::any_of(waves_, is_running)) {
        for (Wave& wave : waves_) {
          if (is_running(wave)) step(wave);
        }
      }
      if (std::ranges::none_of(waves_, &Wave::waiting)) return;
      release();
    }
  } catch (const DeviceError& error) {
    throw DeviceError("{}: in workgroup {},{},{}, {}", kernel_.locate(at_), group_[0], group_[1], group_[2],
                      error.what());
  }

 private:
  void step(Wave& wave) {
    Control& control = wave.control;
    if (control.next() == kernel_.code.size()) {
      at_ = control.next() - 1;
      throw DeviceError("the code runs out after this; end it with halt");
    }
    at_ = control.next();
    if (++steps_ > launch_.step_limit)
      throw DeviceError("it passes the step limit of {}", launch_.step_limit);
    const Statement& in = kernel_.code[at_];
    const Action action = in.action();
    Lanes lanes = control.active();
    if (in.guard != 0)
      lanes &= wave.where(in.guard % kPredicates) ^ (in.guard >= Statement::kNegated ? ~Lanes{0} : 0);
    if (action == Action::kIf || action == Action::kBreak || action == Action::kContinue)
      lanes = wave.where(in.operands[0]);
    if (control.advance(in, lanes) || lanes == 0) return;

    if (action == Action::kBarrier || action == Action::kGroupReduce) {
      if (std::cmp_not_equal(std::popcount(lanes), wave.threads.size()))
        throw DeviceError("only some threads reach it");
      wave.waiting = true;
    } else if (in.definition->opcode == 0x3E) {
      std::array<Bits, 64> results{};
      wave.each(lanes, [&](const Thread&, int lane) { results[lane] = across_lanes(in, wave, lanes, lane); });
      wave.each(lanes, [&](Thread& thread, int lane) { thread.write(in, results[lane]); });
    } else if (action == Action::kCompute) {
      const Meaning& meaning = meaning_of(*in.definition);
      wave.each(lanes, [&](Thread& thread, int) {
        Meaning::Values sources{};
        for (size_t i = 1; i < in.definition->operands.size(); ++i) sources[i - 1] = thread.read(in, i);
        thread.write(in, meaning(sources));
      });
    } else {
      wave.each(lanes, [&](Thread& thread, int) { perform(in, thread); });
    }
  }

  // Every wave has stopped, and some are waiting.
  void release() {
    at_ = std::ranges::find_if(waves_, &Wave::waiting)->control.next() - 1;
    for (Wave& wave : waves_) {
      if (!wave.waiting || wave.control.next() != at_ + 1) throw DeviceError("only some waves reach it");
      wave.waiting = false;
    }
    const Statement& in = kernel_.code[at_];
    if (in.action() != Action::kGroupReduce) return;
    Bits total = threads_[0].source(in, 0);
    for (const Thread& thread : std::span(threads_).subspan(1))
      total = reduce(in, total, thread.source(in, 0));
    for (Thread& thread : threads_) thread.write(in, total);
  }

  void perform(const Statement& in, Thread& thread) {
    switch (in.action()) {
      case Action::kSpecial:
        return thread.write(in, special(in.source(0), thread.number));
      case Action::kArgument:
        return thread.write(in, launch_.scalars[in.source(0)]);
      case Action::kLoad:
      case Action::kStore:
        return transfer(in, thread);
      case Action::kAtomic:
      case Action::kAtomicWide:
        return update(in, thread);
      case Action::kMatrixLoad:
      case Action::kMatrixStore:
        return transfer_matrix(in, thread);
      case Action::kMatrixMultiply:
        return multiply_matrices(in, thread);
      default:
        return;  // Accesses complete at once and in order, which leaves fences nothing to do.
    }
  }

  uint32_t special(uint32_t number, uint32_t t) const {
    const uint32_t width = launch_.wave_width;
    const Extent grid = launch_.grid;
    const auto [x, y, z] = size_;
    const std::array<uint32_t, kSpecials> values = {
        t % x,     t / x % y,   t / x / y,   t / width,
        t % width, group_[0],   group_[1],   group_[2],
        x,         y,           z,           grid.x,
        grid.y,    grid.z,      width,       ceil_div(x * y * z, width),
        1,         kMatrixSide, kMatrixSide, kMatrixSide};
    return number < kSpecials ? values[number] : 0;
  }

  std::byte* address(const Statement& in, const Thread& thread, uint64_t offset, uint32_t bytes) {
    const std::span<std::byte> memory = in.definition->space == Space::kLocal
                                            ? std::span(local_)
                                            : launch_.buffers[in.field(Operand::kBuffer)];
    if (offset + bytes > memory.size())
      throw DeviceError("thread {}: offset {} is out of bounds of {} bytes", thread.number, offset,
                        memory.size());
    if (offset % bytes != 0) throw DeviceError("thread {}: offset {} is misaligned", thread.number, offset);
    return memory.data() + offset;
  }

  void transfer(const Statement& in, Thread& thread) {
    const uint32_t bytes = in.definition->access_bytes();
    std::byte* at = address(in, thread, thread.source(in, 0) + in.field(Operand::kDisplacement), bytes);
    if (in.action() == Action::kStore) {
      std::memcpy(at, &thread.registers[in.source(1)], bytes);
      return;
    }
    uint32_t* to = &thread.registers[in.operands[0]];
    *to = 0;
    std::memcpy(to, at, bytes);
    if (in.definition->extends_sign()) *to = detail::field(*to, 0, 8 * bytes, true);
  }

  void update(const Statement& in, Thread& thread) {
    const bool wide = in.action() == Action::kAtomicWide;
    const uint32_t bytes = wide ? 8 : 4;
    std::byte* at = address(in, thread, thread.source(in, 0), bytes);
    const uint32_t modifier = in.definition->modifier;
    const Bits operand = modifier == kSubtract ? 0 - thread.source(in, 1) : thread.source(in, 1);
    const Bits last = atomic_kind(modifier) == AtomicKind::kSwapIfEqual ? thread.source(in, 2) : 0;
    Bits old = 0;
    std::memcpy(&old, at, bytes);
    const Bits fresh = wide ? old + operand : updated(atomic_kind(modifier), old, operand, last);
    std::memcpy(at, &fresh, bytes);
    thread.write(in, old);
  }

  void transfer_matrix(const Statement& in, Thread& thread) {
    const bool loads = in.action() == Action::kMatrixLoad;
    Matrix& matrix = thread.matrices[in.definition->modifier][in.field(Operand::kMatrix)];
    const Bits start = thread.read(in, loads ? 1 : 0);
    const Bits pitch = thread.read(in, loads ? 2 : 1);
    for (uint32_t i = 0; i < matrix.size(); ++i) {
      void* at = address(in, thread,
                         static_cast<uint32_t>(start + i / kMatrixSide * pitch + i % kMatrixSide * 4), 4);
      std::memcpy(loads ? &matrix[i] : at, loads ? at : &matrix[i], 4);
    }
  }

  const Kernel& kernel_;
  const Emulation& launch_;
  const std::array<uint32_t, 3> group_;
  const std::array<uint32_t, 3> size_;
  std::vector<std::byte> local_;
  std::vector<Thread> threads_;
  std::vector<Wave> waves_;
  uint64_t steps_ = 0;
  size_t at_ = 0;  // The statement that a fault names.
};

void check_launch(const Kernel& kernel, const Emulation& launch) {
  if (launch.wave_width < 1 || launch.wave_width > 64)
    throw DeviceError("a wave has 1 to 64 lanes, not {}", launch.wave_width);
  if (kernel.code.empty()) throw DeviceError("{}: kernel {} has no code", kernel.file, kernel.name);
  const size_t buffers = kernel.is_flat() ? 1 : kernel.buffers().size();
  const size_t scalars = kernel.is_flat() ? std::min<size_t>(launch.scalars.size(), kernel.launch_registers())
                                          : kernel.scalars();
  if (launch.buffers.size() != buffers || launch.scalars.size() != scalars) {
    throw DeviceError("{} takes {} buffers and {} scalars, not {} and {}", kernel.name, buffers, scalars,
                      launch.buffers.size(), launch.scalars.size());
  }
}

}  // namespace

void run_machine(const Kernel& kernel, const Emulation& launch) {
  validate(kernel);
  check_launch(kernel, launch);
  for (uint32_t z = 0; z < launch.grid.z; ++z) {
    for (uint32_t y = 0; y < launch.grid.y; ++y) {
      for (uint32_t x = 0; x < launch.grid.x; ++x) Workgroup(kernel, launch, {x, y, z}).run();
    }
  }
}

}  // namespace isobit::wave::isa
