#include "api/rows.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "report/overview.h"

namespace isobit::library {

Rows::Rows(std::vector<std::string> paths, RowSink sink) : paths_(std::move(paths)), sink_(std::move(sink)) {}

void Rows::announce(size_t video, const std::vector<metrics::Series>& series) {
  next_frames_.try_emplace(video, 0);
  for (const metrics::Series& one : series) {
    if (!listed_ && std::ranges::count(names_, one.name) == 0) names_.push_back(one.name);
  }
}

void Rows::give(const score::Result& rows) {
  constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  std::vector<const metrics::Series*> columns(names_.size());
  std::ranges::transform(names_, columns.begin(),
                         [&](const std::string& name) { return report::find_series(rows, name); });
  std::vector<double> values(names_.size());
  for (size_t i = 0; i < rows.frames.size(); ++i) {
    std::ranges::transform(columns, values.begin(), [&](const metrics::Series* column) {
      return column != nullptr ? column->values[i] : kNone;
    });
    // A path may have been given twice.
    for (auto& [video, next] : next_frames_) {
      if (paths_[video] != rows.path || rows.frames[i] < next) continue;
      next = rows.frames[i] + 1;
      if (!listed_) listed_.emplace(names_);
      sink_({.size = sizeof(isobit_row),
             .video = static_cast<uint32_t>(video),
             .path = (rows.stills.empty() ? rows.path : rows.stills[i].path).c_str(),
             .frame = rows.frames[i],
             .seconds = rows.seconds.empty() ? kNone : rows.seconds[i],
             .series = listed_->view(),
             .values = values.data()});
    }
  }
}

void Rows::finish(const score::Report& report) {
  for (size_t video = 0; video < paths_.size(); ++video) announce(video, report.results[video].scores.series);
  for (const score::Result& result : report.results) give(result);
}

}  // namespace isobit::library
