#pragma once

#include "media/containers/input.h"

namespace isobit::media {

// Whether the input is an MP4 or MOV file whose index, as FFmpeg lists it, says all about its video's
// packets. It then has no fragments, one description for each track, and no offsets between decoding and
// display.
bool has_plain_index(Input& input);

}  // namespace isobit::media
