// Describes a run over files to the placer.
#pragma once

#include <vector>

#include "plan/placer.h"
#include "score/encode.h"

namespace isobit::score {

// It has the inputs, and no parts yet. `chroma` says whether any kernel reads that.
plan::Workload workload_of(const std::vector<Stream*>& streams, bool chroma, const FileOptions& options);

// --decode, unless --place has a word on it.
Decode decode_wish(const FileOptions& options);

}  // namespace isobit::score
