// The frames of one instant, wherever they are.
#pragma once

#include <memory>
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
  return kernel.needs().history + kernel.needs().distorted_history > 0;
}

struct Job {
  AnyFrame reference;
  // As many as any kernel needs, nearest first; see kernels::Inputs.
  std::vector<AnyFrame> earlier;
  std::vector<AnyFrame> distorted;
  std::vector<AnyFrame> earlier_distorted{};
  // If false, only the sums of kernels that see every frame are read, so the others may be skipped.
  bool scored = true;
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
