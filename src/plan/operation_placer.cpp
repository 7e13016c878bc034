#include "plan/operation_placer.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/error.h"
#include "plan/timer.h"

namespace isobit::plan {

OperationPlacer::OperationPlacer(std::string step, Session& session,
                                 std::shared_ptr<engine::OperationDevice> named, ThreadPool& pool)
    : step_(std::move(step)),
      session_(session),
      pool_(pool),
      wish_(session.wish(step_)),
      device_(std::move(named)) {}

void OperationPlacer::expect(double units) {
  const std::lock_guard lock(mutex_);
  expected_ = done_ + units;
  next_look_ = 0;
}

void OperationPlacer::add_cpu_time(const Site& site, double seconds) {
  const std::lock_guard lock(mutex_);
  cpu_units_ += site.units;
  cpu_seconds_ += seconds;
}

costs::Plan OperationPlacer::make_plan(double units, double calls) {
  costs::Job job{.threads = pool_.size(), .steps = {{step_, units, calls, calls, wish_of(wish_)}}};
  job.device = device_ ? device_->id() : session_.chosen_device();
  job.device_is_open = !job.device.empty();
  return costs::make_plan(*session_.table(), job, session_.preferences().goal);
}

// The run goes on meanwhile, so the CPU is timed on one thread, which then has a core much as the others do.
void OperationPlacer::time_if_unknown(const std::shared_ptr<fabric::Device>& device) const {
  const costs::Job job{.steps = {{step_}}, .device = device->info().id};
  const costs::Choice known = costs::make_plan(*session_.table(), job, costs::Goal::kTime).choices.front();
  if (!session_.learns() || (known.on_cpu && known.on_device)) return;
  ThreadPool alone(1);
  costs::Table measured;
  for (Timer timer : {Timer(nullptr, alone, {}), Timer(device, pool_, {})}) {
    timer.time_operation(step_);
    measured.merge(timer.table());
  }
  session_.learn(measured);
}

OperationPlacer::Site OperationPlacer::prepare(const std::string& id, const wave::Program* program) const {
  Site site;
  const std::shared_ptr<fabric::Device> device = session_.open_automatically(id, site.problems);
  if (!device) return site;
  try {
    const auto opened = std::make_shared<engine::OperationDevice>(device, pool_);
    if (const std::optional<std::string> reason = opened->refusal(step_, program))
      throw DeviceError("{}", *reason);
    time_if_unknown(device);
    site.device = opened;
  } catch (const DeviceError& error) {
    site.problems.emplace_back(error.what());
  }
  return site;
}

// Calls go on running on the CPU while a GPU is opened, unless the user has given a table to follow.
void OperationPlacer::look_ahead(double units, const wave::Program* program) {
  next_look_ = 1.25 * done_;
  const double ahead = std::max(expected_ > done_ ? expected_ - done_ : done_, units);
  const costs::Plan plan = make_plan(ahead, ahead / units);
  session_.record(plan);
  if (wish_.kind != "auto") return;
  const costs::Choice& known = plan.choices.front();
  const double seconds = cpu_units_ > 0 ? cpu_seconds_ / cpu_units_ * ahead / pool_.size() : 0;
  const bool explores = session_.learns() && !(known.on_cpu && known.on_device) &&
                        seconds >= session_.preferences().least_untimed_seconds;
  if (!explores && plan.device.empty()) return;
  looking_ = false;
  preparing_ =
      std::async(std::launch::async, [this, id = plan.candidate, program] { return prepare(id, program); });
  if (!session_.learns()) preparing_.wait();
}

OperationPlacer::Site OperationPlacer::site_for(const kernels::Operation& call) {
  Site site{wish_.kind == "reference" ? engine::Place::kReference : engine::Place::kCpu};
  const std::lock_guard lock(mutex_);
  const bool automatic = wish_.kind == "auto";
  if (!automatic) site.device = device_;
  if (!automatic && !session_.preferences().explain) return site;
  site.units = std::max(units_of(call), 1.0);
  if (looking_ && done_ >= next_look_) {
    // A call that no device could take opens none.
    if (const wave::Program* program = call.wave().program) look_ahead(site.units, program);
  }
  if (preparing_.valid() && preparing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    Site prepared = preparing_.get();
    device_ = std::move(prepared.device);
    site.problems = std::move(prepared.problems);
    const double ahead = std::max(expected_ - done_, site.units);
    session_.record(make_plan(ahead, ahead / site.units));
  }
  done_ += site.units;
  if (automatic && device_ && !make_plan(site.units, 1).device.empty()) site.device = device_;
  return site;
}

}  // namespace isobit::plan
