// SYCL devices, through a module that is built apart and loaded at run time (modules/sycl).
#pragma once

#include <memory>

#include "base/error.h"
#include "fabric/device.h"

namespace isobit::fabric {
struct ExternalContext;
}

namespace isobit::fabric::sycl {

// The module holds the programs that kernels choose at these limits, which every Intel GPU meets.
inline constexpr wave::Limits kLimits = {.threads = 256, .local_bytes = 64 << 10, .buffer_bytes = UINT32_MAX};

// A program that is not among those which modules/sycl/generate.cpp lists.
class UnlistedProgram : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

// These throw DeviceError with the reason. GPUs come first.
int device_count();
std::shared_ptr<Device> open(int index);
std::shared_ptr<Device> open_around(const ExternalContext& context);

bool may_have_hardware();

}  // namespace isobit::fabric::sycl
