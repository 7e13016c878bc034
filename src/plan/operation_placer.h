// Decides where each call of one operation runs.
#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/operation_device.h"
#include "plan/session.h"

namespace isobit::plan {

// Thread-safe. The session and the pool must outlive it.
class OperationPlacer {
 public:
  struct Site {
    engine::Place place = engine::Place::kCpu;  // Of what no device does.
    std::shared_ptr<engine::OperationDevice> device = nullptr;
    double units = 0;
    std::vector<std::string> problems = {};  // With the GPUs that `auto` has just tried.
  };

  // `named` is the device that the user wishes for, if any.
  OperationPlacer(std::string step, Session& session, std::shared_ptr<engine::OperationDevice> named,
                  ThreadPool& pool);

  void expect(double units);
  Site site_for(const kernels::Operation& call);
  // The threads' time for a call that the CPU ran.
  void add_cpu_time(const Site& site, double seconds);

 private:
  costs::Plan make_plan(double units, double calls);
  void look_ahead(double units, const wave::Program* program);
  Site prepare(const std::string& id, const wave::Program* program) const;
  void time_if_unknown(const std::shared_ptr<fabric::Device>& device) const;

  const std::string step_;
  Session& session_;
  ThreadPool& pool_;
  const engine::FabricName wish_;
  std::mutex mutex_;
  std::shared_ptr<engine::OperationDevice> device_;
  bool looking_ = true;
  double expected_ = 0;  // These three are in units.
  double done_ = 0;
  double next_look_ = 0;
  double cpu_units_ = 0;
  double cpu_seconds_ = 0;
  std::future<Site> preparing_;  // Last, so that it is waited for first.
};

}  // namespace isobit::plan
