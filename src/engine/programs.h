// Finds the WAVE programs that steps launch, for whatever lists, checks or translates them ahead of time.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/kernel.h"
#include "wave/ir.h"

namespace isobit::engine {

using ProgramList = std::vector<const wave::Program*>;

// The bit depths in common use. A few programs are specialised on the depth, and so differ at any other.
inline constexpr std::array kListedDepths = {8, 10, 12, 16};

// What a metric's kernel launches at that depth in every chroma format and at 2160p, perhaps with repeats.
// Nothing where it refuses the format, or leaves these limits to the CPU.
ProgramList programs_of(const kernels::Kernel& kernel, int depth, const wave::Limits& limits, int videos);

// A step that no metric asks for.
struct FixedStep {
  std::string_view name;
  // All that it may launch at that depth, perhaps with repeats.
  ProgramList (*programs)(int depth, const wave::Limits& limits);
};

// A step that is missing here cannot run on SYCL, and is hidden from `isobit wave` and from spirv-val.
std::span<const FixedStep> fixed_steps();

}  // namespace isobit::engine
