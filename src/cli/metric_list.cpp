#include "cli/metric_list.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "metrics/arithmetic.h"
#include "metrics/registry.h"
#include "report/table.h"

namespace isobit::cli {
namespace {

using metrics::Extractor;
using metrics::Option;

constexpr size_t kLineWidth = 100;

std::string wrapped(const std::string& label, const std::vector<std::string>& words) {
  std::string text;
  std::string line = label;
  for (const std::string& word : words) {
    if (line.size() + 1 + word.size() > kLineWidth) {
      text += line + '\n';
      line = "   ";
    }
    line += ' ' + word;
  }
  return text + line + '\n';
}

// Grouped by the switches that they need, other than those that are on by default.
std::string outputs_of(const Extractor& extractor) {
  const metrics::OptionValues defaults = extractor.defaults();
  std::map<std::vector<std::string_view>, std::vector<std::string>> groups;
  for (const metrics::Output& output : extractor.outputs) {
    std::vector<std::string_view> flags = output.flags;
    std::erase_if(flags, [&](std::string_view flag) { return defaults.flag(flag); });
    groups[flags].push_back(output.name);
  }
  std::string text;
  for (const auto& [flags, names] : groups) {
    text +=
        wrapped(flags.empty() ? "  outputs:" : fmt::format("  with {}:", fmt::join(flags, " and ")), names);
  }
  return text;
}

report::Row row_of(const Option& option) {
  const std::string usual = option.default_text();
  return {fmt::format("  {}", option.name), usual.empty() ? "unset" : usual, option.range_text()};
}

std::string options_of(const Extractor& extractor) {
  if (extractor.options.empty()) return "";
  std::vector<report::Row> rows = {{"  option", "default", "range"}};
  std::string lists;
  for (const Option& option : extractor.options) {
    rows.push_back(row_of(option));
    if (rows.back().back().size() < kLineWidth) continue;
    rows.back().back() = "listed below";
    lists += wrapped(fmt::format("  {} is one of:", option.name),
                     std::vector<std::string>(option.choices.begin(), option.choices.end()));
  }
  return report::format_table(rows, "<<<") + lists;
}

}  // namespace

std::string metric_list() {
  std::map<std::string_view, const Extractor*> by_name;
  for (const Extractor& extractor : metrics::extractors()) by_name[extractor.name] = &extractor;
  std::string text;
  for (const auto& [name, extractor] : by_name) {
    text += name;
    if (!extractor->alias.empty()) text += fmt::format(" (or {})", extractor->alias);
    text +=
        fmt::format(": {}\n{}{}\n", extractor->description, outputs_of(*extractor), options_of(*extractor));
  }
  std::vector<std::string> versions;
  for (const auto& [name, version] : metrics::arithmetic_versions())
    versions.push_back(fmt::format("{}={}", name, version));
  text += wrapped("Arithmetic versions:", versions);
  return text + "\nGive options as --metric NAME=OPTION=VALUE:OPTION=VALUE.\n";
}

}  // namespace isobit::cli
