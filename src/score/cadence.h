// Finds the gaps in an encode's times. docs/reference/alignment.md gives the rule.
#pragma once

#include <cstdint>
#include <vector>

#include "align/event.h"

namespace isobit::score {

// Tells the gaps in an encode's times from a steady lower rate. In both, a frame stays on screen for several
// of the reference's, so a stay is judged against those that are usual for the encode.
class Cadence {
 public:
  // Takes each pair in turn. `shown` is the time of the encode's frame, and `next` that of the frame after
  // it, which is needed only if the frame is not `fresh`.
  void see(bool fresh, double shown, double next);
  // For how many of the reference's frames a frame usually stays.
  int64_t usual_frames() const;
  // `first` is the reference frame of the first pair.
  std::vector<align::Event> gaps(int64_t first) const;

 private:
  std::vector<uint32_t> frames_;  // The length of each stay,
  std::vector<float> seconds_;    // and its time on the encode's clock, or 0 while that is unknown.
  double shown_ = 0;
};

}  // namespace isobit::score
