// Places the kernels of a scoring run.
//
// Where the table knows the job, the plan is made before the first frame, and a device is opened only if it
// pays. Otherwise the run starts on the CPU. Once it has proved long enough, another thread opens and
// qualifies a GPU, and the run moves there.
#pragma once

#include <cstdint>
#include <future>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "plan/session.h"

namespace isobit::plan {

struct Workload {
  // What one engine scores.
  struct Part {
    Format format;
    std::vector<engine::Pass> passes;
    int videos = 1;
    int conformed = 0;  // How many of its inputs are converted.
  };

  // Of all the parts.
  engine::KernelList kernels() const;

  std::vector<Part> parts{};
  int64_t frames = 0;  // 0 when unknown.
  int subsample = 1;
  // For each frame: the bytes of Y4M and raw inputs, and the luma samples of the others.
  double read_bytes = 0;
  double decoded_pixels = 0;
  costs::Wish decode = costs::Wish::kCpu;
  // Whether the caller asks should_move(). If not, a run of unknown length is taken to be long.
  bool can_move = false;
  // Whether the device's decoder is wanted even unmeasured, so that the device must be there from the start.
  bool needs_device_at_once = false;
};

// The job that so many frames of a workload are, with no wishes.
costs::Job job_of(const Workload& workload, double frames, int threads);

// Belongs to one thread. The session and the kernels must outlive it.
class Placer {
 public:
  Placer(Session& session, Workload workload);
  Placer(const Placer&) = delete;
  // Waits for a device that is being opened.
  ~Placer();

  // A placement for each part. Throws DeviceError if a named fabric is missing, and UsageError if the wishes
  // name two devices.
  std::vector<engine::Placement> start();
  // Puts in the plan where decoding has started, which the rule of thumb or a missing decoder may have
  // decided.
  void note_decoding(bool on_device);
  // Cheap enough for every frame. After true, the caller drains its engines, since
  // steps may be timed, and calls move().
  bool should_move(const engine::CpuTime& spent);
  // Like start(), for the rest of the run. The placements may still have no device.
  std::vector<engine::Placement> move();
  // After the last frame. If a GPU was being opened to be timed, it waits and times it, so that a later run
  // need not.
  void finish();

  const costs::Plan& plan() const { return plan_; }

 private:
  struct Prepared {
    std::shared_ptr<fabric::Device> device;
    std::vector<engine::Placement>
        placements;  // With each kernel that was wanted and has qualified on the device.
    std::vector<std::string> problems;
  };

  std::optional<engine::FabricName> named_device() const;
  double frames_ahead() const;
  costs::Plan make_plan(double slowdown = 1);
  bool lacks(const costs::Plan& plan, const std::string& step) const;
  bool lacks_timings(const costs::Plan& plan) const;
  bool looks_long() const;
  std::vector<engine::Placement> all_on_cpu() const;
  Prepared prepare(const costs::Plan& plan, const std::stop_token& stop) const;
  void time_what_lacks(const Prepared& prepared);
  std::vector<engine::Placement> settle(Prepared prepared);
  std::vector<engine::Placement> apply(std::vector<engine::Placement> placements);

  Session& session_;
  Workload workload_;
  ThreadPool& pool_;
  std::shared_ptr<fabric::Device> named_;
  bool chooses_ = false;  // Whether any kernel is left to `auto`.
  bool learns_ = false;
  costs::Plan plan_;
  std::vector<std::string> fallbacks_;

  bool watching_ = false;
  int64_t done_ = 0;
  int64_t next_look_ = 0;
  std::optional<engine::CpuTime> warm_;
  double slowdown_ = 1;
  std::stop_source stop_;
  std::future<Prepared> preparing_;
};

}  // namespace isobit::plan
