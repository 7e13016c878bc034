#include "report/summary.h"

#include <algorithm>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/printable.h"
#include "report/overview.h"
#include "report/placement.h"

namespace isobit::report {

std::string summary(const score::Report& report) {
  const std::vector<Row> rows = overview(report);
  std::string text = format_table(rows, '<' + std::string(rows.front().size() - 1, '>'));
  size_t frames = 0;
  for (const score::Result& result : report.results) {
    frames = std::max(frames, result.frames.size());
    if (result.conversions.empty()) continue;
    text += printable(fmt::format("{}: {}", result.path, fmt::join(result.conversions, "; "))) + '\n';
  }
  std::set<std::string> fabrics;
  for (const auto& [step, fabric] : report.run.steps) {
    if (step == "decode") continue;
    std::istringstream parts(fabric);
    for (std::string part; std::getline(parts, part, '+');) fabrics.insert(part);
  }
  return text +
         fmt::format("reference {}, scored on {}: {:.2f} s, {:.1f} frames a second\n",
                     describe_reference(report), fmt::join(fabrics, " and "), report.run.seconds,
                     static_cast<double>(frames) / report.run.seconds) +
         summary(report.run.account);
}

}  // namespace isobit::report
