// What the summary and the HTML page say of each encode, judged by the report's first headline series.
#pragma once

#include <string>
#include <vector>

#include "report/table.h"
#include "score/report.h"

namespace isobit::report {

// Null if the result has no such series.
const metrics::Series* find_series(const score::Result& result, const std::string& name);

// Such as "1:02:03.040" or "02:03.040".
std::string clock_time(double seconds);
// Such as "frame 12 at 00:00.480", of the result's index-th frame.
std::string describe_frame(const score::Result& result, size_t index);
// Its size and format, unless it is a set of stills.
std::string describe_reference(const score::Report& report);

// The indices of up to `count` worst frames, worst first, each a little apart from the others.
std::vector<size_t> worst_frames(const metrics::Series& series, size_t count);

// Whether another encode has no higher bit rate and no worse a mean, and beats this one in either.
bool is_dominated(const score::Report& report, const score::Result& result);

// A row of titles, then a row for each encode.
std::vector<Row> overview(const score::Report& report);

}  // namespace isobit::report
