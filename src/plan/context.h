// The threads and the open devices, which outlive runs so that only a process's first run pays for them.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/placement.h"
#include "fabric/registry.h"

namespace isobit::plan {

// Thread-safe.
class Context {
 public:
  struct Opened {
    std::shared_ptr<fabric::Device> device;
    double seconds = 0;  // What opening it took.
  };

  // The process's own, which every front end uses. The child of a fork has no threads, so it gets a new one.
  static Context& shared();

  // A count of 0 means one for each core.
  ThreadPool& threads(int count = 0);

  // Throws DeviceError if it is missing.
  Opened open(const engine::FabricName& name, ThreadPool& pool);
  // The first usable GPU, or none. `problems` gains a line for each that was found unusable.
  Opened discover(std::vector<std::string>& problems);
  // The first open device that is hardware, or none.
  Opened open_gpu();
  // Lets go of a device that has failed, so that a later run opens it afresh.
  void close(const std::string& id);

  // How devices are found. Tests give stand-ins.
  std::function<std::shared_ptr<fabric::Device>(const engine::FabricName&, ThreadPool&)> opener =
      engine::open_named;
  std::function<void(const std::function<bool(const fabric::Probe&)>&)> prober =
      fabric::probe_distinct_hardware;

 private:
  std::mutex threads_mutex_;
  std::map<int, ThreadPool> threads_;
  std::recursive_mutex devices_mutex_;  // It is held while a driver opens a device.
  std::map<std::string, Opened> devices_;
};

}  // namespace isobit::plan
