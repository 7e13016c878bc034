// The bytes that a buffer must cover for programs to read a linear plane at any address.
#pragma once

#include <cstddef>
#include <cstdint>

#include "fabric/interop.h"

namespace isobit::fabric {

// Counts the bytes from the plane's handle to the end of its last row. Refuses a wrong pitch, and a stated
// size that is too small.
size_t reach_of(const ExternalPlane& plane);

struct Window {
  // `available` bytes lie at `address`, to which the plane's offset is added. Refuses a plane that passes
  // them.
  Window(const ExternalPlane& plane, uint64_t address, size_t available);

  uint64_t start;  // A multiple of 16, so programs can tell which loads are aligned.
  size_t offset;   // Of the first row. Nothing before it is read.
  size_t size;
};

}  // namespace isobit::fabric
