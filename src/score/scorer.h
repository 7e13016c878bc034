// Scores frames that the caller supplies, one instant at a time.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/engine.h"
#include "metrics/suite.h"

namespace isobit::score {

engine::KernelList kernels_of(const metrics::Suite& suite);

// Belongs to one thread. Host frames of another format than the scorer's are converted to it, whole. No
// sample of a host frame exceeds its bit depth.
class Scorer {
 public:
  // The placement is of kernels_of(suite). The pool must outlive the scorer.
  Scorer(const metrics::Suite& suite, const Format& format, size_t videos, engine::Placement placement,
         ThreadPool& pool);
  Scorer(const Scorer&) = delete;

  // Its frames reach the device in use without a copy on the host.
  FramePool make_frame_pool(const Format& format) const;
  FramePool make_frame_pool() const { return make_frame_pool(format_); }

  // The reference's next frame, and that of each video. A video that has ended gives nothing from then on;
  // at least one has not. Waits while too much is in flight. A frame that is not `scored` only feeds the
  // temporal metrics, aggregates and files, and its own values mean nothing.
  void add(const engine::AnyFrame& reference, std::span<const std::optional<engine::AnyFrame>> distorted,
           bool scored = true);
  // How many frames of a video were added.
  size_t frames(size_t video) const { return added_[video]; }
  // Collects what has finished, without waiting.
  void poll() { engine_.poll(); }
  // Waits until every added frame has been through the kernels.
  void drain() { engine_.drain(); }
  // Has the frames of a video that have been through the kernels. Not after its finish().
  const metrics::Collector& collector(size_t video) const { return collectors_[video]; }
  // The scores of the added frames [first, end) of a video. Once for each video, after the last add().
  metrics::Scores finish(size_t video, size_t first, size_t end);

  // See Engine.
  void hold_at_most(size_t bytes) { engine_.hold_at_most(bytes); }
  void move_to(engine::Placement placement) { engine_.move_to(std::move(placement)); }
  const engine::Engine& engine() const { return engine_; }

 private:
  struct History {
    // Gives the `length` frames before this one, nearest first, and remembers it.
    std::vector<engine::AnyFrame> advance(const engine::AnyFrame& frame, int length);
    std::deque<engine::AnyFrame> frames;
  };

  void collect(std::span<const kernels::Sums> sums);

  metrics::Suite suite_;
  Format format_;
  ThreadPool& pool_;
  std::vector<metrics::Collector> collectors_;
  std::vector<size_t> added_;
  size_t collected_ = 0;
  std::deque<bool> scored_;  // Of the frames in flight.
  // By video and kernel: the sums of the last scored frame, which stand in for those that were skipped.
  std::vector<std::vector<std::vector<uint64_t>>> held_;
  std::vector<History> earlier_;  // The reference's, then each video's.
  engine::Engine engine_;
};

}  // namespace isobit::score
