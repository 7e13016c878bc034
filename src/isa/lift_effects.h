// The lifter's view of one thread's state, and of the instructions that are not control flow.
#pragma once

#include <optional>
#include <vector>

#include "isa/module.h"
#include "wave/builder.h"

namespace isobit::wave::isa {

// A cell is one word or bool of a thread's state. The registers come first, then these.
enum Cell : uint32_t {
  kFirstPredicate = kRegisters,
  kHalted = kFirstPredicate + kPredicates,
  kContinued,  // The thread waits for the end of the innermost loop's round.
  kFirstMatrix,
};

// Appends to the program being recorded.
class Effects {
 public:
  // Declares the kernel's arguments and memories.
  explicit Effects(const Kernel& kernel);

  // The cells that a statement which is not control flow may write.
  std::vector<uint32_t> written_by(const Statement& in) const;
  // Ignores the guard. Throws Error with the cause if there is no portable form.
  void perform(const Statement& in);

  // The value that each cell has now.
  std::vector<Id> cells;

 private:
  Id read(const Statement& in, size_t operand) const;
  U32 word(const Statement& in, size_t source) const { return U32::of(cells[in.source(source)]); }
  void write(const Statement& in, Id value);
  const Memory& memory_of(const Statement& in) const;
  uint32_t matrix(uint32_t kind, uint32_t number) const;

  U32 special(uint32_t number) const;
  Id across_lanes(const Statement& in) const;
  Id across_workgroup(const Statement& in);
  void transfer(const Statement& in);
  void update(const Statement& in);
  void transfer_matrix(const Statement& in);
  void multiply_matrices(const Statement& in);

  const Kernel& kernel_;
  std::vector<Memory> memories_;  // The buffers, and then the local memory.
  std::optional<Memory> partials_;
  std::vector<U32> scalars_;
  uint32_t matrices_ = 0;  // Of each kind.
};

}  // namespace isobit::wave::isa
