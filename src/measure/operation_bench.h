// Times an operation on a fabric.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/placement.h"
#include "kernels/examples.h"

namespace isobit::measure {

// What a device costs apart from the work, in seconds, and when it repays that.
struct DeviceCosts {
  // One call from and to host memory.
  struct Batch {
    int blocks;
    double cpu;
    double device;
  };

  double pipeline = 0;  // Translating and loading the program, with whatever the driver has cached.
  double dispatch = 0;  // One more launch among many.
  double submit_and_wait = 0;
  std::optional<double> celsius;
  std::vector<Batch> batches;
  // The least batch from which the device won at every size that was tried.
  std::optional<int> break_even;
};

// Rates are in the case's unit a second, of the quickest of several calls.
struct OperationTimes {
  const kernels::OperationCase* item = nullptr;
  std::string fabric;
  std::string device;
  int threads = 0;
  kernels::ExampleShape shape;
  double rate = 0;
  std::optional<double> resident_rate;  // With the data on the device already, and left there.
  std::optional<DeviceCosts> costs;     // Of the inverse DCT on a device.
};

// Chooses the shape's count. Throws DeviceError if the step falls back, since the figure would not be the
// fabric's.
OperationTimes time_operation(const kernels::OperationCase& item, kernels::ExampleShape shape,
                              const engine::FabricName& fabric, double seconds, ThreadPool& pool);

}  // namespace isobit::measure
