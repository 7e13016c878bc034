// NVIDIA GPUs, through the driver API.
#pragma once

#include <memory>

#include "fabric/interop.h"

namespace isobit::fabric::cuda {

// Throws DeviceError if there is no working driver.
int device_count();
// Whether $CUDA_VISIBLE_DEVICES is set and leaves out the NVIDIA GPU with that UUID.
bool hides(std::string_view uuid);
// Throws DeviceError, with the reason, if that device cannot be used.
std::shared_ptr<Device> open(int index);
// Opens a device in the caller's context. A null stream is the default one. Throws InputError if there is no
// such context.
std::shared_ptr<Device> open_around(const ExternalContext& context);

}  // namespace isobit::fabric::cuda
