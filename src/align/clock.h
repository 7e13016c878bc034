// The times of a track's frames, as one reading of the two videos has them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "align/print.h"

namespace isobit::align {

// In microseconds. A clock that ignores the track's times has its frames evenly spaced.
class Clock {
 public:
  // The most that two clocks in whole milliseconds can differ by.
  static constexpr int64_t kRounding = 2100;

  Clock(const Track& track, bool follows_times) : track_(track), follows_times_(follows_times) {}

  int64_t size() const { return track_.size(); }
  const Print& print(int64_t frame) const { return track_.prints[frame]; }
  int64_t time(int64_t frame) const { return follows_times_ ? track_.times[frame] : frame * kEvenStep; }
  // How long a frame lasts, were there no pauses: the shorter of the gaps beside it.
  int64_t step(int64_t frame) const {
    if (size() < 2) return kEvenStep;
    const auto gap_before = [&](int64_t later) {
      later = std::clamp<int64_t>(later, 1, size() - 1);
      return time(later) - time(later - 1);
    };
    return std::min(gap_before(frame), gap_before(frame + 1));
  }
  // Times that are closer than this are less than a frame apart.
  int64_t under_a_step(int64_t frame) const { return step(frame) - std::min(kRounding, step(frame) / 3); }
  // The frame that is on screen then, or -1 before the first.
  int64_t shown_at(int64_t when) const {
    int64_t low = 0;
    for (int64_t high = size(); low < high;) {
      const int64_t middle = (low + high) / 2;
      if (time(middle) <= when) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low - 1;
  }
  // Any time gives a frame of the track.
  int64_t nearest(int64_t when) const {
    const int64_t frame = std::max<int64_t>(shown_at(when), 0);
    return frame + 1 < size() && time(frame + 1) - when < std::min(when - time(frame), step(frame))
               ? frame + 1
               : frame;
  }

 private:
  static constexpr int64_t kEvenStep = 40'000;

  const Track& track_;
  bool follows_times_;
};

}  // namespace isobit::align
