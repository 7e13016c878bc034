// Where the meter finds counters and processes. Tests give it stand-ins.
#pragma once

#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <string>

namespace isobit::meter {

struct System {
  std::filesystem::path sys = "/sys";
  std::filesystem::path proc = "/proc";
  std::string nvml = "libnvidia-ml.so.1";
  int pid = getpid();
  std::chrono::milliseconds sample_period{200};
  // A counter that stands still for this long is broken.
  std::chrono::milliseconds patience{1500};
};

}  // namespace isobit::meter
