// A run reads its reference through one filter of fields. Encodes that need several are scored in as many
// runs, and their reports are joined.
#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "score/encode.h"

namespace isobit::score {

// The reference as the encodes need it, or null if that is the stored one, which must outlive it. Where a
// pipe allows no second run, an encode that needs another filter than the rest fails. Otherwise this throws
// for score_in_runs() to catch.
std::unique_ptr<Stream> filter_reference(Stream& stored, std::deque<Encode>& encodes,
                                         const FileOptions& options);

// `score` makes one run, which calls filter_reference() before it scores anything.
Report score_in_runs(const FileOptions& options, const std::function<Report(const FileOptions&)>& score);

}  // namespace isobit::score
