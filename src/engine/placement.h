// Decides which fabric runs each kernel.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/thread_pool.h"
#include "engine/channel.h"
#include "engine/variant.h"

namespace isobit::engine {

// What --fabric takes: auto, reference, cpu, emulator, or cuda, vulkan or sycl with an optional :N.
struct FabricName {
  // Throws UsageError, whose message starts with `option`.
  static FabricName parse(const std::string& text, const std::string& option = "--fabric ");

  bool is_device() const { return kind != "auto" && kind != "reference" && kind != "cpu"; }
  // As DeviceInfo has it: "cuda:0" for "cuda".
  std::string id() const;

  std::string kind = "auto";
  int index = 0;
};

// The device of a name other than auto, reference and cpu. Throws DeviceError if it is missing.
std::shared_ptr<fabric::Device> open_named(const FabricName& name, ThreadPool& pool);

enum class Place : uint8_t { kReference, kCpu, kDevice };

struct Placement {
  std::shared_ptr<fabric::Device> device;  // Null if no kernel runs on one.
  std::vector<Place> places;               // By kernel.
  std::vector<std::string> fallbacks;      // What a device should have run and does not, and why.
  Tunings tunings = {};                    // By kernel.
  uint32_t batch_pixels = 0;               // See Variant.
  std::optional<Place> conform = {};       // By default, frames are converted wherever they are read.
};

Placement on_cpu(const KernelList& kernels);

// Puts one kernel on the device if it qualifies there, in that variant or else in its usual one.
void try_on_device(Placement& placement, size_t index, const std::shared_ptr<fabric::Device>& device,
                   const Variant& variant, const kernels::Kernel& kernel, const Format& format,
                   ThreadPool& pool);

// Puts each kernel on the device if it qualifies there, and on the CPU otherwise.
Placement place_on(const std::shared_ptr<fabric::Device>& device, const KernelList& kernels,
                   const Format& format, ThreadPool& pool);

}  // namespace isobit::engine
