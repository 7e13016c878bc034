#include "wave/builder.h"

#include <algorithm>

#include "base/error.h"
#include "base/integer.h"

namespace isobit::wave {
namespace {

Program& program() { return Recorder::current().program(); }

Id append(Op op, Type type, uint32_t slot = 0, Id operand = kNoId) {
  return Recorder::current().append(
      {.op = op, .type = type, .slot = slot, .operands = {operand, kNoId, kNoId, kNoId, kNoId}});
}

void statement(Op op, Id operand = kNoId) { append(op, Type::kNone, 0, operand); }

}  // namespace

U32 argument() { return U32::of(append(Op::kArgument, Type::kWord, program().scalars++)); }
U32 thread_id() { return U32::of(append(Op::kThreadId, Type::kWord)); }
U32 group_id(int axis) { return U32::of(append(Op::kGroupId, Type::kWord, axis)); }
U32 group_count(int axis) { return U32::of(append(Op::kGroupCount, Type::kWord, axis)); }
U32 wave_width() { return U32::of(append(Op::kWaveWidth, Type::kWord)); }
U32 shuffle(U32 value, U32 lane) { return detail::emit<uint32_t>(Op::kShuffle, value.id(), lane.id()); }
void fence() { statement(Op::kFence); }
U32 lane_id() { return U32::of(append(Op::kLaneId, Type::kWord)); }
U32 wave_sum(U32 value) { return U32::of(append(Op::kWaveSum, Type::kWord, 0, value.id())); }
void barrier() { statement(Op::kBarrier); }
void prefer_resident_groups(int count) { program().resident_groups = count; }
void prefer_cache() { program().prefers_cache = true; }

Memory::Memory(MemorySlot slot) : slot_(program().memories.size()) { program().memories.push_back(slot); }

Memory Memory::input() { return Memory({MemorySlot::kInput, program().buffers++}); }
Memory Memory::output() { return Memory({MemorySlot::kOutput, program().buffers++}); }

Memory Memory::local(uint32_t bytes) {
  const uint32_t offset = program().local_bytes;
  program().local_bytes += round_up(bytes, 16U);
  return Memory({MemorySlot::kLocal, offset, bytes});
}

Id Memory::access(Op op, Type type, int bytes, U32 offset, uint32_t displacement,
                  const std::vector<Id>& data) const {
  Instruction in{
      .op = op, .type = type, .bytes = static_cast<uint8_t>(bytes), .slot = slot_, .immediate = displacement};
  if (data.size() >= in.operands.size()) throw Error("{}: a store of more than four words", program().name);
  in.operands[0] = offset.id();
  std::ranges::copy(data, in.operands.begin() + 1);
  return Recorder::current().append(in);
}

U32 Memory::load(int bytes, U32 offset, uint32_t displacement) const {
  return U32::of(access(Op::kLoad, Type::kWord, bytes, offset, displacement, {}));
}

std::vector<U32> Memory::load_words(int count, U32 offset, uint32_t displacement) const {
  if (count == 1) return {load(4, offset, displacement)};
  const Id vector =
      access(Op::kLoad, count == 2 ? Type::kWord2 : Type::kWord4, 4 * count, offset, displacement, {});
  std::vector<U32> words(count);
  for (int i = 0; i < count; ++i) words[i] = U32::of(append(Op::kExtract, Type::kWord, i, vector));
  return words;
}

void Memory::store(int bytes, U32 value, U32 offset, uint32_t displacement) const {
  access(Op::kStore, Type::kNone, bytes, offset, displacement, {value.id()});
}

void Memory::store_words(std::span<const U32> words, U32 offset, uint32_t displacement) const {
  std::vector<Id> ids(words.size());
  std::ranges::transform(words, ids.begin(), &U32::id);
  access(Op::kStore, Type::kNone, static_cast<int>(4 * words.size()), offset, displacement, ids);
}

void Memory::atomic_add(U32 value, U32 offset, uint32_t displacement) const {
  access(Op::kAtomicAdd, Type::kNone, 4, offset, displacement, {value.id()});
}

U32 Memory::atomic(AtomicKind kind, U32 value, U32 offset, U32 expected) const {
  const bool compares = kind == AtomicKind::kSwapIfEqual;
  const Id id = access(Op::kAtomic, Type::kWord, 4, offset, 0,
                       compares ? std::vector{expected.id(), value.id()} : std::vector{value.id()});
  program().code[id].mode = kind;
  return U32::of(id);
}

void Memory::atomic_add_wide(U64 value, U32 offset, uint32_t displacement) const {
  access(Op::kAtomicAdd, Type::kNone, 8, offset, displacement, {value.id()});
}

namespace detail {

uint32_t declare_variable(Type type) {
  program().variables.push_back(type);
  return program().variables.size() - 1;
}

Id get_variable(uint32_t slot) { return append(Op::kGet, program().variables[slot], slot); }
void set_variable(uint32_t slot, Id value) { append(Op::kSet, Type::kNone, slot, value); }

}  // namespace detail

void when(Bool condition, const Block& then, const Block& otherwise) {
  statement(Op::kIf, condition.id());
  then();
  if (otherwise) {
    statement(Op::kElse);
    otherwise();
  }
  statement(Op::kEnd);
}

void loop(const Block& body) {
  statement(Op::kLoop);
  body();
  statement(Op::kEnd);
}

void break_if(Bool condition) { statement(Op::kBreakIf, condition.id()); }

void for_range(U32 begin, U32 end, U32 step, const std::function<void(U32)>& body) {
  const Variable<uint32_t> counter(begin);
  loop([&] {
    const U32 index = counter.get();
    break_if(index >= end);
    body(index);
    counter.set(index + step);
  });
}

}  // namespace isobit::wave
