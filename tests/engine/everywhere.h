// Compares a kernel's bodies on a clip that the harness does not have.
#pragma once

#include "engine/device_clip.h"
#include "kernels/targets.h"
#include "support/devices.h"
#include "support/support.h"

namespace isobit::kernels {

inline void expect_same_everywhere(const Kernel& kernel, const Format& format, Pattern pattern,
                                   int frames = 1, int videos = 1) {
  SCOPED_TRACE(format.describe());
  FramePool pool(format);
  const Clip clip = paint_clip(pattern, 5, frames, videos, [&] { return pool.take(); });
  const std::vector<uint64_t> expected = run_reference(kernel, clip);
  // The best target comes first, so it is the one left in force.
  const std::vector<std::string>& targets = simd_targets();
  for (auto target = targets.rbegin(); target != targets.rend(); ++target) {
    force_simd_target(*target);
    Scratch scratch;
    EXPECT_EQ(run_simd(kernel, clip, scratch), expected) << *target;
  }
  ThreadPool threads;
  for (const auto& device : test::all_devices()) {
    EXPECT_EQ(engine::DeviceClip(*device, kernel, clip, threads).run(), expected) << device->info().name;
  }
}

}  // namespace isobit::kernels
