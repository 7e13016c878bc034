// One run, from its set-up to its account. Files, frames, packing, benchmarks and libvmaf's calls all use it.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/placer.h"
#include "score/scorer.h"

namespace isobit::score {

struct RunOptions {
  engine::FabricName fabric{};
  plan::Preferences placing{};
  // If given, it stands for those two and the threads, and the account is left in it. It must outlive the
  // run.
  plan::Session* session = nullptr;
  int threads = 0;    // 0 means every core.
  int subsample = 1;  // One pair in so many is scored, from the first.
  // Takes each of Suite::choices(), and what placement has to say.
  std::function<void(const std::string&)> notice{};
};

// How a run went. Unlike its scores, this depends on the machine.
struct RunInfo {
  double seconds = 0;
  // "decode" and each kernel, with the fabrics that ran it.
  std::map<std::string, std::string> steps;
  std::vector<std::string> fallbacks;
  int64_t host_copies = 0;     // Frames that were on a device and passed through the host.
  int64_t skipped_frames = 0;  // Those of all the inputs that seeking passed over.
  plan::Account account;
};

// It takes its threads and devices from the context, and belongs to one thread.
class Run {
 public:
  explicit Run(RunOptions options);
  Run(const Run&) = delete;
  ~Run() { clear(); }

  plan::Session& session() { return *options_.session; }
  ThreadPool& threads() const { return options_.session->threads(); }

  // Before start(). The scorer lasts until clear().
  Scorer& add(const std::vector<metrics::Suite>& suites, Probe probe = {});
  // Places every scorer's kernels. The workload tells of the inputs, and has no parts yet. Throws as Placer
  // does.
  void start(plan::Workload workload = {});
  plan::Placer& placer() { return *placer_; }
  // Moves the work to a GPU once the run has proved long enough, and says whether it has just done so.
  bool move_if_due();

  // What has run where, so far.
  RunInfo describe() const;
  // The same after the last frame of a pass.
  RunInfo finish_pass();
  // The same after the last frame, with the account.
  RunInfo finish();
  // Adds the account and the time. A run that only lends its session to others ends with this alone.
  void conclude(RunInfo& info);
  // Drops the scorers and their frames, so that the run can start over.
  void clear();

 private:
  void place(const std::vector<engine::Placement>& placements);
  void notify(const std::vector<std::string>& lines) const;

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  RunOptions options_;
  std::optional<plan::Session> own_session_;
  std::vector<std::string> choices_;
  std::deque<Scorer> scorers_;
  std::optional<plan::Placer> placer_;
};

}  // namespace isobit::score
