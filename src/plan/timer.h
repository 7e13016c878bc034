// Measures steps at several sizes of call, and fits their costs.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "costs/table.h"
#include "engine/channel.h"
#include "kernels/operation.h"
#include "meter/system.h"

namespace isobit::plan {

// The default is the quick timing that `auto` takes.
struct Effort {
  double seconds = 0.002;      // For each size of call, beyond its first two runs.
  double metered_seconds = 0;  // The same for energy, which needs several updates of a counter. 0 skips it.
  bool tries_batches = false;
  bool tries_programs = false;  // Each costs a compilation and a qualification.
};

using Clock = std::chrono::steady_clock;
inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}
double seconds_of(const std::function<void()>& action);
// Repeats the action for about `budget` seconds, and returns the time of its quickest run.
double least_seconds(double budget, const std::function<void()>& action);

// Times one fabric, which should be otherwise idle. Any call may throw DeviceError.
class Timer {
 public:
  // A null device is the CPU. The pool must outlive it.
  Timer(std::shared_ptr<fabric::Device> device, ThreadPool& pool, const Effort& effort,
        meter::System system = {});

  // Each adds its entries for the format's class. A kernel must have qualified in its usual variant.
  void time_kernel(const kernels::Kernel& kernel, const Format& format);
  void time_conform(const Format& format);
  // "transfer", "stage" and "pin", on a device.
  void time_copies(const Format& format);
  // These are for any class. An operation's cost on a device includes its copies.
  void time_operation(const std::string& step);
  // With the energy that the open device uses in that time, idle.
  void set_opening(double seconds);

  // What has been measured, as a table that has only this fabric.
  costs::Table table() const;

 private:
  struct Call {
    double units;
    std::function<void()> run;
  };
  using CallMaker = std::function<Call(int count)>;

  std::optional<double> joules_of(const Call& call) const;
  costs::Entry measure(const CallMaker& make, std::span<const int> counts) const;
  std::vector<int> counts_for(const engine::KernelList& kernels, const Format& format,
                              const engine::Variant& variant) const;
  const std::vector<Frame>& frames_of(const Format& format);
  std::vector<engine::Job> make_jobs(const kernels::BatchShape& shape);
  Call kernel_call(const kernels::Kernel& kernel, const Format& format, const engine::Variant& variant,
                   int frames);
  Call load_call(std::vector<engine::Job> jobs, const kernels::BatchShape& shape, double units);
  engine::Variant fastest_variant(const kernels::Kernel& kernel, const Format& format);

  std::shared_ptr<fabric::Device> device_;
  ThreadPool& pool_;
  Effort effort_;
  meter::System system_;
  costs::Fabric measured_;
  std::vector<Frame> frames_;  // Of the last format: three of the reference, then three distorted.
};

// What the cost of a call of an operation is counted in: sample differences for a search, and otherwise the
// bytes that a device would read and write.
double units_of(const kernels::Operation& call);

}  // namespace isobit::plan
