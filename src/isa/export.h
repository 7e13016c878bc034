#pragma once

#include "isa/module.h"
#include "wave/ir.h"

namespace isobit::wave::isa {

// Gives a checked program registers and predicates. Its arguments are the buffers and then the scalars.
// Throws Error if more values are alive at once than WAVE has registers.
Kernel export_kernel(const Program& program);

}  // namespace isobit::wave::isa
