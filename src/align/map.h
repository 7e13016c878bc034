// Which of an encode's frames each reference frame is scored against.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace isobit::align {

// From reference frame `first` until the next match, frame n goes with distorted frame n + shift.
struct Match {
  int64_t first = 0;
  int64_t shift = 0;

  friend bool operator==(const Match&, const Match&) = default;
};

// The distorted frame of a reference frame. Before the first match, it is the frame of the same number.
inline int64_t frame_shown(std::span<const Match> matches, int64_t frame) {
  const auto after = std::ranges::upper_bound(matches, frame, {}, &Match::first);
  return after == matches.begin() ? frame : frame + after[-1].shift;
}

// It covers the reference frames [first(), end) without a gap, and the distorted frames never go back.
struct Map {
  bool empty() const { return matches.empty(); }
  int64_t first() const { return empty() ? end : matches.front().first; }
  bool has(int64_t frame) const { return frame >= first() && frame < end; }
  int64_t operator[](int64_t frame) const { return frame_shown(matches, frame); }
  // The reference frame is `end`, unless the map is empty.
  void add(int64_t frame, int64_t shown) {
    if (empty() || matches.back().shift != shown - frame) matches.push_back({frame, shown - frame});
    end = frame + 1;
  }

  // The pairs of the reference frames [from, to), with both videos counted from the first of them.
  Map part(int64_t from, int64_t to) const {
    Map own;
    for (int64_t frame = from; frame < to; ++frame) own.add(frame - from, (*this)[frame] - (*this)[from]);
    return own;
  }

  friend bool operator==(const Map&, const Map&) = default;

  std::vector<Match> matches;
  int64_t end = 0;
};

}  // namespace isobit::align
