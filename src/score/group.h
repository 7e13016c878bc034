// The encodes that see the reference alike, and so share a scorer and the work on the reference. Each then
// gets the scores that it would get alone.
#pragma once

#include <vector>

#include "score/encode.h"
#include "score/scorer.h"

namespace isobit::score {

class Group {
 public:
  static bool can_share(const Encode& a, const Encode& b, const FileOptions& options);

  // The encodes are prepared. They, the reference, the options and the pool must outlive the group.
  Group(Stream& reference, std::vector<Encode*> encodes, const metrics::Suite& suite,
        const FileOptions& options, engine::Placement placement, ThreadPool& pool);

  const Scorer& scorer() const { return scorer_; }
  // Whether every kernel was placed on the device.
  bool all_on_device() const { return all_on_device_; }
  // Whether it needs the reference's next frame, which has this number.
  bool wants(int64_t frame) const;
  void add(const NumberedFrame& reference);
  // Instead, for a frame before the first whose pictures are needed.
  void pass(const NumberedFrame& reference);
  // Whether an encode that has ended needs the reference's next frame, to tell what it lacks.
  bool follows_tail() const;
  // Takes each frame whose pictures are needed, after add() if the group wanted it.
  void see_tail(const NumberedFrame& reference);
  void drain() { scorer_.drain(); }
  // For a group that is on the CPU.
  void move_to(engine::Placement placement);
  void reference_ended();
  // Completes each encode's result.
  void finish();

 private:
  void read_into_pools();
  // Whether the encodes' last match makes a pair of the clip.
  bool has_pair() const;
  metrics::Scores scores_of(size_t video);

  std::vector<Encode*> encodes_;
  const FileOptions& options_;
  Fitting fitting_;
  Thumbnailer thumbnailer_;
  bool all_on_device_;
  Scorer scorer_;
  int64_t start_;  // The reference frame of the first pair.
  // The pairs are a clip of their own. The scorer gets those from begin_ on, which are before the range,
  // within it, or after it.
  int64_t begin_ = 0;
  int64_t before_ = 0;
  int64_t within_ = 0;
  int64_t after_ = 0;
  int64_t needed_after_ = 0;
  int64_t pairs_ = 0;
};

}  // namespace isobit::score
