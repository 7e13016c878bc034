// Writes WAVE programs in ordinary C++, inside record(). A C++ loop unrolls and a C++ function inlines;
// when() and loop() make control flow in the program itself.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "wave/value.h"

namespace isobit::wave {

// The next 32-bit scalar of the launch. Declare these, and buffers, outside any block.
U32 argument();

U32 thread_id();
U32 group_id(int axis);
U32 group_count(int axis);

// The wave's width differs between devices, and must never reach a result. Every thread of the
// workgroup must reach a wave_sum or a shuffle.
U32 wave_width();
U32 lane_id();
U32 wave_sum(U32 value);
// The value of another lane, or 0 if the wave has no such lane.
U32 shuffle(U32 value, U32 lane);

// Waits for the workgroup, all of which must reach it, and makes earlier writes visible within it.
void barrier();
// Orders this thread's accesses, as the whole device sees them.
void fence();

// Asks the driver's compiler to leave registers for this many workgroups on a core.
void prefer_resident_groups(int count);
// Says that the program reads large tables at random, where local memory and the cache share one store.
void prefer_cache();

// A buffer or a local array. An access is at byte `offset` + `displacement`, a sum that must not wrap,
// and is aligned to its size. Constants cost nothing as a displacement.
class Memory {
 public:
  // The launch's next buffer: one that nothing writes meanwhile, or one that the program may write.
  static Memory input();
  static Memory output();
  // A local array is aligned to 16 bytes.
  static Memory local(uint32_t bytes);

  // Loads 1, 2 or 4 bytes, and extends them with zeros.
  U32 load(int bytes, U32 offset, uint32_t displacement = 0) const;
  // Loads 1, 2 or 4 words in one access.
  std::vector<U32> load_words(int count, U32 offset, uint32_t displacement = 0) const;
  // Stores the low 1, 2 or 4 bytes of the value.
  void store(int bytes, U32 value, U32 offset, uint32_t displacement = 0) const;
  void store_words(std::span<const U32> words, U32 offset, uint32_t displacement = 0) const;
  void atomic_add(U32 value, U32 offset, uint32_t displacement = 0) const;
  // Returns the old word. `expected` is for kSwapIfEqual.
  U32 atomic(AtomicKind kind, U32 value, U32 offset, U32 expected = {}) const;
  // Only a buffer takes this, and not a local array.
  void atomic_add_wide(U64 value, U32 offset, uint32_t displacement = 0) const;

 private:
  explicit Memory(MemorySlot slot);
  Id access(Op op, Type type, int bytes, U32 offset, uint32_t displacement,
            const std::vector<Id>& data) const;

  uint32_t slot_;
};

namespace detail {
uint32_t declare_variable(Type type);
Id get_variable(uint32_t slot);
void set_variable(uint32_t slot, Id value);
}  // namespace detail

// Carries a value out of a block or round a loop. Copies name the same variable.
template <class T>
class Variable {
 public:
  explicit Variable(Value<T> first) : slot_(detail::declare_variable(detail::kTypeOf<T>)) { set(first); }

  Value<T> get() const { return Value<T>::of(detail::get_variable(slot_)); }
  void set(Value<T> value) const { detail::set_variable(slot_, value.id()); }
  void add(Value<T> value) const { set(get() + value); }

 private:
  uint32_t slot_;
};

using Block = std::function<void()>;

// A value made inside a block cannot be used after it.
void when(Bool condition, const Block& then, const Block& otherwise = {});
// Repeats until break_if.
void loop(const Block& body);
void break_if(Bool condition);
// Runs body(begin), body(begin + step) and so on, while the value is below end.
void for_range(U32 begin, U32 end, U32 step, const std::function<void(U32)>& body);

}  // namespace isobit::wave
