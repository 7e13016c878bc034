// Describes a run over files to the placer.
#pragma once

#include <vector>

#include "plan/placer.h"
#include "score/encode.h"

namespace isobit::score {

// The encodes that share a scorer, for each scorer.
using Grouping = std::vector<std::vector<Encode*>>;

plan::Workload workload_of(Stream& reference, const Grouping& grouping, const engine::KernelList& kernels,
                           const FileOptions& options);

// --decode, unless --place has a word on it.
Decode decode_wish(const FileOptions& options);

}  // namespace isobit::score
