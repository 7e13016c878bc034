// A lowered program's scalars, buffers and local arrays in SPIR-V.
//
// SPIR-V has no byte addresses, so a memory is declared once for each type of element that the program reads
// or writes in it. These views alias. A buffer that is passed by its address needs none.
#pragma once

#include <map>
#include <span>
#include <utility>

#include "wave/features.h"
#include "wave/spirv/writer.h"

namespace isobit::wave::spirv {

class Memories {
 public:
  Memories(Writer& out, const Program& program, const Features& features);

  Ref scalar(uint32_t index);
  // Translates a Load, Store, AtomicAdd or Atomic. Returns its value, if it has one.
  Ref access(const Instruction& in, const Words& operands);
  void barrier();
  void fence();

 private:
  Ref element_of(const Instruction& in);
  Ref declare_buffer_view(const Instruction& in);
  Ref declare_local_view(const Instruction& in);
  Ref pointer_to(const Instruction& in, Ref view, Ref offset);
  Ref address(const Instruction& in, Ref offset);
  bool reads_back(uint32_t slot) const;
  Ref atomic(const Instruction& in, Ref pointer, const Words& operands);
  bool is_local(const Instruction& in) const { return program_.memories[in.slot].kind == MemorySlot::kLocal; }

  Writer& out_;
  const Program& program_;
  const Features& features_;
  // Whether local memory is one block with a view for each size, and not an array of words for each slot.
  bool one_local_block_;
  Ref scalars_ = 0;
  // By slot and element: a variable, or with addresses the type of a pointer.
  std::map<std::pair<uint32_t, Ref>, Ref> views_;
};

}  // namespace isobit::wave::spirv
