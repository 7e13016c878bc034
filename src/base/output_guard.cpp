#include "base/output_guard.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <regex>

#include "base/error.h"
#include "base/files.h"

namespace isobit {
namespace {

namespace fs = std::filesystem;

bool is_among(const fs::path& path, const std::vector<fs::path>& files) {
  std::error_code ignored;
  return fs::exists(path, ignored) && std::ranges::any_of(files, [&](const fs::path& file) {
           return fs::equivalent(file, path, ignored);
         });
}

bool is_of_kind(const fs::path& path, const OutputKind& kind) {
  std::string head(4096, '\0');
  head.resize(std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
  const std::regex start(kind.start.begin(), kind.start.end());
  return !head.empty() && std::regex_search(head, start, std::regex_constants::match_continuous) &&
         (!kind.further_test || kind.further_test(path));
}

}  // namespace

// The paths are made absolute, since a program may change its folder before it writes a report.
OutputGuard::OutputGuard(const std::vector<std::string>& inputs, bool force) : force_(force) {
  std::error_code ignored;
  for (const std::string& input : inputs)
    inputs_.push_back(fs::absolute(input == "-" ? "/dev/stdin" : input, ignored));
}

void OutputGuard::spare_inputs(const fs::path& path) const {
  if (!force_ && path != "-" && is_among(path, inputs_))
    throw UsageError("{}: the output would replace an input", path.string());
}

void OutputGuard::claim(const fs::path& path, const OutputKind& kind) {
  if (force_) return;
  spare_inputs(path);
  const bool standard = is_standard_output(path);
  const fs::path place = standard ? "-" : destination_of(path);
  if (std::ranges::count(outputs_, place) > 0 || (!standard && is_among(place, outputs_)))
    throw UsageError("{}: two outputs would go there", path.string());
  outputs_.push_back(place);
  if (standard) return;
  require_outside_packages(path);
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored) && fs::file_size(path, ignored) > 0 && !is_of_kind(path, kind)) {
    throw UsageError("{}: the output would replace a file that is not {}; give another name, or --force",
                     path.string(), kind.name);
  }
}

void OutputGuard::admit(const fs::path& path, const OutputKind& kind) {
  claim(path, kind);
  require_writable(path);
}

void require_outside_packages(const fs::path& path) {
  std::error_code ignored;
  for (fs::path folder = destination_of(path); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (std::ranges::all_of(std::array{"receipt.json", "index.json", "objects"},
                            [&](const char* name) { return fs::exists(folder / name, ignored); })) {
      throw UsageError("{}: it is inside the package {}, which would no longer verify", path.string(),
                       folder.string());
    }
  }
}

}  // namespace isobit
