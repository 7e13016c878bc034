// An energy counter, with a way to tell who uses what it covers.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "fabric/device.h"
#include "meter/system.h"

namespace isobit::meter {

// How much was done between the first sample and the last, in any one unit.
struct Use {
  uint64_t ours = 0;
  uint64_t others = 0;
  // If this is not empty, other processes were there, and it says why their part is not known.
  std::string doubt = {};
};

// Every call may throw Error, with a reason fit for a Reading.
class Sensor {
 public:
  virtual ~Sensor() = default;

  virtual std::string_view counter_class() const = 0;
  virtual std::string scope() const = 0;
  // The count has an arbitrary start. This must be called more often than the hardware's counter wraps.
  virtual uint64_t microjoules() = 0;

  virtual void sample_users() = 0;
  virtual Use use() const = 0;
};

// These throw Error if there is no counter.
std::unique_ptr<Sensor> open_rapl(const System& system);
std::unique_ptr<Sensor> open_hwmon(const fabric::DeviceInfo& device, const System& system);
// Returns null if NVML is missing or does not know the device.
std::unique_ptr<Sensor> open_nvml(const fabric::DeviceInfo& device, const System& system);

// Temperatures are in thousandths of a degree.
std::optional<int> cpu_temperature(const System& system);
std::optional<int> hwmon_temperature(const fabric::DeviceInfo& device, const System& system);
std::optional<int> nvml_temperature(const fabric::DeviceInfo& device, const System& system);

}  // namespace isobit::meter
