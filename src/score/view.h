// Some videos and their reference in one format, with the kernels that asked for that format.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/engine.h"
#include "media/stills/alpha.h"
#include "plan/placer.h"

namespace isobit::score {

// Each frame is converted once, on the fabric that reads it. All the kernels share the result, and temporal
// ones find it again in the history. It belongs to one thread.
class View {
 public:
  // Takes one video's row of one kernel's sums, frame after frame.
  using Sink = std::function<void(std::span<const uint64_t>)>;

  // The second is as in kernels::Needs.
  View(const Format& form, bool two_backdrops) : form_(form), two_backdrops_(two_backdrops) {}
  View(const View&) = delete;

  const Format& form() const { return form_; }
  bool two_backdrops() const { return two_backdrops_; }
  // Before place(), in the order of the videos. The kernel must outlive the view.
  void add_kernel(const kernels::Kernel& kernel, bool every_frame, int video, Sink sink);
  // The work, for the placer. `pairs` has the formats that each of the run's videos comes in.
  plan::Workload::Part part(std::span<const kernels::Offer> pairs);
  const std::vector<engine::Pass>& passes() const { return passes_; }
  // The placement is of that part's passes. A later call moves the work from the CPU to a device.
  void place(engine::Placement placement, ThreadPool& pool);

  // See Scorer::add().
  void add(const engine::AnyFrame& reference, std::span<const std::optional<engine::AnyFrame>> distorted,
           bool scored);

  bool lost_device() const { return engine_ && engine_->lost_device(); }
  engine::Engine& engine() { return *engine_; }
  const engine::Engine& engine() const { return *engine_; }

 private:
  // One video's use of one kernel.
  struct Use {
    const kernels::Kernel* kernel;
    bool every_frame;
    int video;
    Sink sink;
    size_t pass = 0;
    // The last scored frame's sums, which stand in for those that were skipped.
    std::vector<uint64_t> held{};
  };
  using Backdrop = media::Backdrop;
  struct Pending {
    std::vector<int> videos;
    bool scored;
    Backdrop backdrop;
  };

  void submit(const engine::AnyFrame& reference, std::span<const std::optional<engine::AnyFrame>> distorted,
              bool scored, Backdrop backdrop);
  void collect(std::span<const kernels::Sums> sums);

  Format form_;
  bool two_backdrops_;
  std::vector<int> videos_;
  std::vector<Use> uses_;
  std::vector<engine::Pass> passes_;
  std::vector<std::deque<engine::AnyFrame>> earlier_;  // The reference's, then each video's, nearest first.
  std::deque<Pending> pending_;
  std::optional<engine::Engine> engine_;
};

}  // namespace isobit::score
