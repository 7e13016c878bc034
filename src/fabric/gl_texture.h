// A GL texture's own memory, as a dma-buf. Refusals are as in interop.h.
#pragma once

#include <cstdint>

#include "fabric/descriptor.h"
#include "fabric/interop.h"

namespace isobit::fabric {

struct ExportedTexture {
  FileDescriptor owner;
  // The dma-buf. If it is tiled, this counts whole tiles.
  ExternalPlane plane;
  uint64_t modifier = 0;  // Linear, or Intel's Y-tiled or Tile4.
};

// Takes level 0 of a GL_TEXTURE_2D of the current EGL context. That is flushed, so its writes are among the
// dma-buf's implicit fences.
ExportedTexture export_texture(const ExternalPlane& texture);

}  // namespace isobit::fabric
