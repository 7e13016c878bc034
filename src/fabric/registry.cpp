#include "fabric/registry.h"

#include <array>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/thread_pool.h"
#include "fabric/cuda/cuda.h"
#include "fabric/sycl/sycl.h"
#include "fabric/vulkan/vulkan.h"

namespace isobit::fabric {
namespace {

// A fork copies a driver's state without its threads, so the child would wait for them for ever.
template <int (*count_devices)(), std::shared_ptr<Device> (*open_device)(int)>
class Unforked {
 public:
  static int count() { return use(count_devices); }
  static std::shared_ptr<Device> open(int index) { return use(open_device, index); }

 private:
  static auto use(auto call, auto... arguments) {
    if (forked_) {
      throw DeviceError(
          "this process is a fork of one that used the driver; start it anew, as multiprocessing's spawn "
          "does");
    }
    auto result = call(arguments...);
    std::call_once(used_, in_child_of_fork, [] { forked_ = true; });
    return result;
  }

  static inline std::once_flag used_;
  static inline bool forked_ = false;
};

void probe_backends(bool hardware_only, const std::function<bool(const Probe&)>& visit) {
  std::map<std::string, std::string> ids_by_uuid;
  for (const Backend& backend : backends()) {
    if (hardware_only && backend.may_have_hardware != nullptr && !backend.may_have_hardware()) continue;
    int count = 0;
    std::string problem = "no device";
    try {
      count = backend.device_count();
    } catch (const DeviceError& error) {
      problem = error.what();
    }
    if (count == 0 && !visit({std::string(backend.name), nullptr, problem, false})) return;
    for (int index = 0; index < count; ++index) {
      Probe probe{fmt::format("{}:{}", backend.name, index), nullptr, ""};
      try {
        probe.device = backend.open(index);
      } catch (const DeviceError& error) {
        probe.problem = error.what();
      }
      if (probe.device && !probe.device->info().uuid.empty()) {
        const auto [first, is_new] = ids_by_uuid.emplace(probe.device->info().uuid, probe.id);
        if (!is_new) probe.same_as = first->second;
      }
      if (!visit(probe)) return;
    }
  }
}

}  // namespace

std::span<const Backend> backends() {
  using Cuda = Unforked<cuda::device_count, cuda::open>;
  using Vulkan = Unforked<vulkan::device_count, vulkan::open>;
  using Sycl = Unforked<sycl::device_count, sycl::open>;
  static constexpr std::array kBackends = {
      Backend{"cuda", Cuda::count, Cuda::open, nullptr, cuda::open_around},
      Backend{"vulkan", Vulkan::count, Vulkan::open, vulkan::may_have_hardware, vulkan::open_around},
      Backend{"sycl", Sycl::count, Sycl::open, sycl::may_have_hardware, sycl::open_around}};
  return kBackends;
}

void probe_gpus(const std::function<bool(const Probe&)>& visit) { probe_backends(false, visit); }

void probe_distinct_hardware(const std::function<bool(const Probe&)>& visit) {
  probe_backends(true, [&](const Probe& probe) {
    return (probe.device && (probe.device->info().is_software || !probe.same_as.empty())) || visit(probe);
  });
}

}  // namespace isobit::fabric
