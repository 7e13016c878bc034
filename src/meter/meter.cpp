#include "meter/meter.h"

#include <algorithm>
#include <chrono>
#include <functional>
#include <future>
#include <utility>

#include "base/error.h"
#include "meter/sensor.h"

namespace isobit::meter {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kLeastSharePermille = 990;

bool is_cpu(const fabric::DeviceInfo* device) { return device == nullptr || device->is_software; }

bool is_same_gpu(const fabric::DeviceInfo& a, const fabric::DeviceInfo& b) {
  return a.id == b.id || (!a.uuid.empty() && a.uuid == b.uuid) ||
         (!a.pci_address.empty() && a.pci_address == b.pci_address);
}

std::unique_ptr<Sensor> open_source(const fabric::DeviceInfo* device, const System& system) {
  if (is_cpu(device)) return open_rapl(system);
  std::unique_ptr<Sensor> sensor = open_nvml(*device, system);
  return sensor ? std::move(sensor) : open_hwmon(*device, system);
}

// A counter just after it has moved. Between updates it lags by an unknown amount.
struct Update {
  uint64_t microjoules = 0;
  uint64_t step = 0;
  Clock::time_point time;
};

Update next_update(Sensor& sensor, std::chrono::milliseconds patience) {
  const uint64_t before = sensor.microjoules();
  const Clock::time_point deadline = Clock::now() + patience;
  for (bool is_late = false; !is_late;) {
    is_late = Clock::now() > deadline;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (const uint64_t now = sensor.microjoules(); now != before) return {now, now - before, Clock::now()};
  }
  throw Error("its counter did not move in {} ms", patience.count());
}

// Gives the reading its share, or else the reason.
bool is_ours(const Use& use, Reading& reading) {
  if (!use.doubt.empty()) {
    reading.reason =
        fmt::format("it was shared with another process, and our part is unknown: {}", use.doubt);
    return false;
  }
  const auto all = static_cast<__uint128_t>(use.ours) + use.others;
  const int share = all == 0 ? 1000 : static_cast<int>(static_cast<__uint128_t>(use.ours) * 1000 / all);
  reading.share_permille = share;
  if (share >= kLeastSharePermille) return true;
  reading.reason =
      fmt::format("it was shared with another process: we held {}.{}% of its use, and {}% is needed",
                  share / 10, share % 10, kLeastSharePermille / 10);
  return false;
}

}  // namespace

// After any failure a part has no sensor, and its reading has the reason.
struct Meter::Part {
  Part(const fabric::DeviceInfo* device, const System& system)
      : reading{device != nullptr ? device->id : "cpu"} {
    try {
      sensor = open_source(device, system);
      reading.counter_class = sensor->counter_class();
      reading.scope = sensor->scope();
      sensor->sample_users();
      first = next_update(*sensor, system.patience);
    } catch (const Error& error) {
      fail(error);
    }
  }

  void sample() try {
    if (!sensor) return;
    sensor->microjoules();
    sensor->sample_users();
  } catch (const Error& error) {
    fail(error);
  }

  void finish(const System& system) try {
    if (!sensor) return;
    const Update last = next_update(*sensor, system.patience);
    sensor->sample_users();
    reading.microseconds =
        std::chrono::duration_cast<std::chrono::microseconds>(last.time - first.time).count();
    reading.shared = !is_ours(sensor->use(), reading);
    if (reading.shared) return;
    reading.microjoules = last.microjoules - first.microjoules;
    reading.uncertainty_microjoules = first.step + last.step;
  } catch (const Error& error) {
    fail(error);
  }

  void fail(const Error& error) {
    reading.reason = error.what();
    sensor = nullptr;
  }

  Reading reading;
  std::unique_ptr<Sensor> sensor;
  Update first;
};

Meter::Meter(std::span<const fabric::DeviceInfo> devices, System system) : system_(std::move(system)) {
  for (const fabric::DeviceInfo& device : devices) add(device);
  // The CPU comes last, since its counter moves at once and need not count the wait for the others.
  parts_.insert(parts_.begin(), std::make_unique<Part>(nullptr, system_));
  sampler_ = std::thread([this] { sample_until_stopped(); });
}

Meter::~Meter() { stop_sampling(); }

void Meter::add(const fabric::DeviceInfo& device) {
  const std::lock_guard adding(adding_);
  const auto is_it = [&](const fabric::DeviceInfo& other) { return is_same_gpu(device, other); };
  if (device.is_software || std::ranges::any_of(devices_, is_it)) return;
  devices_.push_back(device);
  auto part = std::make_unique<Part>(&device, system_);
  const std::lock_guard lock(mutex_);
  parts_.push_back(std::move(part));
}

void Meter::sample_until_stopped() {
  std::unique_lock lock(mutex_);
  for (Clock::time_point next = Clock::now();;) {
    next = std::max(next + system_.sample_period, Clock::now() + std::chrono::milliseconds(1));
    if (wake_.wait_until(lock, next, [&] { return stopped_; })) return;
    for (const auto& part : parts_) part->sample();
  }
}

void Meter::stop_sampling() {
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
  }
  wake_.notify_all();
  if (sampler_.joinable()) sampler_.join();
}

Measurement Meter::stop() && {
  stop_sampling();
  // The parts end side by side, so that no counter runs on while another is awaited.
  std::vector<std::future<void>> endings;
  endings.reserve(parts_.size());
  for (const auto& part : parts_)
    endings.push_back(std::async(std::launch::async, &Part::finish, part.get(), std::cref(system_)));
  for (std::future<void>& ending : endings) ending.get();

  Measurement result;
  for (const auto& part : parts_) {
    result.readings.push_back(part->reading);
    if (const std::optional<uint64_t> energy = part->reading.microjoules) {
      result.total_microjoules = result.total_microjoules.value_or(0) + *energy;
    } else {
      result.is_lower_bound = true;
    }
  }
  return result;
}

bool has_counter(const fabric::DeviceInfo* device, const System& system) try {
  return open_source(device, system) != nullptr;
} catch (const Error&) {
  return false;
}

std::optional<int> temperature(const fabric::DeviceInfo* device, const System& system) {
  if (is_cpu(device)) return cpu_temperature(system);
  const std::optional<int> found = nvml_temperature(*device, system);
  return found ? found : hwmon_temperature(*device, system);
}

}  // namespace isobit::meter
