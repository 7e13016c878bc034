// The JSON that scripts rely on; docs/reference/reports.md describes it.
#pragma once

#include <string>

#include "base/files.h"
#include "measure/bench.h"
#include "measure/operation_bench.h"
#include "score/report.h"

namespace isobit::report {

// Members may be added under one format number, but never changed.
inline constexpr int kJsonFormat = 1;

// It holds only a small piece of the text at a time.
void write_json(const score::Report& report, const ByteSink& sink);
std::string to_json(const score::Report& report);
std::string to_json(const measure::BenchResult& result, const std::string& frames_on);
std::string to_json(const measure::OperationTimes& times);

// The members that it adds to "run".
std::string to_json(const plan::Account& account);

}  // namespace isobit::report
