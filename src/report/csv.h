// The CSV report: a row for each frame of each encode, with every digit of every series.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/files.h"
#include "score/report.h"

namespace isobit::report {

// It holds only a small piece of the text at a time.
void write_csv(const score::Report& report, const ByteSink& sink);

// These give single lines, with their ends. A row has a value, or nothing, for each of the header's series.
std::string csv_header(std::span<const std::string> series);
std::string csv_row(std::string_view path, int64_t frame, std::optional<double> seconds,
                    std::span<const std::optional<double>> values);

// The text is made printable, and quoted as RFC 4180 says. Text that a spreadsheet would run as a formula
// gets a leading apostrophe.
std::string csv_cell(std::string_view name);

}  // namespace isobit::report
