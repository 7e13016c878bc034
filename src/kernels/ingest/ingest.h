// Brings pictures that are already on a device, in any layout and at any address and pitch, into a batch's
// buffer. The samples are those that unpack() gives on the host.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "kernels/ingest/layout.h"
#include "kernels/schedule.h"

namespace isobit::kernels {

// A stored plane in a buffer that starts at a multiple of 16 bytes.
struct SourcePlane {
  BufferId buffer{};
  size_t buffer_size = 0;
  size_t offset = 0;
  size_t pitch = 0;
  Tiling tiling = Tiling::kLinear;
};

// Its planes lie within the first 4 GiB of their buffers.
struct Ingestion {
  Format format;
  PixelLayout layout = PixelLayout::kPlanar;
  std::array<SourcePlane, 3> from;
  // Gets the first `planes` planes, as FrameLayout has them.
  BufferId target{};
  size_t target_offset = 0;
  int planes = 1;
  // If given, the word there is ORed with the bits that the samples have above their depth.
  BufferId excess{};
  std::optional<size_t> excess_offset = {};
};

// The launches may run in any order. Like planes share one, since a launch costs more than a small plane
// does.
std::vector<Launch> ingest(std::span<const Ingestion> pictures);

// Every program that ingest() uses at this bit depth, or for one layout.
std::vector<const wave::Program*> ingest_programs(int depth);
std::vector<const wave::Program*> ingest_programs(PixelLayout layout, int depth);

}  // namespace isobit::kernels
