#include "meter/nvml_api.h"

#include "base/error.h"
#include "base/library.h"

namespace isobit::meter::nvml {

// NVML is never shut down, so that only a process's first use is slow.
Api::Api(const std::string& library) {
  const Library loaded(library);
  Result (*initialise)() = nullptr;
  loaded.bind(initialise, "nvmlInit_v2");
  loaded.bind(error_string, "nvmlErrorString");
  loaded.bind(by_uuid, "nvmlDeviceGetHandleByUUID");
  loaded.bind(by_pci_address, "nvmlDeviceGetHandleByPciBusId_v2");
  loaded.bind(minor_number, "nvmlDeviceGetMinorNumber");
  loaded.bind(millijoules, "nvmlDeviceGetTotalEnergyConsumption");
  loaded.bind(temperature, "nvmlDeviceGetTemperature");
  loaded.bind(compute_processes, "nvmlDeviceGetComputeRunningProcesses_v3");
  loaded.bind(graphics_processes, "nvmlDeviceGetGraphicsRunningProcesses_v3");
  loaded.bind(mps_processes, "nvmlDeviceGetMPSComputeRunningProcesses_v3");
  loaded.bind(samples, "nvmlDeviceGetProcessUtilization");
  check(initialise(), "start");
}

void Api::check(Result result, const char* action) const {
  if (result != kSuccess) throw Error("NVML cannot {}: {}", action, error_string(result));
}

std::string uuid_text(const std::string& bytes) {
  std::string text = "GPU";
  for (size_t i = 0; i < bytes.size(); ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<uint8_t>(bytes[i]));
  }
  return text;
}

}  // namespace isobit::meter::nvml
