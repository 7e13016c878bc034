// Runs WAVE programs on the CPU, and reports what a GPU would get wrong in silence.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/thread_pool.h"
#include "wave/ir.h"

namespace isobit::wave {

struct Emulation {
  Extent grid;
  std::span<const std::span<std::byte>> buffers;
  std::span<const uint32_t> scalars;
  int wave_width = 32;
  // Instructions that one workgroup may run.
  uint64_t step_limit = 10'000'000;
  // If there is a pool, its threads share the workgroups.
  ThreadPool* pool = nullptr;
  // Set this for a program whose narrow local stores were lowered. Its threads touch bytes that are not
  // theirs, so races and unwritten bytes in local memory go unreported.
  bool shares_local_words = false;
};

// Runs a checked program. Throws DeviceError, naming the instruction and thread, for an access that is out
// of bounds or misaligned, local memory read before it is written, a race in local memory, a float that is
// NaN or subnormal, or a workgroup that passes the step limit.
void emulate(const Program& program, const Emulation& launch);

}  // namespace isobit::wave
