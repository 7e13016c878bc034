// Reaches a range of frames without decoding what comes before it.
//
// The frames that are skipped still pass through the clocks and the pairing, as frames without pictures, so
// the range starts in the very state that the whole run has there.
#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "score/encode.h"

namespace isobit::score {

// The first reference frame whose pictures the range needs. The streams, which have not been started, skip as
// much as they safely can of what comes before it. The encodes are prepared, or have failed.
int64_t seek_range(Stream& reference, std::deque<Encode>& encodes, const metrics::Suite& suite,
                   const FileOptions& options);

// The exact number. It decodes only from the last key frame, where it can skip to that. Of the options, it
// takes those that say how to read. Throws InputError.
int64_t count_frames(const std::string& path, const FileOptions& options);

}  // namespace isobit::score
