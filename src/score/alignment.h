// Finds, from thumbnails and in integers, that an encode runs ahead of its reference or behind it.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "score/pairing.h"
#include "score/thumbnail.h"

namespace isobit::score {

// Looks at short runs of pairs, now and then, for a neighbour that matches much better than the frame paired.
class LagWatch {
 public:
  struct Lag {
    int64_t frame;  // The reference frame that starts the run.
    int frames;     // The encode shows what the reference shows this many frames later.
  };

  // The pair from which to watch so as to judge this one as a watch from the start would.
  static int64_t start_of_run(int64_t index);

  // Takes the pairs in turn, from any. A distorted frame that is not `fresh` was in the pair before too.
  void see(int64_t index, int64_t frame, const engine::AnyFrame& reference, const engine::AnyFrame& distorted,
           bool fresh, Thumbnailer& thumbnailer);
  // The first that was found. A run that is cut short counts only if the clip has `ended` there.
  std::optional<Lag> finish(bool ended);

 private:
  void judge_run();

  int64_t run_start_ = 0;
  std::vector<Thumbnail> reference_;
  std::vector<std::optional<Thumbnail>> distorted_;
  std::optional<Lag> lag_;
};

// The start of a video: frames numbered from 0, without their frames.
struct Opening {
  static constexpr size_t kFrames = 240;

  std::vector<NumberedFrame> frames;
  std::vector<Thumbnail> thumbnails;
};

// What --offset should be, up to 60 either way: 0 unless another is clearly better.
int find_offset(const Opening& reference, const Opening& distorted, Pairing pairing);

}  // namespace isobit::score
