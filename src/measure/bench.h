// Measures frames a second with decoding left out.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/placement.h"
#include "metrics/suite.h"

namespace isobit::measure {

enum class FramesOn : uint8_t {
  kHost,    // Ordinary memory, which a GPU reaches through a copy on the host.
  kPinned,  // The scorer's own pool, which Y4M and raw inputs are read into.
  kDevice,
};

struct BenchOptions {
  // The bench scores the first frames of these files, or without them a synthetic clip of `format`.
  std::string reference;
  std::string distorted;
  Format format{1920, 1080};
  engine::FabricName fabric;
  int threads = 0;
  FramesOn frames_on = FramesOn::kHost;
  double seconds = 2;
};

struct BenchResult {
  Format format;
  std::string fabric;
  std::string device;
  int threads = 0;
  // The timing runs from the first frame handed over to the last score, after a warm-up.
  size_t frames = 0;
  double seconds = 0;
  // The first headline series over one pass of the clip, to compare with another tool's.
  std::string series;
  size_t clip_frames = 0;
  double mean = 0;
  std::vector<std::string> choices;  // See Suite::choices().
};

// Throws DeviceError if a step falls back, since the figure would not be the fabric's.
BenchResult bench(const metrics::Suite& requested, const BenchOptions& options);

}  // namespace isobit::measure
