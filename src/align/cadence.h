// A change of rate doubles or drops frames in a strict cadence, of which only the phase is unknown. So frames
// that are too alike to be placed one by one can be placed together.
#pragma once

#include <cstdint>
#include <vector>

#include "align/path.h"

namespace isobit::align {

// What the frames of a path show once they are moved to the cadence that fits them best. A frame that is
// clearly against it stays, and so do all if the videos have one rate, or if `plain`, the times' path, is
// about as good.
std::vector<int32_t> follow_cadence(const Clock& reference, const Clock& distorted,
                                    const std::vector<int32_t>& plain, const Path& path);

// Whether a cadence fits better than `plain`, which is the path of every frame of the encode.
bool has_other_cadence(const Clock& reference, const Clock& distorted, const std::vector<int32_t>& plain);

}  // namespace isobit::align
