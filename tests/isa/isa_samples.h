// Modules for the tests of the formats, and for their fuzzer.
#pragma once

#include <random>
#include <string_view>

#include "isa/text.h"

namespace isobit::wave::isa {

inline constexpr std::string_view kSample = R"(.kernel row_sad  ; A comment.
.registers 10
.workgroup_size 64, 1, 1
    mov r4, sr_thread_id_x
    mov_imm r6, 1.5
    loop
        ucmp_le p1, r3, r4
        break p1
        device_load_u8.cached r8, r7  # Another.
        @!p0 isub r8, r8, r9
        call step
    endloop
    atomic_cas r2, r6, r7, .device
    halt
step: iadd r4, r4, r6
    return
.end
)";

// A kernel for each instruction that is not control flow.
inline Module every_instruction() {
  Module module = assemble(kSample, "s.wave");
  const Kernel blank = assemble(".kernel k\n.workgroup_size 32, 1, 1\nnop\nhalt\n.end", "k.wave").kernels[0];
  std::mt19937 random(1);
  for (const Definition& definition : definitions()) {
    if (definition.action >= Action::kIf && definition.action < Action::kFence) continue;
    Kernel& kernel = module.kernels.emplace_back(blank);
    kernel.name = "k_" + definition.mnemonic;
    if (definition.is_extension() && definition.action != Action::kCompute)
      kernel.parameters = {Parameter::kOutput, Parameter::kScalar};
    kernel.code[0] = {&definition, {}, definition.opcode == 0x3F ? 0 : static_cast<uint32_t>(random() % 8)};
    for (size_t i = 0; i < definition.operands.size(); ++i) {
      const Operand::Kind kind = definition.operands[i].kind;
      if (kind == Operand::kBuffer || kind == Operand::kScalar) continue;
      kernel.code[0].operands[i] =
          random() % (kind == Operand::kPredicate || kind == Operand::kScope ? 4 : 28);
    }
  }
  return module;
}

}  // namespace isobit::wave::isa
