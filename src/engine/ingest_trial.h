// Compares a device's unpacking with the host's.
#pragma once

#include <span>

#include "fabric/device.h"
#include "kernels/ingest/layout.h"

namespace isobit::engine {

struct IngestTrial {
  kernels::PixelLayout layout;
  Format format;
  kernels::Tiling tiling = kernels::Tiling::kLinear;
  // Before each plane, and after each linear row that has been rounded up to 16 bytes.
  size_t padding = 0;
  int frames = 1;
};

// Between them they take every path of every ingest program.
std::span<const IngestTrial> ingest_trials();

// On frames in which every bit is noise.
bool unpacks_as_the_host_does(fabric::Device& device, const IngestTrial& trial);

}  // namespace isobit::engine
