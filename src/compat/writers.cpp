#include "compat/writers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "compat/messages.h"
#include "compat/names.h"
#include "report/csv.h"

namespace isobit::compat {
namespace {

constexpr auto kPoolings = std::to_array<std::pair<std::string_view, Pooling>>({
    {"min", Pooling::kMin},
    {"max", Pooling::kMax},
    {"mean", Pooling::kMean},
    {"harmonic_mean", Pooling::kHarmonicMean},
});

// Six decimals, or sixteen if six would hide that there is a fraction.
std::string number(double value) {
  double whole = 0;
  double fraction = std::modf(std::abs(value), &whole);
  for (int digit = 0; digit < 6; ++digit) fraction *= 10;
  return fmt::format("{:.{}f}", value, fraction > 0 && fraction < 1 ? 16 : 6);
}

std::string json_number(double value) { return std::isfinite(value) ? number(value) : "null"; }

struct Column {
  const Series* series;
  std::string name;  // As the format holds it.
};

// The part of a log that is written.
struct Table {
  Table(const Log& log, std::string (*escape)(std::string_view)) {
    for (const Series& series : log.series) {
      if (log.find(series.name()) != &series) continue;
      columns.push_back({&series, escape(series.name())});
      for (const auto& [frame, value] : series.values()) {
        if (log.keeps(frame)) frames.push_back(frame);
      }
    }
    std::ranges::sort(frames);
    frames.erase(std::unique(frames.begin(), frames.end()), frames.end());
  }

  std::vector<std::pair<std::string_view, double>> row(uint32_t frame) const {
    std::vector<std::pair<std::string_view, double>> cells;
    for (const Column& column : columns) {
      if (const std::optional<double> value = column.series->find(frame))
        cells.emplace_back(column.name, *value);
    }
    return cells;
  }

  // Nothing for a series that lacks a frame.
  std::vector<std::pair<std::string_view, double>> pooled(const Series& series) const {
    std::vector<std::pair<std::string_view, double>> cells;
    const auto has = [&](uint32_t frame) { return series.find(frame).has_value(); };
    if (frames.empty() || !std::ranges::all_of(frames, has)) return cells;
    for (const auto& [name, method] : kPoolings) cells.emplace_back(name, series.pool(method, frames));
    return cells;
  }

  std::vector<Column> columns;
  std::vector<uint32_t> frames;
};

template <class Cells>
std::string attributes(const Cells& cells) {
  std::string text;
  for (const auto& [name, value] : cells)
    fmt::format_to(std::back_inserter(text), "{}=\"{}\" ", name, number(value));
  return text;
}

std::string to_xml(const Log& log) {
  const Table table(log, xml_name);
  std::string text = fmt::format(
      "<VMAF version=\"{}\">\n  <params qualityWidth=\"{}\" qualityHeight=\"{}\" />\n"
      "  <fyi fps=\"{:.2f}\" />\n  <frames>\n",
      version_line(), log.width, log.height, log.fps);
  for (const uint32_t frame : table.frames)
    text += fmt::format("    <frame frameNum=\"{}\" {}/>\n", frame, attributes(table.row(frame)));
  text += "  </frames>\n  <pooled_metrics>\n";
  for (const Column& column : table.columns) {
    text += fmt::format("    <metric name=\"{}\" {}/>\n", xml_text(column.series->name()),
                        attributes(table.pooled(*column.series)));
  }
  text +=
      fmt::format("  </pooled_metrics>\n  <aggregate_metrics {}/>\n</VMAF>\n", attributes(log.aggregates));
  return text;
}

// Each member starts a line.
template <class Cells>
std::string members(const Cells& cells, std::string_view indent) {
  std::string text;
  for (const auto& [name, value] : cells)
    text += fmt::format("{}\n{}\"{}\": {}", text.empty() ? "" : ",", indent, name, json_number(value));
  return text;
}

std::string json_frame(const Table& table, uint32_t frame) {
  std::string text = fmt::format("\n    {{\n      \"frameNum\": {},\n      \"metrics\": {{\n", frame);
  const auto cells = table.row(frame);
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto& [name, value] = cells[i];
    // libvmaf ends no line after a null.
    fmt::format_to(std::back_inserter(text), "        \"{}\": {}{}{}", name, json_number(value),
                   i + 1 < cells.size() ? "," : "", std::isfinite(value) ? "\n" : "");
  }
  return text + "      }\n    }";
}

std::string to_json(const Log& log) {
  const Table table(log, json_text);
  std::string text =
      fmt::format("{{\n  \"version\": \"{}\",\n  \"fps\": {:.2f},\n  \"frames\": [", version_line(), log.fps);
  for (const uint32_t frame : table.frames) {
    if (frame != table.frames.front()) text += ',';
    text += json_frame(table, frame);
  }
  text += "\n  ],\n  \"pooled_metrics\": {";
  for (const Column& column : table.columns) {
    text += fmt::format("{}\n    \"{}\": {{{}\n    }}", &column == table.columns.data() ? "" : ",",
                        column.name, members(table.pooled(*column.series), "      "));
  }
  text += fmt::format("\n  }},\n  \"aggregate_metrics\": {{{}\n  }}\n}}\n", members(log.aggregates, "    "));
  return text;
}

std::string to_csv(const Log& log) {
  const Table table(log, report::csv_cell);
  std::string text = "Frame,";
  for (const Column& column : table.columns) text += column.name + ',';
  text += '\n';
  for (const uint32_t frame : table.frames) {
    text += fmt::format("{},", frame);
    for (const Column& column : table.columns) {
      if (const std::optional<double> value = column.series->find(frame)) text += number(*value);
      text += ',';
    }
    text += '\n';
  }
  return text;
}

std::string to_subtitles(const Log& log) {
  const Table table(log, subtitle_text);
  std::string text;
  for (const uint64_t frame : table.frames) {
    text += fmt::format("{{{0}}}{{{1}}}frame: {0}|", frame, frame + 1);
    for (const auto& [name, value] : table.row(frame)) text += fmt::format("{}: {}|", name, number(value));
    text += '\n';
  }
  return text;
}

}  // namespace

std::string format_log(const Log& log, LogFormat format) {
  if (format == LogFormat::kXml) return to_xml(log);
  if (format == LogFormat::kJson) return to_json(log);
  return format == LogFormat::kCsv ? to_csv(log) : to_subtitles(log);
}

}  // namespace isobit::compat
