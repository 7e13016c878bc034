// Any vendor's GPU, through Vulkan 1.2.
#pragma once

#include <memory>

#include "fabric/interop.h"

namespace isobit::fabric::vulkan {

// Discrete GPUs come first, and software last. Throws DeviceError if there is no loader or no driver.
int device_count();
// Throws DeviceError, with the reason, if that device cannot be used.
std::shared_ptr<Device> open(int index);
// Uses only the features and extensions that the caller enabled, and only that queue.
std::shared_ptr<Device> open_around(const ExternalContext& context);

// Returns false if the system shows no GPU to this process. Unlike the other functions, it loads no driver.
bool may_have_hardware();

}  // namespace isobit::fabric::vulkan
