#include "plan/context.h"

#include <atomic>

#include "plan/timer.h"

namespace isobit::plan {

// It is never destroyed, since the drivers may be gone by then.
Context& Context::shared() {
  static std::atomic<Context*> context = [] {
    in_child_of_fork([] { context = new Context; });
    return new Context;
  }();
  return *context;
}

ThreadPool& Context::threads(int count) {
  if (count == 0) count = available_cores();
  const std::lock_guard lock(threads_mutex_);
  return threads_.try_emplace(count, count).first->second;
}

Context::Opened Context::open(const engine::FabricName& name, ThreadPool& pool) {
  const std::lock_guard lock(devices_mutex_);
  if (const auto known = devices_.find(name.id()); known != devices_.end()) return known->second;
  Opened opened;
  opened.seconds = seconds_of([&] { opened.device = opener(name, pool); });
  // The emulator computes on the threads of the run that opened it, and costs nothing to open.
  return name.kind == "emulator" ? opened : devices_[name.id()] = opened;
}

Context::Opened Context::discover(std::vector<std::string>& problems) {
  const std::lock_guard lock(devices_mutex_);
  Opened opened = open_gpu();
  if (opened.device) return opened;
  opened.seconds = seconds_of([&] {
    prober([&](const fabric::Probe& probe) {
      if (probe.found && !probe.device) problems.push_back(probe.id + " is unusable: " + probe.problem);
      opened.device = probe.device;
      return !opened.device;
    });
  });
  return opened.device ? devices_.emplace(opened.device->info().id, opened).first->second : opened;
}

Context::Opened Context::open_gpu() {
  const std::lock_guard lock(devices_mutex_);
  for (const auto& [id, opened] : devices_) {
    if (!opened.device->info().is_software) return opened;
  }
  return {};
}

void Context::close(const std::string& id) {
  const std::lock_guard lock(devices_mutex_);
  devices_.erase(id);
}

}  // namespace isobit::plan
