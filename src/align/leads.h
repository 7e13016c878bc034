// Finds roughly where in the reference each stretch of an encode comes from.
#pragma once

#include <cstdint>
#include <vector>

#include "align/clock.h"

namespace isobit::align {

// From about this frame, the encode shows what the reference has `offset` microseconds later.
struct Lead {
  int64_t frame = 0;
  int64_t offset = 0;
};

// The first is at frame 0, with the offset given. While the encode follows the reference, the time taken is
// in proportion to its length. Each time that it leaves it, the whole reference is scanned a few times.
std::vector<Lead> find_leads(const Clock& reference, const Clock& distorted, int64_t offset);

}  // namespace isobit::align
