#include "report/csv.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "base/printable.h"
#include "report/overview.h"

namespace isobit::report {

std::string csv_cell(std::string_view name) {
  std::string text = printable(name);
  if (text.size() > 1 && text.find_first_of("=+-@") == 0) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string csv_header(std::span<const std::string> series) {
  std::string text = "path,frame,seconds";
  for (const std::string& name : series) text += ',' + csv_cell(name);
  return text + '\n';
}

std::string csv_row(std::string_view path, int64_t frame, std::optional<double> seconds,
                    std::span<const std::optional<double>> values) {
  std::string text = fmt::format("{},{},", csv_cell(path), frame);
  if (seconds) fmt::format_to(std::back_inserter(text), "{:.6f}", *seconds);
  for (const std::optional<double>& value : values) {
    text += ',';
    if (value) fmt::format_to(std::back_inserter(text), "{}", *value);
  }
  return text + '\n';
}

void write_csv(const score::Report& report, const ByteSink& sink) {
  constexpr size_t kPieceBytes = 1 << 16;
  std::vector<std::string> names;
  for (const score::Result& result : report.results) {
    for (const metrics::Series& series : result.scores.series) {
      if (std::ranges::count(names, series.name) == 0) names.push_back(series.name);
    }
  }
  std::string text = csv_header(names);
  std::vector<const metrics::Series*> columns(names.size());
  std::vector<std::optional<double>> values(names.size());
  for (const score::Result& result : report.results) {
    std::ranges::transform(names, columns.begin(),
                           [&](const std::string& name) { return find_series(result, name); });
    for (size_t i = 0; i < result.frames.size(); ++i) {
      std::ranges::transform(columns, values.begin(), [&](const metrics::Series* column) {
        return column != nullptr ? std::optional(column->values[i]) : std::nullopt;
      });
      text += csv_row(result.stills.empty() ? result.path : result.stills[i].path, result.frames[i],
                      result.seconds.empty() ? std::nullopt : std::optional(result.seconds[i]), values);
      if (text.size() < kPieceBytes) continue;
      sink(text);
      text.clear();
    }
  }
  sink(text);
}

}  // namespace isobit::report
