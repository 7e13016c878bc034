// Runs a kernel as WAVE's machine does: waves in turn, an instruction each, with active masks and registers.
// It takes every instruction, portable or not.
#pragma once

#include "isa/module.h"
#include "wave/emulator.h"

namespace isobit::wave::isa {

// A kernel without an argument list takes one buffer, its flat memory, and the scalars go in r0, r1 and so
// on. Local memory starts zeroed. Workgroups run one by one, so the launch's pool is not used.
//
// Throws DeviceError, naming the instruction, for an access out of bounds or misaligned, a barrier that not
// every thread reaches, code that runs out, calls or blocks nested too deep, or the step limit.
void run_machine(const Kernel& kernel, const Emulation& launch);

}  // namespace isobit::wave::isa
