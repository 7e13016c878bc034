// Guesses how far apart two videos start, for the choices that come before alignment. It compares how their
// fingerprints change, which trimmed edges and woven fields hardly disturb.
#pragma once

#include <cstdint>
#include <vector>

#include "score/stream.h"

namespace isobit::score {

struct Start {
  int64_t offset = 0;  // As --offset has it.
  int64_t moving = 0;  // Both videos have the encode's frames from this one on, and they move.
  // Whether the whole pictures are clearly more alike there than in step. Trimmed ones may not show that.
  bool is_clear = false;
};

// The likeliest late start of the encode and the likeliest early one, where they are likelier than none. The
// better is first. It waits for motion through `patience` frames that are not flat. Neither stream has been
// started. Damage ends the search, and is left for the run to report.
std::vector<Start> guess_starts(Stream& reference, Stream& distorted, int64_t patience);

}  // namespace isobit::score
