// A device as operations use it: qualified for each program, shared by threads, and given up once it fails.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/operation_channel.h"

namespace isobit::engine {

// Thread-safe. The pool must outlive it.
class OperationDevice {
 public:
  struct Outcome {
    size_t done = 0;                     // The call's first items. The others are untouched.
    std::optional<std::string> problem;  // Why there are others.
  };

  OperationDevice(std::shared_ptr<fabric::Device> device, ThreadPool& pool)
      : device_(std::move(device)), pool_(pool) {}

  const std::string& id() const { return device_->info().id; }
  // Returns why the device may not run this program of the step, if it may not. The first call qualifies the
  // program.
  std::optional<std::string> refusal(std::string_view step, const wave::Program* program);
  // The caller must still finish() the call.
  Outcome run(kernels::Operation& call);

 private:
  std::unique_ptr<OperationChannels> take_channels();

  std::shared_ptr<fabric::Device> device_;
  ThreadPool& pool_;
  std::mutex mutex_;
  std::map<const wave::Program*, std::optional<std::string>> verdicts_;
  std::optional<std::string> failure_;
  std::vector<std::unique_ptr<OperationChannels>> idle_;
};

}  // namespace isobit::engine
