// WAVE's assembly text. Assembling a disassembly gives the same module.
#pragma once

#include <string>
#include <string_view>

#include "isa/module.h"

namespace isobit::wave::isa {

// Throws InputError with the file, the line and the cause.
Module assemble(std::string_view text, const std::string& file);

std::string disassemble(const Module& module);

// The bits of an integer or float as assembly text writes it. Throws InputError with the cause.
uint32_t parse_literal(std::string_view text);

}  // namespace isobit::wave::isa
