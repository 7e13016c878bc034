// What the parts of one command share to place their steps: the user's wishes, the table of costs, the
// devices that it has taken from the context, and the meter.
#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/placement.h"
#include "plan/account.h"
#include "plan/context.h"

namespace isobit::plan {

costs::Wish wish_of(const engine::FabricName& name);

struct Preferences {
  costs::Goal goal = costs::Goal::kTime;
  std::map<std::string, engine::FabricName> places = {};
  std::string costs = {};  // A table to follow in place of the kept one.
  bool explain = false;
  bool meter = false;

  std::shared_ptr<fabric::Device> device = {};  // The caller's own, which its id then means.
  bool frames_on_device = false;
  Context* context = nullptr;  // Null means Context::shared().
  // With no table, a job that the CPU would finish sooner than this looks for no GPU.
  double least_untimed_seconds = 1;

  Context& home() const { return context != nullptr ? *context : Context::shared(); }
};

// Thread-safe. The pool must outlive it.
class Session {
 public:
  // Starts the meter, if that is asked for.
  Session(engine::FabricName fabric, Preferences preferences, ThreadPool& pool);

  const Preferences& preferences() const { return preferences_; }
  ThreadPool& threads() const { return pool_; }
  // Where the user wants the step: by --place, or else by --fabric.
  engine::FabricName wish(const std::string& step) const;
  // From now on every wish is for the CPU, and later runs open the devices afresh.
  void give_up_devices();

  // Read at the first call. A file that cannot be used gives an empty table and a notice.
  std::shared_ptr<const costs::Table> table();
  // Whether the table is the kept one, to which `auto` adds what it lacks.
  bool learns();
  // Uses the entries, and keeps them for later runs.
  void learn(const costs::Table& measured);

  // Each device is opened once. Throws DeviceError if it is missing.
  std::shared_ptr<fabric::Device> open(const engine::FabricName& name);
  // Opens a device for `auto`. With an empty id that is the first GPU there is. One that is missing, is
  // software or is not what the table says leaves the table, and may be null; `fallbacks` gains the reasons.
  std::shared_ptr<fabric::Device> open_automatically(const std::string& id,
                                                     std::vector<std::string>& fallbacks);
  // Has another thread open the named device, or for a long job the GPU that `auto` would try. It gives no
  // future if there is none to open. What fails is left for the placer to meet.
  std::future<void> open_early(bool is_long);
  bool is_open(const std::string& id) const;
  // The first GPU that `auto` has opened, or "".
  std::string chosen_device() const;

  // Remembers a plan for the account, in place of an earlier one for the same steps. A goal that it could not
  // follow is a notice.
  void record(const costs::Plan& plan);
  // Lines for the user that have arisen since the last call.
  std::vector<std::string> take_notices();
  // Stops the meter.
  Account close();

 private:
  void load_table();
  void notify(const std::string& text);
  std::shared_ptr<fabric::Device> adopt(const Context::Opened& opened);
  void forget(const std::string& id);

  const engine::FabricName fabric_;
  const Preferences preferences_;
  ThreadPool& pool_;
  // Held while a driver opens a device, which the other mutex never is.
  std::recursive_mutex opening_;
  mutable std::recursive_mutex mutex_;
  bool gave_up_ = false;
  std::shared_ptr<const costs::Table> table_;
  bool learns_ = true;
  std::map<std::string, std::shared_ptr<fabric::Device>> devices_;
  std::map<std::string, double> opening_seconds_;
  std::string chosen_;
  std::vector<std::string> notices_;
  size_t notices_taken_ = 0;
  Account account_;
  std::optional<meter::Meter> meter_;  // It needs the devices open.
};

}  // namespace isobit::plan
