// The part of NVML that the meter uses, as nvml.h has it.
#pragma once

#include <cstdint>
#include <string>

namespace isobit::meter::nvml {

using Result = int;
inline constexpr Result kSuccess = 0;
inline constexpr Result kNotSupported = 3;
inline constexpr Result kNotFound = 6;
inline constexpr Result kInsufficientSize = 7;

struct OpaqueGpu;
using Gpu = OpaqueGpu*;

// nvmlProcessInfo_v2_t
struct Process {
  uint32_t pid;
  uint64_t memory;
  uint32_t gpu_instance;
  uint32_t compute_instance;
};

// nvmlProcessUtilizationSample_t. The uses are percentages.
struct Sample {
  uint32_t pid;
  uint64_t time;
  uint32_t cores;
  uint32_t memory;
  uint32_t encoder;
  uint32_t decoder;
};

struct Api {
  // Loads and initialises NVML. Throws Error.
  explicit Api(const std::string& library);
  // Throws Error with NVML's words, unless the result is a success.
  void check(Result result, const char* action) const;

  using ListProcesses = Result(Gpu, uint32_t* count, Process*);

  const char* (*error_string)(Result) = nullptr;
  Result (*by_uuid)(const char*, Gpu*) = nullptr;
  Result (*by_pci_address)(const char*, Gpu*) = nullptr;
  Result (*minor_number)(Gpu, uint32_t*) = nullptr;
  Result (*millijoules)(Gpu, uint64_t*) = nullptr;
  Result (*temperature)(Gpu, int sensor, uint32_t* degrees) = nullptr;
  ListProcesses* compute_processes = nullptr;
  ListProcesses* graphics_processes = nullptr;
  ListProcesses* mps_processes = nullptr;
  Result (*samples)(Gpu, Sample*, uint32_t* count, uint64_t after) = nullptr;
};

// "GPU-" and the 16 bytes in groups of hexadecimal digits.
std::string uuid_text(const std::string& bytes);

}  // namespace isobit::meter::nvml
