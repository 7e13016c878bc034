#include "engine/operation_device.h"

#include <algorithm>

#include "base/error.h"
#include "engine/qualify.h"
#include "kernels/examples.h"

namespace isobit::engine {
namespace {

// The trials have odd sizes, several items and workgroups, and ranges with and without a partial run.
bool agrees(fabric::Device& device, const kernels::OperationCase& item, ThreadPool& pool) {
  using kernels::Pattern;
  const std::array<kernels::ExampleShape, 5> shapes = {{{67, 35, 2, 16, Pattern::kNatural},
                                                        {531, 263, 1, 1, Pattern::kNoise},
                                                        {45, 21, 2, 7, Pattern::kExtremes},
                                                        {33, 17, 1, 5, Pattern::kStripes},
                                                        {9, 7, 3, 3, Pattern::kFlat}}};
  OperationChannels channels(device, pool);
  return std::ranges::all_of(shapes, [&](const kernels::ExampleShape& shape) {
    const kernels::Example expected = item.make(shape);
    const kernels::Example tried = item.make(shape);
    run_reference(*expected.call);
    size_t done = 0;
    channels.run(*tried.call, tried.call->wave(), done);
    tried.call->finish();
    return std::ranges::equal(tried.result, expected.result);
  });
}

bool passes(fabric::Device& device, std::string_view step, const wave::Program& program, ThreadPool& pool) {
  for (const kernels::OperationCase& item : kernels::operation_cases()) {
    if (item.step == step && &program_of(item) == &program) return agrees(device, item, pool);
  }
  throw DeviceError("no trial covers {}", program.name);
}

}  // namespace

std::optional<std::string> OperationDevice::refusal(std::string_view step, const wave::Program* program) {
  if (program == nullptr) return fmt::format("{} has no program for these options", id());
  const std::lock_guard lock(mutex_);
  if (failure_) return failure_;
  if (!verdicts_.contains(program)) {
    std::optional<std::string> reason =
        disqualify(*device_, *program, [&] { return passes(*device_, step, *program, pool_); });
    if (reason) reason = fmt::format("{} did not qualify: {}", id(), *reason);
    verdicts_[program] = reason;
  }
  return verdicts_[program];
}

std::unique_ptr<OperationChannels> OperationDevice::take_channels() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return std::make_unique<OperationChannels>(*device_, pool_);
  std::unique_ptr<OperationChannels> channels = std::move(idle_.back());
  idle_.pop_back();
  return channels;
}

OperationDevice::Outcome OperationDevice::run(kernels::Operation& call) {
  const kernels::Dispatch dispatch = call.wave();
  Outcome outcome{.problem = refusal(call.name(), dispatch.program)};
  if (outcome.problem) return outcome;
  try {
    std::unique_ptr<OperationChannels> channels = take_channels();
    channels->run(call, dispatch, outcome.done);
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(channels));
  } catch (const DeviceError& error) {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = fmt::format("{} failed: {}", id(), error.what());
    outcome.problem = failure_;
    idle_.clear();
  }
  return outcome;
}

}  // namespace isobit::engine
