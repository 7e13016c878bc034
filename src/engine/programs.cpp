#include "engine/programs.h"

#include "base/error.h"
#include "engine/channel.h"
#include "kernels/conform/conform.h"
#include "kernels/examples.h"
#include "kernels/ingest/ingest.h"
#include "kernels/thumbnail/thumbnail.h"

namespace isobit::engine {
namespace {

ProgramList ingest_programs(int depth, const wave::Limits& /*limits*/) {
  return kernels::ingest_programs(depth);
}

// A target plane mixes one source plane, or all three if it comes from RGB.
ProgramList conform_programs(int depth, const wave::Limits& /*limits*/) {
  const Format to{.width = 16, .height = 16, .chroma = Chroma::k444, .depth = depth};
  Format rgb = to;
  rgb.colour.matrix = Colour::Matrix::kRgb;
  ProgramList programs;
  for (const Format& from : {to, rgb}) {
    for (const kernels::Launch& launch : kernels::Conversion(from, to, 1).wave({}))
      programs.push_back(launch.program);
  }
  return programs;
}

ProgramList operation_programs(std::string_view step) {
  ProgramList programs;
  for (const kernels::OperationCase& item : kernels::operation_cases()) {
    if (item.step == step) programs.push_back(&program_of(item));
  }
  return programs;
}

ProgramList thumbnail_programs(int depth, const wave::Limits& /*limits*/) {
  return {kernels::thumbnail::program(depth)};
}

constexpr auto kFixedSteps = std::to_array<FixedStep>({
    {"ingest", ingest_programs},
    {"conform", conform_programs},
    {"search", [](int, const wave::Limits&) { return operation_programs("search"); }},
    {"idct", [](int, const wave::Limits&) { return operation_programs("idct"); }},
    {"sse", [](int, const wave::Limits&) { return operation_programs("sse"); }},
    {"blake3", [](int, const wave::Limits&) { return operation_programs("blake3"); }},
    {"thumbnail", thumbnail_programs},
});

std::vector<Format> formats_at(int depth) {
  std::vector<Format> formats;
  for (const Chroma chroma : {Chroma::k420, Chroma::k422, Chroma::k444, Chroma::k400})
    formats.push_back({1920, 1080, chroma, depth});
  // Still pictures, in colour and in grey.
  formats.push_back({1920, 1080, Chroma::k444, depth, {.matrix = Colour::Matrix::kRgb, .full_range = true}});
  formats.push_back({1920, 1080, Chroma::k400, depth, {.full_range = true}});
  return formats;
}

}  // namespace

ProgramList programs_of(const kernels::Kernel& kernel, int depth, const wave::Limits& limits, int videos) {
  ProgramList programs;
  for (const Format& format : formats_at(depth)) {
    if (kernel.refusal(format)) continue;
    kernels::Schedule schedule(shape_for({&kernel}, format, 1, videos), limits);
    try {
      kernel.wave(schedule);
    } catch (const DeviceError&) {
      continue;
    }
    for (const kernels::Launch& launch : schedule.launches()) programs.push_back(launch.program);
  }
  return programs;
}

std::span<const FixedStep> fixed_steps() { return kFixedSteps; }

}  // namespace isobit::engine
