// USM, dma-bufs, GL textures and SYCL events that belong to a caller.
#pragma once

#include <memory>

#include "fabric/sycl/context.h"

namespace isobit::fabric::sycl {

std::unique_ptr<Interop> make_interop(SharedContext context);

}  // namespace isobit::fabric::sycl
