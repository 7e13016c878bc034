// Finds which reference frame each frame of an encode shows, as the cheapest path that keeps their order.
#pragma once

#include <cstdint>
#include <vector>

#include "align/clock.h"

namespace isobit::align {

struct Path {
  // For a frame that shows nothing new: a copy of the one before, or a picture that the reference lacks.
  static constexpr int32_t kNothing = -1;

  std::vector<int32_t> shows;  // For each frame of the encode.
  int64_t breaks = 0;          // How often it leaves the clocks' pace.
};

// Keeping the clocks' pace is free, and a break costs kProof. `plain` is the path that the times give, for
// some first frames or none: it is free from the start, and wins unless the evidence is against it.
Path find_path(const Clock& reference, const Clock& distorted, const std::vector<int32_t>& plain);

}  // namespace isobit::align
