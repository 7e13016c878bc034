// WAVE's binary, or else its text. A module that is read round-trips exactly, and then runs and lifts or is
// refused.
#include "../isa/isa_samples.h"
#include "base/error.h"
#include "fuzz/target.h"
#include "isa/binary.h"
#include "isa/lift.h"
#include "isa/machine.h"
#include "isa/text.h"

namespace isobit::fuzz {
namespace {

using namespace wave::isa;

void run_briefly(const Kernel& kernel) {
  std::vector<std::byte> memory(256);
  const std::vector<std::span<std::byte>> buffers(kernel.is_flat() ? 1 : kernel.buffers().size(), memory);
  const std::vector<uint32_t> scalars(kernel.scalars());
  // A fault is a proper answer.
  succeeds<DeviceError>(
      [&] { run_machine(kernel, {.grid = {}, .buffers = buffers, .scalars = scalars, .step_limit = 200}); });
}

bool run(std::string_view input) {
  const auto read = input.starts_with(kMagic) ? read_binary : assemble;
  Module module;
  if (!succeeds<InputError>([&] { module = read(input, "input"); })) return false;
  const std::string bytes = write_binary(module);
  require(write_binary(assemble(disassemble(read_binary(bytes, "binary")), "text")) == bytes,
          "a round trip changes no module");
  for (const Kernel& kernel : module.kernels) {
    succeeds<InputError>([&] {
      run_briefly(kernel);
      lift(kernel);
    });
  }
  return true;
}

Seeds seeds() {
  const Module module = every_instruction();
  const Module two{{module.kernels.front(), module.kernels.back()}};
  Seeds all = {std::string(kSample), write_binary(two), disassemble(two),
               ".kernel k\n.workgroup_size 4, 2, 1\n.local_memory 64\nloop\nif p1\ncontinue p2\nelse\n"
               "break p0\nendif\nbarrier\nendloop\n.end"};
  for (const Kernel& kernel : module.kernels) {
    all.push_back(write_binary({{kernel}}));
    all.push_back(disassemble({{kernel}}));
  }
  return all;
}

}  // namespace

const Target kWave = {"wave", seeds, run};

}  // namespace isobit::fuzz
