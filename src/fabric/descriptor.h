// File descriptors that a caller lends. A refusal is an InputError that names the field `fd`.
#pragma once

#include <cstddef>

#include "base/file_descriptor.h"

namespace isobit::fabric {

FileDescriptor duplicate_fd(int fd);

// Refuses what is not a dma-buf.
size_t dma_buf_size(int fd);

}  // namespace isobit::fabric
