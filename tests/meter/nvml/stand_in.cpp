// A stand-in for libnvidia-ml.so.1, with one GPU. Its declarations are apart from the meter's.
#include "stand_in.h"

#include <string_view>

namespace {

isobit::test::StandIn state;
isobit::test::StandInGpu& gpu = state.gpu;

constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;
constexpr int kInsufficientSize = 7;

struct ProcessInfo {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance, compute_instance;
};

struct UtilizationSample {
  unsigned pid;
  unsigned long long time;
  unsigned cores, memory, encoder, decoder;
};

int find(std::string_view asked, std::string_view own, void** handle) {
  *handle = &state;
  return asked == own ? 0 : kNotFound;
}

int list(const std::vector<uint32_t>& pids, unsigned* count, ProcessInfo* infos) {
  const std::lock_guard lock(state.mutex);
  if (gpu.list_result != 0) return gpu.list_result;
  const bool fits = pids.size() <= *count;
  *count = pids.size();
  if (!fits) return kInsufficientSize;
  for (const uint32_t pid : pids) *infos++ = {pid, 1 << 20, ~0U, ~0U};
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

isobit::test::StandIn* isobit_stand_in() { return &state; }

int nvmlInit_v2() { return 0; }
const char* nvmlErrorString(int result) { return result == kNotSupported ? "Not Supported" : "Other Error"; }
int nvmlDeviceGetHandleByUUID(const char* uuid, void** handle) {
  return find(uuid, isobit::test::kStandInUuid, handle);
}
int nvmlDeviceGetHandleByPciBusId_v2(const char* address, void** handle) {
  return find(address, isobit::test::kStandInAddress, handle);
}
int nvmlDeviceGetMinorNumber(void* /*handle*/, unsigned* minor) {
  *minor = 3;
  return 0;
}
int nvmlDeviceGetTemperature(void* /*handle*/, int sensor, unsigned* degrees) {
  *degrees = 61;
  return sensor == 0 ? 0 : kNotSupported;
}

int nvmlDeviceGetTotalEnergyConsumption(void* /*handle*/, unsigned long long* energy) {
  const std::lock_guard lock(state.mutex);
  if (++gpu.reads % 5 == 0) {
    gpu.millijoules += gpu.pending + gpu.idle;
    gpu.pending = 0;
  }
  *energy = gpu.millijoules;
  return gpu.energy_result;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* /*handle*/, unsigned* count, ProcessInfo* infos) {
  return list(gpu.computing, count, infos);
}
int nvmlDeviceGetGraphicsRunningProcesses_v3(void* /*handle*/, unsigned* count, ProcessInfo* infos) {
  return list(gpu.drawing, count, infos);
}
int nvmlDeviceGetMPSComputeRunningProcesses_v3(void* /*handle*/, unsigned* /*count*/,
                                               ProcessInfo* /*infos*/) {
  return kNotSupported;
}

int nvmlDeviceGetProcessUtilization(void* /*handle*/, UtilizationSample* samples, unsigned* count,
                                    unsigned long long /*after*/) {
  const std::lock_guard lock(state.mutex);
  const unsigned time = ++gpu.sample_calls;
  if (gpu.sample_result != 0) return gpu.sample_result;
  if (gpu.percent.empty()) return kNotFound;
  *count = gpu.percent.size();
  for (const auto& [pid, percent] : gpu.percent) *samples++ = {pid, time, percent, 0, 0, 0};
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
