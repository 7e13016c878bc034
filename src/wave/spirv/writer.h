// Assembles the words of a SPIR-V module that has one compute entry point.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <spirv/unified1/spirv.hpp>

#include "wave/ir.h"

namespace isobit::wave::spirv {

using Words = std::vector<uint32_t>;
// An id of the module. None is 0.
using Ref = uint32_t;

class Writer {
 public:
  Ref fresh() { return next_++; }

  void require(spv::Capability capability, const std::string& extension = {});
  void execution_mode(spv::ExecutionMode mode, const Words& operands);
  void decorate(Ref target, spv::Decoration decoration, const Words& operands = {});
  // Decorates a block's first member.
  void decorate_member(Ref block, spv::Decoration decoration);

  // Equal types and constants are declared once.
  Ref type(spv::Op op, const Words& operands = {});
  Ref integer(uint32_t bits);
  Ref type_of(Type of);
  Ref pointer(spv::StorageClass storage, Ref pointee) { return type(spv::OpTypePointer, {storage, pointee}); }
  Ref constant(Type of, uint64_t bits);
  Ref word(uint32_t value) { return constant(Type::kWord, value); }

  // Types with a layout are distinct from all others. An array of length 0 is as long as its buffer.
  Ref strided_array(Ref element, uint32_t stride, uint32_t length);
  // A block of `count` members of one type, a word apart.
  Ref block(Ref member, uint32_t count = 1);

  Ref global(spv::StorageClass storage, Ref of);
  // The function's variables come before its other instructions.
  Ref function_variable(Ref of) {
    return value(spv::OpVariable, pointer(spv::StorageClassFunction, of), {spv::StorageClassFunction});
  }

  // These append to the function.
  void statement(spv::Op op, const Words& operands = {}) { put(body_, op, operands); }
  Ref value(spv::Op op, Ref of, Words operands);
  // An instruction of GLSL.std.450.
  Ref extended(uint32_t instruction, Ref of, Words operands);

  Words finish();

 private:
  static void put(Words& section, spv::Op op, const Words& operands);

  static constexpr Ref kMain = 1;
  static constexpr Ref kGlsl = 2;
  Ref next_ = 3;
  std::set<uint32_t> capabilities_{spv::CapabilityShader};
  std::set<std::string> extensions_;
  std::map<Words, Ref> declared_;
  Words interface_;
  Words modes_;
  Words decorations_;
  Words declarations_;
  Words body_;
};

}  // namespace isobit::wave::spirv
