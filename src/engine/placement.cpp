#include "engine/placement.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "engine/qualify.h"
#include "fabric/emulator.h"
#include "fabric/registry.h"

namespace isobit::engine {

FabricName FabricName::parse(const std::string& text, const std::string& option) {
  const size_t colon = text.find(':');
  FabricName name{text.substr(0, colon)};
  const bool numbered = name.kind == "cuda" || name.kind == "vulkan" || name.kind == "sycl";
  bool valid = numbered || text == "auto" || text == "reference" || text == "cpu" || text == "emulator";
  if (numbered && colon != std::string::npos) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, name.index);
    valid = error == std::errc() && stop == end && name.index >= 0;
  }
  if (!valid) {
    throw UsageError("{}{}: expected auto, reference, cpu, emulator, cuda[:N], vulkan[:N] or sycl[:N]",
                     option, text);
  }
  return name;
}

std::string FabricName::id() const {
  return is_device() && kind != "emulator" ? fmt::format("{}:{}", kind, index) : kind;
}

std::shared_ptr<fabric::Device> open_named(const FabricName& name, ThreadPool& pool) try {
  if (name.kind == "emulator") return fabric::open_emulator({}, &pool);
  const auto backend = std::ranges::find(fabric::backends(), name.kind, &fabric::Backend::name);
  if (backend == fabric::backends().end()) throw DeviceError("this version has no such fabric");
  if (const int count = backend->device_count(); name.index >= count)
    throw DeviceError("devices found: {}", count);
  return backend->open(name.index);
} catch (const DeviceError& error) {
  throw DeviceError("{}:{} is not available: {}", name.kind, name.index, error.what());
}

Placement on_cpu(const KernelList& kernels) {
  return {nullptr, std::vector(kernels.size(), Place::kCpu), {}, Tunings(kernels.size())};
}

void try_on_device(Placement& placement, size_t index, const std::shared_ptr<fabric::Device>& device,
                   const Variant& variant, const kernels::Kernel& kernel, const Format& format,
                   ThreadPool& pool) {
  const std::shared_ptr<fabric::Device> tuning = tuned(device, variant);
  if (const std::optional<std::string> reason = disqualify(*tuning, kernel, format, pool)) {
    if (tuning != device) return try_on_device(placement, index, device, {}, kernel, format, pool);
    placement.fallbacks.push_back(fmt::format("{} runs on the CPU, since {} did not qualify: {}",
                                              kernel.name(), device->info().id, *reason));
    return;
  }
  placement.device = device;
  placement.places[index] = Place::kDevice;
  placement.tunings[index] = tuning == device ? nullptr : tuning;
}

Placement place_on(const std::shared_ptr<fabric::Device>& device, const KernelList& kernels,
                   const Format& format, ThreadPool& pool) {
  Placement placement = on_cpu(kernels);
  for (size_t i = 0; i < kernels.size(); ++i)
    try_on_device(placement, i, device, {}, *kernels[i], format, pool);
  return placement;
}

}  // namespace isobit::engine
