// Runs assembly text on the machine, and lifted on the emulator.
#pragma once

#include <string>
#include <vector>

#include "isa/lift.h"
#include "isa/machine.h"
#include "isa/text.h"
#include "support/support.h"

namespace isobit::wave::isa {

using Words = std::vector<uint32_t>;

// The body starts on line 3, and `|` separates its lines.
inline Kernel kernel_of(std::string body, int threads = 1) {
  std::ranges::replace(body, '|', '\n');
  return assemble(fmt::format(".kernel k\n.workgroup_size {}, 1, 1\n{}\n.end", threads, body), "k.wave")
      .kernels[0];
}

// Both return the one buffer afterwards.
inline Words on_machine(const Kernel& kernel, Words memory, int width = 32) {
  const std::array<std::span<std::byte>, 1> buffers = {std::as_writable_bytes(std::span(memory))};
  run_machine(kernel,
              {.grid = {}, .buffers = buffers, .scalars = {}, .wave_width = width, .step_limit = 100'000});
  return memory;
}

inline Words on_emulator(const Kernel& kernel, Words memory, int width = 32) {
  const std::array<std::span<std::byte>, 1> buffers = {std::as_writable_bytes(std::span(memory))};
  const Program program = lift(kernel);
  const Words scalars(program.scalars);
  emulate(program, {.grid = {}, .buffers = buffers, .scalars = scalars, .wave_width = width});
  return memory;
}

}  // namespace isobit::wave::isa
