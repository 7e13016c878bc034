// Finds the GPUs of every kind that this build knows.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "fabric/device.h"

namespace isobit::fabric {

struct ExternalContext;

// Counting and opening throw DeviceError with the reason.
struct Backend {
  std::string_view name;  // "cuda".
  int (*device_count)();
  std::shared_ptr<Device> (*open)(int index);
  // If given, a quick test that spares `auto` the loading of drivers on a machine without a GPU.
  bool (*may_have_hardware)() = nullptr;
  std::shared_ptr<Device> (*open_around)(const ExternalContext& context) = nullptr;
};

// The backends are in the order that `auto` tries them.
std::span<const Backend> backends();

// A device, or why there is none under that name.
struct Probe {
  std::string id;
  std::shared_ptr<Device> device;
  std::string problem;
  bool found = true;  // False if the backend has no device at all.
  // The id under which an earlier backend opened the same GPU, if one did.
  std::string same_as = {};
};

// Opens each GPU in turn, until `visit` returns false. A backend with no device gives one probe.
void probe_gpus(const std::function<bool(const Probe&)>& visit);
// Does the same for the GPUs that `auto` may choose: no software, and no GPU twice.
void probe_distinct_hardware(const std::function<bool(const Probe&)>& visit);

}  // namespace isobit::fabric
