// The frames of one instant, wherever they are.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "base/frame.h"
#include "engine/device_frame.h"
#include "engine/foreign_frame.h"
#include "kernels/kernel.h"

namespace isobit::engine {

using AnyFrame = std::variant<Frame, DeviceFrame, std::shared_ptr<ForeignFrame>>;

// Whether a kernel must run on the frames that subsampling drops.
inline bool sees_every_frame(const kernels::Kernel& kernel) {
  const kernels::Needs needs = kernel.needs();
  return needs.neighbours && needs.history + needs.distorted_history > 0;
}

struct Job {
  AnyFrame reference;
  // As many as any kernel needs, nearest first; see kernels::Inputs.
  std::vector<AnyFrame> earlier;
  std::vector<AnyFrame> distorted;
  std::vector<AnyFrame> earlier_distorted{};
  // If false, only the sums of kernels that see every frame are read, so the others may be skipped.
  bool scored = true;
  // The number of each distorted frame's video. Only a Pass that serves one video needs them.
  std::vector<int> videos{};
};

// A kernel as an engine runs it.
struct Pass {
  // Its video's place among the job's, if it has a video. That is past the end once the video has ended.
  std::optional<int> place_in(const Job& job) const {
    if (!video) return std::nullopt;
    return std::ranges::find(job.videos, *video) - job.videos.begin();
  }
  bool serves(const Job& job) const { return place_in(job) < std::ssize(job.distorted); }
  size_t words(const Format& format, size_t videos) const {
    return kernel->total_words(format, video ? 1 : videos);
  }

  const kernels::Kernel* kernel;
  bool every_frame = true;  // Whether it also runs on the jobs that are not scored.
  std::optional<int> video =
      {};  // If given, it serves that video alone, whose options differ from the others'.
};

// Visits every frame of a Job, which may be const.
template <class AnyJob, class Visit>
void for_each_frame(AnyJob& job, Visit visit) {
  visit(job.reference);
  for (auto* frames : {&job.earlier, &job.distorted, &job.earlier_distorted}) {
    for (auto& frame : *frames) visit(frame);
  }
}

// Null for a frame that has the format being scored.
inline std::shared_ptr<const kernels::Conversion> conversion_of(const AnyFrame& frame) {
  if (const auto* foreign = std::get_if<std::shared_ptr<ForeignFrame>>(&frame))
    return (*foreign)->conversion();
  const auto* resident = std::get_if<DeviceFrame>(&frame);
  return resident != nullptr ? resident->conversion : nullptr;
}

}  // namespace isobit::engine
