// Finds which reference frame each frame of an encode shows, as the cheapest path that keeps their order.
#pragma once

#include <cstdint>
#include <vector>

#include "align/clock.h"
#include "align/map.h"

namespace isobit::align {

struct Path {
  // For a frame that shows nothing new: a copy of the one before, or a picture that the reference lacks.
  static constexpr int32_t kNothing = -1;

  std::vector<int32_t> shows;   // For each frame of the encode.
  std::vector<int64_t> breaks;  // The frames at which it leaves the clocks' pace, in order.
};

// For each of the encode's frames, the first reference frame that has it or a later one.
std::vector<int32_t> path_of(const Map& map);

// Keeping the clocks' pace is free, and a break costs kProof. `plain` is the path that the times give, for
// some first frames or none: it is free from the start, and wins unless the evidence is against it.
Path find_path(const Clock& reference, const Clock& distorted, const std::vector<int32_t>& plain);

}  // namespace isobit::align
