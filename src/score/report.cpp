#include "score/report.h"

#include <algorithm>

#include "base/files.h"
#include "base/pending_file.h"

namespace isobit::score {

Result Result::rows_from(int64_t frame) const {
  const auto first = std::ranges::lower_bound(frames, frame) - frames.begin();
  Result rows;
  rows.path = path;
  rows.frames.assign(frames.begin() + first, frames.end());
  if (!seconds.empty()) rows.seconds.assign(seconds.begin() + first, seconds.end());
  for (const auto& [name, values] : scores.series)
    rows.scores.series.push_back({name, {values.begin() + first, values.end()}});
  return rows;
}

void Result::list_warnings() {
  warnings.clear();
  warning_codes.clear();
  for (size_t topic = 0; topic < kTopics; ++topic) {
    warnings.insert(warnings.end(), findings.lines[topic].begin(), findings.lines[topic].end());
    warning_codes.resize(warnings.size(), kTopicNames[topic]);
  }
  warning_codes.resize(warnings.size() + scores.totals.notes.size(), "metric_unsuited");
  warnings.insert(warnings.end(), scores.warnings.begin(), scores.warnings.end());
  warning_codes.resize(warnings.size(), "metric_undefined");
}

void commit_files(const Report& report, OutputGuard guard) {
  // A heat map has no header, but its name is isobit's choice and gives the size of its frames.
  const auto is_heat_map = [](const std::filesystem::path& path) {
    const std::filesystem::path file = destination_of(path);
    const std::string name = file.filename();
    const size_t by = name.rfind('x');
    return name == path.filename() &&
           file_size(file) % (2 * std::stoull(name.substr(name.rfind('_', by) + 1)) *
                              std::stoull(name.substr(by + 1))) ==
               0;
  };
  const auto for_each_file = [&](const auto& visit) {
    for (size_t i = 0; i < report.results.size(); ++i) {
      for (const std::shared_ptr<PendingFile>& file : report.results[i].scores.files)
        visit(*file, report.results.size() > 1 ? std::to_string(i + 1) : "");
    }
  };
  for_each_file([&](PendingFile& file, const std::string& subfolder) {
    guard.claim(file.name(subfolder), {"a heat map", "", is_heat_map});
  });
  for_each_file([](PendingFile& file, const std::string& subfolder) { file.commit(subfolder); });
}

}  // namespace isobit::score
