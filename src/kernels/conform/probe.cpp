#include "kernels/conform/probe.h"

namespace isobit::kernels {

const Conversion& ConformProbe::conversion(const Format& format) const {
  const auto [from, to] = formats_(format);
  const std::lock_guard lock(mutex_);
  for (const Conversion& made : conversions_) {
    if (made.from() == from && made.to() == to) return made;
  }
  return conversions_.emplace_back(from, to, to.planes());
}

size_t ConformProbe::words(const Format& format) const {
  const Format to = formats_(format).second;
  return FrameLayout(to, to.planes()).size / sizeof(uint64_t);
}

std::byte* ConformProbe::target(const Inputs& inputs, Sums sums, size_t video) const {
  return reinterpret_cast<std::byte*>(&sums[video * words(inputs.reference.format)]);
}

void ConformProbe::reference(const Inputs& inputs, Sums sums) const {
  for (size_t video = 0; video < inputs.distorted.size(); ++video) {
    conversion(inputs.reference.format).reference(inputs.distorted[video], target(inputs, sums, video));
  }
}

void ConformProbe::simd(const Inputs& inputs, Sums sums, Scratch& scratch) const {
  constexpr int kParts = 3;
  for (size_t video = 0; video < inputs.distorted.size(); ++video) {
    for (int part = 0; part < kParts; ++part) {
      conversion(inputs.reference.format)
          .simd(inputs.distorted[video], target(inputs, sums, video), part, kParts, scratch);
    }
  }
}

void ConformProbe::wave(Schedule& schedule) const {
  const Conversion& made = conversion(schedule.format());
  const Stack sources = schedule.distorted(0);
  const BufferId table = schedule.table(made.table());
  const BufferId scratch = schedule.scratch(made.scratch_bytes());
  const auto target_bytes = static_cast<uint32_t>(sizeof(uint64_t) * words(schedule.format()));
  for (const Launch& launch :
       made.wave({sources.buffer, sources.offset, BufferId::kSums, 0, table, scratch,
                  schedule.frames() * schedule.videos(), sources.stride, target_bytes}))
    schedule.launch(*launch.program, launch.grid, launch.arguments);
}

}  // namespace isobit::kernels
