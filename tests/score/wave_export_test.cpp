// Built-in programs keep their results through a .wbin module.
#include "isa/binary.h"
#include "isa/export.h"
#include "isa/lift.h"
#include "isa/machine.h"
#include "metrics/suite.h"
#include "support/schedules.h"
#include "support/support.h"

namespace isobit::wave::isa {
namespace {

Kernel through_a_file(const Program& program) {
  return read_binary(write_binary({{export_kernel(program)}}), program.name).kernels[0];
}

class Export : public testing::TestWithParam<const char*> {};

TEST_P(Export, TheMachineAndTheLiftedProgramGiveTheEmulatorsSums) {
  const metrics::Suite suite({.models = {}, .metrics = {GetParam()}});
  for (const int depth : {8, 10}) {
    const auto sums = [&](const test::Launcher& launcher) {
      const Limits limits = depth == 8 ? Limits{.threads = 1024, .local_bytes = 96 << 10} : Limits{};
      return test::run_schedule(*suite.kernels()[0], {.width = 67, .height = 41, .depth = depth}, limits,
                                launcher);
    };
    const std::vector<std::byte> expected = sums(emulate);
    EXPECT_NE(expected, std::vector<std::byte>(expected.size()));
    EXPECT_EQ(sums([&](const Program& program, Emulation launch) {
                launch.wave_width = depth == 8 ? 64 : 8;
                run_machine(through_a_file(program), launch);
              }),
              expected);
    EXPECT_EQ(sums([](const Program& program, const Emulation& launch) {
                emulate(lift(through_a_file(program)), launch);
              }),
              expected);
  }
}

INSTANTIATE_TEST_SUITE_P(BuiltIn, Export,
                         testing::Values("psnr", "motion", "vif", "adm", "float_ssim", "ssimulacra2"));

}  // namespace
}  // namespace isobit::wave::isa
