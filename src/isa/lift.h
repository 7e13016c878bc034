#pragma once

#include "isa/module.h"
#include "wave/ir.h"

namespace isobit::wave::isa {

// Turns a kernel into a checked program, which any fabric can run. Calls are inlined.
//
// A kernel without an argument list gets one buffer, its flat memory, and a scalar for each register up to
// the last one whose first value it reads.
//
// Throws InputError, naming the instruction, for what has no single result or no portable form: approximate
// functions, fused or 64-bit floats, and a barrier or wave operation that only some threads may reach.
Program lift(const Kernel& kernel);

}  // namespace isobit::wave::isa
