// Settles which part of each video is scored: by what the user states, by sizes and tags, and by the pictures
// where those leave a doubt. docs/internals/framing.md gives the rules.
#pragma once

#include <string>

#include "score/conforming.h"
#include "score/overlap.h"
#include "score/sampling.h"

namespace isobit::score {

struct FramingChoice {
  Overlap overlap;
  // If not empty, the overlap serves only to align the videos. No sample matched, as in videos that are out
  // of step, and this is the error if they prove to be in step.
  std::string refusal{};
};

// Pictures that are plainly in place or scaled cost one sample. Without `knows_start`, the samples may be out
// of step. Throws InputError for shapes that cannot be compared.
FramingChoice choose_framing(Stream& reference, Stream& distorted, const ConformOptions& options,
                             Sampler& sampler, bool knows_start);

}  // namespace isobit::score
