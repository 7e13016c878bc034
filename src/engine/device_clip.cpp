#include "engine/device_clip.h"

#include <algorithm>

namespace isobit::engine {

DeviceClip::DeviceClip(fabric::Device& device, const kernels::Kernel& kernel, const kernels::Clip& clip,
                       ThreadPool& pool, std::optional<size_t> padding)
    : channel_(device, {{&kernel}},
               shape_for({&kernel}, clip.format(), static_cast<int>(clip.reference.size()),
                         static_cast<int>(clip.distorted.front().size())),
               pool) {
  const auto place = [&](const Frame& frame) {
    return padding ? AnyFrame(copy_to_device(device, frame.picture, *padding)) : AnyFrame(frame);
  };
  for (size_t time = 0; time < clip.reference.size(); ++time) {
    Job& job = jobs_.emplace_back(Job{place(clip.reference[time]), {}, {}});
    std::ranges::transform(clip.distorted[time], std::back_inserter(job.distorted), place);
  }
  // A channel reads only its first job's earlier frames.
  jobs_.front().earlier.assign(kernel.needs().history, jobs_.front().reference);
  for (int back = 0; back < kernel.needs().distorted_history; ++back) {
    std::ranges::copy(jobs_.front().distorted, std::back_inserter(jobs_.front().earlier_distorted));
  }
  channel_.load(jobs_);
}

std::vector<uint64_t> DeviceClip::run() {
  channel_.launch();
  channel_.wait();
  return {channel_.sums(0).begin(), channel_.sums(0).end()};
}

}  // namespace isobit::engine
