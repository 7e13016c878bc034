// Checks how the caller describes a frame, before anything is read. A refusal names the plane and the field.
#pragma once

#include <optional>
#include <vector>

#include <isobit/frame.h>

#include "base/colour_tags.h"
#include "fabric/interop.h"
#include "kernels/ingest/layout.h"

namespace isobit::library {

// These throw InputError.
kernels::Tiling tiling_of(uint64_t modifier);
kernels::PixelLayout layout_of(uint32_t layout);
ColourTags tags_of(const isobit_format& format);
Format format_of(const isobit_format& format, kernels::PixelLayout layout = kernels::PixelLayout::kPlanar);

struct Descriptor {
  struct Plane {
    kernels::StoredPlane stored;
    kernels::Tiling tiling;
  };

  explicit Descriptor(const isobit_frame_desc& desc);

  // Whether it may have samples above its depth, which are then an error.
  bool is_checked() const {
    return can_exceed_depth(layout, format.depth) && (given.flags & ISOBIT_IMPORT_CLAMP) == 0;
  }
  // For a kind of memory that is not the host's.
  fabric::ExternalPlane external(size_t plane, fabric::MemoryKind kind) const;

  isobit_frame_desc given;
  std::optional<fabric::MemoryKind> memory;  // Nothing for the host's.
  kernels::PixelLayout layout;
  Format format;
  std::vector<Plane> planes;
};

}  // namespace isobit::library
