// Joules from hardware counters, and never from an estimate. docs/internals/energy.md gives the rules.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "fabric/device.h"
#include "meter/system.h"

namespace isobit::meter {

// What one fabric used.
struct Reading {
  std::string fabric;  // "cpu", or a device's id.
  // "rapl", "nvml" or "hwmon", and what that counter covers. Both are empty if there is none.
  std::string counter_class = {};
  std::string scope = {};

  // All that the counter counted, idle power included, if it is ours. Otherwise `reason` says why not.
  std::optional<uint64_t> microjoules = {};
  std::string reason = {};
  // Whether the reason is another process.
  bool shared = false;

  // The energy of the counter's update at each end, which bounds the error of timing. The sensor's own error
  // is not known.
  uint64_t uncertainty_microjoules = 0;
  uint64_t microseconds = 0;  // Between those two updates.
  // Our part of the fabric's use in thousandths, rounded down, where it could be found.
  std::optional<int> share_permille = {};
};

struct Measurement {
  std::vector<Reading> readings;  // The CPU's, then each device's in the order of adding.
  // This sums the readings that have a figure, and is absent if none has.
  std::optional<uint64_t> total_microjoules = {};
  bool is_lower_bound = false;
};

// Meters the CPU and some devices from its construction to stop(). That, add() and stop() each wait for an
// update of the counters, which takes up to 100 ms with NVML. A counter that is missing or fails is a
// reading's reason, and never an exception.
class Meter {
 public:
  explicit Meter(std::span<const fabric::DeviceInfo> devices = {}, System system = {});
  Meter(const Meter&) = delete;
  ~Meter();

  // Meters a device from now on. This process must have it open. A GPU that is already metered, under any
  // name, is ignored; so is a software device, whose energy is the CPU's. Thread-safe.
  void add(const fabric::DeviceInfo& device);
  Measurement stop() &&;

 private:
  struct Part;

  void sample_until_stopped();
  void stop_sampling();

  const System system_;
  std::mutex adding_;
  std::vector<fabric::DeviceInfo> devices_;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopped_ = false;
  std::vector<std::unique_ptr<Part>> parts_;
  std::thread sampler_;
};

// In these two, null is the CPU, as is a software device. Neither waits.

// Whether this process can read an energy counter of that fabric.
bool has_counter(const fabric::DeviceInfo* device, const System& system = {});
// Returns thousandths of a degree Celsius, where they can be read. The CPU's temperature is that of its
// hottest package.
std::optional<int> temperature(const fabric::DeviceInfo* device, const System& system = {});

}  // namespace isobit::meter
