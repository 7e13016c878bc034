// Finds pictures that stand still: a reference's leader or tail, and an encode that freezes.
#pragma once

#include <cstdint>
#include <vector>

#include "align/check.h"
#include "align/event.h"

namespace isobit::align {

// Tells how much of a run of the reference's frames is only a few still cards, such as bars, a slate and
// black.
class Stillness {
 public:
  // Takes each frame in turn, from the outside in or from the inside out, until the run has moved.
  void see(const Print& print);
  bool has_moved() const { return moved_; }
  // The first frames, up to the end of the last card that has lasted.
  int64_t still_frames() const { return still_frames_; }
  // Whether that is all of them.
  bool is_still() const { return !moved_ && still_frames_ == frames_; }

  // The few frames before the first card, as when an encode also lacks the last ones before its tail.
  int64_t lead() const { return lead_; }

 private:
  Print card_;  // The first frame of the present card.
  int64_t card_frames_ = 0;
  int64_t frames_ = 0;
  int64_t still_frames_ = 0;
  int64_t lead_ = 0;
  int cards_ = 0;
  bool moved_ = false;
};

// The reference frames for which the encode has new frames that repeat its picture, though the reference
// moves on. Short repeats that come all the time are a lower rate, and are left out.
std::vector<Event> find_freezes(const Pairs& pairs);

}  // namespace isobit::align
