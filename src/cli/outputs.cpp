#include "cli/outputs.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "cli/commands.h"
#include "report/kinds.h"

namespace isobit::cli {
namespace {

// Gives the number of encodes that have failed.
int complain_of(const api::Report& report) {
  const isobit_report_info run = report.info();
  for (const std::string& fallback : api::strings(run.fallbacks)) complain("warning: " + fallback);
  int failed = 0;
  for (uint32_t video = 0; video < run.videos; ++video) {
    const isobit_result result = report.result(video);
    if (result.failed != 0) {
      complain(result.error);
      ++failed;
    }
    for (const std::string& warning : api::strings(result.warnings))
      complain(fmt::format("warning: {}: {}", result.path, warning));
  }
  return failed;
}

}  // namespace

void Outputs::declare(Command command) {
  command.text("--json", json_, "Write every score to this file, or - for standard output");
  command.text("--csv", csv_, "Write a row for each frame to this file, or - for standard output");
  command.text("--html", html_, "Write a page with charts and the worst frames to this file");
}

std::vector<std::pair<const char*, std::string>> Outputs::asked() const {
  std::vector<std::pair<const char*, std::string>> given = {{"json", json_}, {"csv", csv_}, {"html", html_}};
  std::erase_if(given, [](const auto& output) { return output.second.empty(); });
  return given;
}

void Outputs::validate(OutputGuard guard) const {
  for (const auto& [form, path] : asked()) guard.admit(path, report::kind_of(form));
}

void Outputs::deliver(api::Report& report) const {
  const int failed = complain_of(report);
  std::vector<std::function<void()>> steps;
  for (const auto& output : asked())
    steps.emplace_back([&report, output] { report.write(output.first, output.second); });
  if (std::ranges::none_of(asked(), [](const auto& output) { return is_standard_output(output.second); }))
    steps.insert(steps.end() - (html_.empty() ? 0 : 1), [&] { write_file("-", report.text("summary")); });
  steps.emplace_back([&] { report.commit_files(); });
  steps.emplace_back([&] { report.check(); });
  attempt_each(steps);
  if (failed > 0) throw InputError("{} of the {} encodes could not be scored", failed, report.info().videos);
}

}  // namespace isobit::cli
