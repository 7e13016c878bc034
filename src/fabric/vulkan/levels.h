// Which commands of a submission run together.
#pragma once

#include <vector>

#include "fabric/vulkan/submission.h"

namespace isobit::fabric::vulkan {

// Whether one writes what the other touches.
bool conflict(const Command& a, const Command& b);

// Takes commands in the order in which they were given, each at its earliest level. It puts some off, and
// sorts them by level.
void arrange(std::vector<Command>& commands);

}  // namespace isobit::fabric::vulkan
