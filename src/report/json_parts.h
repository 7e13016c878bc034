// The parts of a report's JSON that have sources of their own.
#pragma once

#include "report/json_tree.h"
#include "score/report.h"

namespace isobit::report {

Tree describe_events(const std::vector<align::Event>& events,
                     const std::optional<media::Timecode>& timecode = {});
// What merging needs of a report of a range.
Tree describe_range(const score::Report& report, const score::Range& range);
void add_account(Tree& run, const plan::Account& account);

}  // namespace isobit::report
