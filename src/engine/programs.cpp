#include "engine/programs.h"

#include "base/error.h"
#include "engine/channel.h"
#include "kernels/conform/conform.h"
#include "kernels/examples.h"
#include "kernels/fingerprint/fingerprint.h"
#include "kernels/ictcp/form.h"
#include "kernels/ingest/ingest.h"
#include "kernels/prores/wave.h"

namespace isobit::engine {
namespace {

constexpr std::array kChromas = {Chroma::k420, Chroma::k422, Chroma::k444, Chroma::k400};

ProgramList ingest_programs(int depth, const wave::Limits& /*limits*/) {
  return kernels::ingest_programs(depth);
}

// A target plane mixes one source plane, or more between matrices. HLG has its own ways to light and back.
ProgramList conform_programs(int depth, const wave::Limits& /*limits*/) {
  using enum Colour::Transfer;
  const auto format = [&](const Colour& colour) { return Format{16, 16, Chroma::k444, depth, colour}; };
  using kernels::BufferId;
  constexpr kernels::Conversion::Binding kBinding{BufferId{0}, 0, BufferId{1}, 0, BufferId{2}, BufferId{3}};
  ProgramList programs;
  for (const Colour& from : {Colour{}, Colour{.matrix = Colour::Matrix::kBt601}, Colour{.transfer = kPq},
                             Colour{.transfer = kHlg, .primaries = Colour::Primaries::kBt2020}}) {
    for (const Colour& to : {Colour{}, Colour{.transfer = kHlg}}) {
      for (const kernels::Launch& launch : kernels::Conversion(format(from), format(to), 3).wave(kBinding))
        programs.push_back(launch.program);
    }
  }
  // The HDR models' form, from a picture of its size, from larger ones and from smaller ones.
  for (const int side : {24, 48, 32, 16, 12, 8}) {
    for (const Chroma chroma : kChromas) {
      for (const Colour& from : {Colour{.transfer = kPq}, kernels::kIctcpColour}) {
        const kernels::Conversion conversion({side, side, chroma, depth, from},
                                             kernels::hdr_model_form(24, 24), 3);
        for (const kernels::Launch& launch : conversion.wave(kBinding)) programs.push_back(launch.program);
      }
    }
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

ProgramList fingerprint_programs(int depth, const wave::Limits& limits) {
  return programs_of(kernels::Fingerprint(), depth, limits, 1);
}

constexpr auto kFixedSteps = std::to_array<FixedStep>({
    {"ingest", ingest_programs},
    {"conform", conform_programs},
    {"search", [](int, const wave::Limits&) { return operation_programs("search"); }},
    {"idct", [](int, const wave::Limits&) { return operation_programs("idct"); }},
    {"sse", [](int, const wave::Limits&) { return operation_programs("sse"); }},
    {"blake3", [](int, const wave::Limits&) { return operation_programs("blake3"); }},
    {"fingerprint", fingerprint_programs},
    {"prores", [](int depth, const wave::Limits&) { return kernels::prores::programs(depth); }},
});

std::vector<Format> formats_at(int depth) {
  std::vector<Format> formats;
  formats.reserve(kChromas.size() + 5);
  for (const Chroma chroma : kChromas) formats.push_back({1920, 1080, chroma, depth});
  formats.push_back({3840, 2160, Chroma::k420, depth});
  // Still pictures, in colour and in grey.
  Format still = {1920, 1080, Chroma::k444, depth, {.matrix = Colour::Matrix::kRgb, .full_range = true}};
  formats.push_back(still);
  still.colour.transfer = Colour::Transfer::kSrgb;
  for (const Colour::Primaries wide : {Colour::Primaries::kP3, Colour::Primaries::kBt2020}) {
    still.colour.primaries = wide;
    formats.push_back(still);
  }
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
