// Measures what every step costs on every fabric of this machine.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "metrics/suite.h"
#include "plan/session.h"

namespace isobit::measure {

struct CalibrateOptions {
  // A quick run times only the first GPU, VMAF's kernels and two classes, with no energy and no variant that
  // needs compiling.
  bool quick = false;
  // Each of these three has a default when it is empty.
  std::vector<engine::FabricName> devices;
  std::vector<metrics::Request> requests;
  std::vector<Format> formats;
  std::string clip;  // A compressed video to time decoding on, or "".
  int threads = 0;

  // The seconds that a new process of the program takes with these arguments. Throws Error if it fails.
  std::function<double(const std::vector<std::string>&)> time_process;
  std::function<void(const std::string&)> notice;
};

// From how many frames of a size, read from Y4M files, `auto` scores on a device.
struct BreakEven {
  Format format;
  std::optional<int64_t> frames = {};
  std::string device = {};
};

struct Calibration {
  costs::Table table;
  int threads = 0;
  std::vector<BreakEven> break_evens;  // For the first request.
};

// A step that fails on a device is left out, with a notice. Throws DeviceError if a named device is missing.
Calibration calibrate(const CalibrateOptions& options);

}  // namespace isobit::measure
