// The WAVE emulator as a device.
#pragma once

#include <memory>

#include "base/thread_pool.h"
#include "fabric/device.h"

namespace isobit::fabric {

struct EmulatorOptions {
  int wave_width = 32;
  // The default limits are those of a large GPU, so that the emulator runs the variants that one does.
  wave::Limits limits = {.threads = 1024, .local_bytes = 96 << 10, .buffer_bytes = UINT32_MAX};
  // Lowers each program for the smallest device, whose limits and wave width replace those above.
  bool floor = false;
};

// Shares workgroups among the pool's threads, if one is given.
std::shared_ptr<Device> open_emulator(const EmulatorOptions& options = {}, ThreadPool* pool = nullptr);

}  // namespace isobit::fabric
