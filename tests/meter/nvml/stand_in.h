// What a test tells the stand-in for NVML to say.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

namespace isobit::test {

inline constexpr const char* kStandInUuid = "GPU-30313233-3435-3637-3839-616263646566";  // "0123456789abcdef"
inline constexpr const char* kStandInAddress = "0000:3b:00.0";

struct StandInGpu {
  // The counter is updated at every fifth read: by what is pending, and by the idle amount.
  uint64_t millijoules = 1'000'000;
  uint64_t pending = 0;
  uint64_t idle = 1;
  int reads = 0;

  std::vector<uint32_t> computing = {};
  std::vector<uint32_t> drawing = {};
  std::map<uint32_t, uint32_t> percent = {};  // By process.
  int sample_calls = 0;

  // NVML's error codes.
  int energy_result = 0;
  int list_result = 0;
  int sample_result = 0;
};

struct StandIn {
  std::mutex mutex;
  StandInGpu gpu;
};

}  // namespace isobit::test

extern "C" isobit::test::StandIn* isobit_stand_in();
