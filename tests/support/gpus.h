// Tells a machine without a GPU, where a test may skip, from a GPU whose set-up is broken, where it must
// fail.
#pragma once

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "fabric/registry.h"

namespace isobit::test {

// This asks the system and not isobit, so that a fault in isobit cannot pass for an absent GPU.
inline bool has_nvidia_gpu() {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return std::filesystem::exists("/dev/nvidiactl") && (visible == nullptr || *visible != 0);
}

// Whether the probe has a device. It throws if a device is there and did not open.
inline bool opened(const fabric::Probe& probe) {
  const bool expected = probe.found || (probe.id != "sycl" && has_nvidia_gpu());
  if (expected && !probe.device) throw DeviceError("{} is present but unusable: {}", probe.id, probe.problem);
  return probe.device != nullptr;
}

}  // namespace isobit::test
