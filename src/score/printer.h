// Takes the fingerprint of a single frame, which is the same wherever the frame lies. Pairs that are scored
// get theirs in the engine's batches instead.
#pragma once

#include <memory>
#include <set>
#include <utility>

#include "align/print.h"
#include "engine/job.h"

namespace isobit::score {

// Of a decoder's frame on the device, only the sums come back to the host.
class Printer {
 public:
  // The device is null if no frame is on one.
  explicit Printer(std::shared_ptr<fabric::Device> device = nullptr) : device_(std::move(device)) {}

  // Throws DeviceError, also if the device does not give the host's fingerprint on a trial.
  align::Print print(const engine::AnyFrame& frame);

 private:
  align::Print print_on_device(const engine::DeviceFrame& frame);
  void qualify(int depth);

  std::shared_ptr<fabric::Device> device_;
  std::set<int> qualified_depths_;
  std::unique_ptr<fabric::Buffer> plane_;
  std::unique_ptr<fabric::Buffer> sums_;
  std::unique_ptr<fabric::Queue> queue_;
};

}  // namespace isobit::score
