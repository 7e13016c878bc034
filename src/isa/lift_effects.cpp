#include "isa/lift_effects.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/error.h"
#include "isa/meaning.h"

namespace isobit::wave::isa {
namespace {

constexpr uint32_t kElements = kMatrixSide * kMatrixSide;
constexpr uint32_t kWidestWave = 64;

std::vector<uint32_t> run_of(uint32_t first, uint32_t count) {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

// A lane that does not exist gives 0, which changes neither a maximum nor a sum.
U32 wave_max(U32 value) {
  for (uint32_t step = 1; step < kWidestWave; step *= 2) value = max(value, shuffle(value, lane_id() ^ step));
  return value;
}

U32 prefix_sum(U32 value) {
  U32 sum = value;
  for (uint32_t step = 1; step < kWidestWave; step *= 2) sum += shuffle(sum, lane_id() - step);
  return sum - value;
}

}  // namespace

Effects::Effects(const Kernel& kernel) : kernel_(kernel) {
  for (const Statement& in : kernel.code) {
    for (size_t i = 0; i < in.definition->operands.size(); ++i) {
      if (in.definition->operands[i].kind == Operand::kMatrix)
        matrices_ = std::max(matrices_, in.operands[i] + 1);
    }
  }
  cells.assign(kFirstMatrix + 3 * matrices_ * kElements, U32(0).id());
  std::fill(cells.begin() + kFirstPredicate, cells.begin() + kFirstMatrix, Bool(false).id());

  for (const Parameter parameter : kernel.parameters) {
    if (parameter == Parameter::kScalar) {
      scalars_.push_back(argument());
    } else {
      memories_.push_back(parameter == Parameter::kInput ? Memory::input() : Memory::output());
    }
  }
  if (kernel.is_flat()) {
    memories_.push_back(Memory::output());
    for (uint32_t i = 0; i < std::min(kernel.launch_registers(), kRegisters); ++i) cells[i] = argument().id();
  }
  if (kernel.launch_local_bytes() != 0) memories_.push_back(Memory::local(kernel.launch_local_bytes()));
}

uint32_t Effects::matrix(uint32_t kind, uint32_t number) const {
  return kFirstMatrix + (kind * matrices_ + number) * kElements;
}

std::vector<uint32_t> Effects::written_by(const Statement& in) const {
  if (in.action() == Action::kMatrixLoad)
    return run_of(matrix(in.definition->modifier, in.operands[0]), kElements);
  if (in.action() == Action::kMatrixMultiply) return run_of(matrix(2, in.operands[2]), kElements);
  if (!in.writes_result()) return {};
  const Operand& result = in.definition->operands[0];
  if (result.kind == Operand::kPredicate) return {kFirstPredicate + in.operands[0]};
  return run_of(in.operands[0], result.registers);
}

Id Effects::read(const Statement& in, size_t operand) const {
  const Operand& form = in.definition->operands[operand];
  const uint32_t value = in.operands[operand];
  if (form.kind == Operand::kImmediate) return U32(value).id();
  if (form.kind == Operand::kPredicate) return cells[kFirstPredicate + value];
  if (form.registers == 1) return cells[value];
  // A pair that one instruction wrote needs no joining.
  const std::vector<Instruction>& code = Recorder::current().program().code;
  const Instruction& low = code[cells[value]];
  const Instruction& top = code[cells[value + 1]];
  if (low.op == Op::kLow && top.op == Op::kHigh && low.operands == top.operands) return low.operands[0];
  return join(U32::of(cells[value]), U32::of(cells[value + 1])).id();
}

void Effects::write(const Statement& in, Id value) {
  const std::vector<uint32_t> written = written_by(in);
  if (written.size() == 1) cells[written[0]] = value;
  if (written.size() != 2) return;
  cells[written[0]] = U32(U64::of(value)).id();
  cells[written[1]] = high(U64::of(value)).id();
}

const Memory& Effects::memory_of(const Statement& in) const {
  return in.definition->space == Space::kLocal ? memories_.back() : memories_[in.field(Operand::kBuffer)];
}

void Effects::perform(const Statement& in) {
  switch (in.action()) {
    case Action::kCompute: {
      const Meaning& meaning = meaning_of(*in.definition);
      if (!meaning.record) throw Error("not portable: {}", meaning.refusal);
      Meaning::Ids sources{};
      for (size_t i = 1; i < in.definition->operands.size(); ++i) sources[i - 1] = read(in, i);
      return write(in, meaning.record(sources));
    }
    case Action::kSpecial:
      return write(in, special(in.source(0)).id());
    case Action::kArgument:
      return write(in, scalars_[in.source(0)].id());
    case Action::kLoad:
    case Action::kStore:
      return transfer(in);
    case Action::kAtomic:
    case Action::kAtomicWide:
      return update(in);
    case Action::kGroupReduce:
      return write(in, across_workgroup(in));
    case Action::kMatrixLoad:
    case Action::kMatrixStore:
      return transfer_matrix(in);
    case Action::kMatrixMultiply:
      return multiply_matrices(in);
    case Action::kBarrier:
      return barrier();
    case Action::kFence:
      return fence();
    case Action::kNothing:
      return;
    default:
      if (kernel_.launch_threads() % 32 != 0)
        throw Error("needs a multiple of 32 threads, not {}", kernel_.launch_threads());
      return write(in, across_lanes(in));
  }
}

U32 Effects::special(uint32_t number) const {
  const std::array<uint32_t, 3> size = kernel_.launch_workgroup();
  if (number < kWaveId) {
    const uint32_t stride = std::accumulate(size.begin(), size.begin() + number, 1U, std::multiplies());
    const U32 place = thread_id() / U32(stride);
    return stride * size[number] == kernel_.launch_threads() ? place : place % U32(size[number]);
  }
  if (number == kWaveId) return thread_id() / wave_width();
  if (number == kLaneId) return lane_id();
  if (number < kGroupSizeX) return group_id(number - kGroupIdX);
  if (number < kGridSizeX) return size[number - kGroupSizeX];
  if (number < kWaveWidth) return group_count(number - kGridSizeX);
  if (number == kWaveWidth) return wave_width();
  if (number == kWaveCount) return (wave_width() + (kernel_.launch_threads() - 1)) / wave_width();
  return number == kMatrixSupported ? 1 : number < kSpecials ? kMatrixSide : 0;
}

Id Effects::across_lanes(const Statement& in) const {
  const U32 value = U32::of(read(in, 1));
  const Bool holds = Bool::of(value.id());
  switch (in.action()) {
    case Action::kShuffle:
      return shuffle(value, U32::of(meaning_of(*in.definition).record({lane_id().id(), read(in, 2)}))).id();
    case Action::kBroadcast:
      return shuffle(value, shuffle(word(in, 1), 0)).id();
    case Action::kBallot:
      return wave_sum(U32(holds && lane_id() < 32) << lane_id()).id();
    case Action::kAny:
      return (wave_sum(U32(holds)) != 0).id();
    case Action::kAll:
      return (wave_sum(U32(!holds)) == 0).id();
    case Action::kPrefixSum:
      return prefix_sum(value).id();
    default:
      const Op op = reduction_op(in.definition->modifier);
      return (op == Op::kAdd ? wave_sum(value) : op == Op::kMaxU ? wave_max(value) : ~wave_max(~value)).id();
  }
}

// A tree in local memory, at 64 bits whatever the operand's width.
Id Effects::across_workgroup(const Statement& in) {
  const uint32_t threads = kernel_.launch_threads();
  const Memory partials = partials_ ? *partials_ : partials_.emplace(Memory::local(8 * threads));
  const auto get = [&](U32 thread) {
    const std::vector<U32> words = partials.load_words(2, 8 * thread);
    return join(words[0], words[1]);
  };
  const auto put = [&](U64 value) {
    partials.store_words(std::array{U32(value), high(value)}, 8 * thread_id());
  };
  const bool wide = in.definition->operands[0].registers == 2;
  put(wide ? U64::of(read(in, 1)) : U64(word(in, 0)));
  barrier();
  for (uint32_t step = std::bit_ceil(threads) / 2; step > 0; step /= 2) {
    when(thread_id() < std::min(step, threads - step), [&] {
      const U64 own = get(thread_id());
      put(detail::emit<uint64_t>(reduction_op(in.definition->modifier), own.id(),
                                 get(thread_id() + step).id()));
    });
    barrier();
  }
  const U64 total = get(0);
  barrier();
  return wide ? total.id() : U32(total).id();
}

void Effects::transfer(const Statement& in) {
  const Memory& memory = memory_of(in);
  const int bytes = in.definition->access_bytes();
  const uint32_t displacement = in.field(Operand::kDisplacement);
  if (in.action() == Action::kStore) {
    if (bytes <= 4) return memory.store(bytes, word(in, 1), word(in, 0), displacement);
    std::vector<U32> words(bytes / 4);
    for (size_t i = 0; i < words.size(); ++i) words[i] = U32::of(cells[in.source(1) + i]);
    return memory.store_words(words, word(in, 0), displacement);
  }
  if (bytes <= 4) {
    const uint32_t spare = in.definition->extends_sign() ? 32 - 8 * bytes : 0;
    return write(in, (I32(memory.load(bytes, word(in, 0), displacement)) << spare >> spare).id());
  }
  std::ranges::transform(memory.load_words(bytes / 4, word(in, 0), displacement),
                         cells.begin() + in.operands[0], &U32::id);
}

void Effects::update(const Statement& in) {
  const Memory& memory = memory_of(in);
  if (in.action() == Action::kAtomicWide) return memory.atomic_add_wide(U64::of(read(in, 1)), word(in, 0));
  const AtomicKind kind = atomic_kind(in.definition->modifier);
  const U32 operand = in.definition->modifier == kSubtract ? 0 - word(in, 1) : word(in, 1);
  if (kind == AtomicKind::kAdd && !in.writes_result()) return memory.atomic_add(operand, word(in, 0));
  write(in,
        memory.atomic(kind, kind == AtomicKind::kSwapIfEqual ? word(in, 2) : operand, word(in, 0), operand)
            .id());
}

void Effects::transfer_matrix(const Statement& in) {
  const bool loads = in.action() == Action::kMatrixLoad;
  const uint32_t first = matrix(in.definition->modifier, in.field(Operand::kMatrix));
  const U32 start = U32::of(read(in, loads ? 1 : 0));
  const U32 pitch = U32::of(read(in, loads ? 2 : 1));
  for (uint32_t i = 0; i < kElements; ++i) {
    const U32 offset = start + pitch * (i / kMatrixSide) + i % kMatrixSide * 4;
    if (loads) {
      cells[first + i] = memory_of(in).load(4, offset).id();
    } else {
      memory_of(in).store(4, U32::of(cells[first + i]), offset);
    }
  }
}

void Effects::multiply_matrices(const Statement& in) {
  const auto cell = [&](uint32_t kind, uint32_t i) -> Id& {
    return cells[matrix(kind, in.operands[kind]) + i];
  };
  for (uint32_t i = 0; i < kElements; ++i) {
    const uint32_t column = i % kMatrixSide;
    F32 sum = from_bits(U32::of(cell(2, i)));
    for (uint32_t k = 0; k < kMatrixSide; ++k) {
      const F32 left = from_bits(U32::of(cell(0, i - column + k)));
      sum += left * from_bits(U32::of(cell(1, k * kMatrixSide + column)));
    }
    cell(2, i) = bits_of(sum).id();
  }
}

}  // namespace isobit::wave::isa
