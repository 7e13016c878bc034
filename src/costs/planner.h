// Chooses a fabric for each step: a pure function of a table and a job.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "costs/table.h"

namespace isobit::costs {

enum class Goal : uint8_t { kTime, kEnergy };
enum class Wish : uint8_t { kEither, kCpu, kDevice };

// All that a job asks of one step.
struct Work {
  std::string step;
  double units = 0;
  double calls = 1;
  double device_calls = 1;
  Wish wish = Wish::kEither;
  double tasks = 0;  // On the CPU, each costs a unit of "dispatch".
};

struct Job {
  Size size = Size::kMedium;
  int threads = 1;
  // Kernels and operations, each of which may go to either side.
  std::vector<Work> steps = {};
  // Conversion runs on each side that has a step, unless the CPU converts for both.
  std::optional<Work> conform = {};
  // Decoding may go to the device only with all the steps.
  std::optional<Work> decode = {};
  // Whether the inputs are long and large enough for a GPU's decoder to pay. If the table has no figures for
  // decoding, it then goes to the device, with every step.
  bool trusts_decoder = false;
  // "transfer", "stage" and "pin" are paid if the device has a step and the frames are on the host.
  std::vector<Work> copies = {};
  // Reading goes on beside the rest, so the run takes at least as long.
  std::optional<Work> read = {};

  std::string device = {};  // If given, the only candidate. Wish::kDevice needs it.
  bool device_is_open = false;
  // How many times longer than the table says the CPU has been seen to take.
  double slowdown = 1;
};

struct Amount {
  double seconds = 0;
  std::optional<double> joules = {};
};

struct Choice {
  std::string step;
  std::string fabric;
  // A cost is absent where it was never measured.
  std::optional<Amount> on_cpu = {};
  std::optional<Amount> on_device = {};
  engine::Variant variant = {};
};

struct Plan {
  // Returns null if the job has no such step.
  const Choice* find(const std::string& step) const;
  bool on_device(const std::string& step) const;

  Goal goal = Goal::kTime;  // The one that it was made by.
  Size size = Size::kMedium;
  std::string device = {};     // Empty if the CPU has every step.
  std::string candidate = {};  // The device that the figures are of: that one, or else the best that lost.
  std::vector<Choice> choices = {};
  // Each is absent if it has an unmeasured step, or if the wishes rule it out.
  std::optional<Amount> total = {};
  std::optional<Amount> without_device = {};
  std::optional<Amount> with_device = {};
  std::vector<std::string> notes = {};
};

// The CPU wins ties, and keeps a step that either side lacks in the table. A software device gets only the
// steps that wish for it.
Plan make_plan(const Table& table, const Job& job, Goal goal);

}  // namespace isobit::costs
