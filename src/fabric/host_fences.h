// Fences that the host checks, and that therefore suit every device. None needs the caller's handle or
// descriptor after the call, and any thread may wait for one. Refusals are as in interop.h.
#pragma once

#include <memory>

#include "fabric/interop.h"

namespace isobit::fabric {

// The fence is pending until signal(). Its external() has no handle.
std::shared_ptr<Signal> make_host_fence();

// A pipe or an eventfd may stand for a sync_file, and is done once it can be read. A wait throws InputError
// if the producer has failed.
std::shared_ptr<const Fence> import_sync_file(int fd);

// The fence covers the writes that the kernel knows to be queued for the dma-buf.
std::shared_ptr<const Fence> import_implicit_fences(int dma_buf);

// A GLsync of the EGL context that is current on this thread, or of one that shares with it. If it is still
// pending, the result also covers that context's commands so far.
std::shared_ptr<const Fence> import_gl_sync(uint64_t handle);

}  // namespace isobit::fabric
