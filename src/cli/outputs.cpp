#include "cli/outputs.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "cli/commands.h"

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

std::vector<std::string> Outputs::paths() const {
  std::vector<std::string> given = {json_, csv_, html_};
  std::erase(given, "");
  return given;
}

void Outputs::validate(const std::vector<std::string>& inputs) const {
  std::set<std::filesystem::path> places;
  for (const std::string& path : paths()) {
    require_usable_output(path, inputs);
    std::error_code ignored;
    const std::filesystem::path place =
        is_standard_output(path) ? "-" : weakly_canonical(std::filesystem::absolute(path), ignored);
    if (!place.empty() && !places.insert(place).second)
      throw UsageError("{}: two reports would go there", path);
  }
}

void Outputs::deliver(api::Report& report) const {
  const int failed = complain_of(report);
  if (!json_.empty()) report.write("json", json_);
  if (!csv_.empty()) report.write("csv", csv_);
  if (std::ranges::none_of(paths(), is_standard_output)) write_file("-", report.text("summary"));
  // Last, since it reads the inputs again.
  if (!html_.empty()) report.write("html", html_);
  report.commit_files();
  report.check();
  if (failed > 0) throw InputError("{} of the {} encodes could not be scored", failed, report.info().videos);
}

}  // namespace isobit::cli
