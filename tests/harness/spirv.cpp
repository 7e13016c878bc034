#include "spirv.h"

#include <cstdio>
#include <set>

#include "base/error.h"
#include "engine/programs.h"
#include "wave/checker.h"
#include "wave/spirv.h"

namespace isobit::harness {
namespace {

std::set<const wave::Program*> programs_of(const std::vector<Case>& cases, const wave::Limits& limits) {
  std::set<const wave::Program*> programs;
  const auto add = [&](const engine::ProgramList& list) { programs.insert(list.begin(), list.end()); };
  for (const int depth : {8, 10}) {
    for (const engine::FixedStep& step : engine::fixed_steps()) add(step.programs(depth, limits));
    for (const Case& item : cases) add(engine::programs_of(*item.kernel, depth, limits, 1));
  }
  return programs;
}

bool is_valid(const std::vector<uint32_t>& spirv) {
  std::FILE* validator = popen("spirv-val --target-env vulkan1.2 -", "w");
  if (validator == nullptr) throw Error("cannot run spirv-val");
  std::fwrite(spirv.data(), 4, spirv.size(), validator);
  return pclose(validator) == 0;
}

}  // namespace

bool validate_spirv(const std::vector<Case>& cases) {
  int passed = 0;
  int failed = 0;
  for (const wave::Features& features : {wave::Features{}, wave::Features::all()}) {
    const wave::Limits limits{features.wide_integers ? 1024 : 256, features.local_bytes};
    for (const wave::Program* program : programs_of(cases, limits)) {
      wave::check_limits(*program, limits);
      const bool valid = is_valid(wave::to_spirv(*program, features));
      if (!valid) fmt::print("FAIL {} with {} bytes of local memory\n", program->name, limits.local_bytes);
      ++(valid ? passed : failed);
    }
  }
  fmt::print("spirv-val: {} passed, {} failed\n", passed, failed);
  return failed == 0;
}

}  // namespace isobit::harness
