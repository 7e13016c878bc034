#include "report/json.h"

#include "base/version.h"
#include "metrics/pooling.h"
#include "report/digest.h"
#include "report/json_parts.h"
#include "report/overview.h"
#include "report/stored.h"

namespace isobit::report {
namespace {

Tree describe(const metrics::Pooled& pooled) {
  Tree json;
  for (const metrics::Statistic& statistic : metrics::kStatistics)
    json[std::string(statistic.name)] = pooled.*statistic.member;
  return json;
}

Tree describe_shots(const score::Result& result, const std::optional<media::Timecode>& timecode) {
  Tree json = Tree::array();
  for (const score::Shot& shot : result.shots()) {
    Tree pooled = Tree::object();
    for (const auto& [name, values] : result.scores.series) {
      if (shot.scored > 0) pooled[name] = describe(metrics::pool(shot.of(values)));
    }
    json.push_back({{"first", shot.first}, {"frames", shot.frames}, {"bytes", shot.bytes}});
    if (timecode) json.back()["timecode"] = timecode->of(shot.first);
    json.back()["pooled"] = std::move(pooled);
  }
  return json;
}

void add_delivery(const score::Result& result, const score::Delivery& delivery,
                  const std::vector<std::string>& headline, Tree& json) {
  json["rendition"] = delivery.rendition;
  Tree& segments = json["segments"] = Tree::array();
  for (const score::SegmentFigures& segment : delivery.segments) {
    Tree pooled = Tree::object();
    for (const std::string& name : headline) {
      const metrics::Series* series = find_series(result, name);
      if (series == nullptr || result.values_in(segment, *series).empty()) continue;
      const metrics::Pooled own = metrics::pool(result.values_in(segment, *series));
      pooled[name] = {{"mean", own.mean}, {"min", own.min}, {"max", own.max}};
    }
    segments.push_back({{"number", segment.number},
                        {"path", segment.path},
                        {"offset", segment.offset},
                        {"bytes", segment.bytes},
                        {"bit_rate", if_known(segment.bit_rate())},
                        {"seconds", segment.seconds},
                        {"stated_seconds", if_known(segment.stated_seconds)},
                        {"starts_with_key", segment.starts_with_key},
                        {"first", segment.frames > 0 ? Tree(segment.first) : Tree(nullptr)},
                        {"frames", segment.frames},
                        {"pooled", std::move(pooled)}});
  }
}

Tree describe(const score::Encoding& encoding) {
  Tree json = {{"encoder", encoding.encoder},
               {"knob", encoding.knob},
               {"series", encoding.series},
               {"target", encoding.target},
               {"tolerance", encoding.tolerance},
               {"per", encoding.per_title ? "title" : "shot"},
               {"frames_encoded", encoding.frames_encoded},
               {"probe_frames_encoded", encoding.probe_frames_encoded},
               {"frames_resumed", encoding.frames_resumed}};
  for (const score::EncodedShot& shot : encoding.shots) {
    json["shots"].push_back({{"first", shot.first},
                             {"frames", shot.frames},
                             {"setting", shot.setting},
                             {"score", shot.score},
                             {"tries", shot.tries},
                             {"reached", shot.reached},
                             {"capped", shot.capped}});
  }
  if (encoding.peak_bit_rate == 0) return json;
  json["peak_bit_rate"] = encoding.peak_bit_rate;
  json["hull"] = Tree::array();
  for (const score::HullPoint& point : encoding.hull)
    json["hull"].push_back({{"width", point.width}, {"height", point.height}, {"bit_rate", point.bit_rate}});
  return json;
}

Tree describe(const score::Result& result, const media::StreamInfo& reference) {
  if (result.failed()) return {{"path", result.path}, {"error", result.error}};
  Tree pooled = Tree::object();
  Tree per_frame = {{"frame", borrowed(result.frames)}};
  for (const metrics::Series& series : result.scores.series) {
    if (result.has_scores()) pooled[series.name] = describe(metrics::pool(series.values));
    per_frame[series.name] = borrowed(series.values);
  }
  Tree json = {{"path", result.path},
               {"frames", result.frames.size()},
               {"conversions", result.conversions},
               {"warnings", result.warnings},
               {"warning_codes", result.warning_codes},
               {"events", describe_events(result.events, reference.timecode)}};
  json["width"] = result.stream.format.width;
  json["height"] = result.stream.format.height;
  if (const Format& form = result.agreement.target; scales_reference(result.conversions) && form.width > 0)
    json["scored_size"] = {{"width", form.width}, {"height", form.height}};
  json["codec"] = if_known(result.stream.codec);
  json["bytes"] = if_known(result.extent.bytes);
  json["bit_rate"] = if_known(result.extent.bit_rate);
  json["frame_rate"] = if_known(result.extent.frame_rate);
  json["seconds"] = if_known(result.extent.seconds);
  json["pooled"] = std::move(pooled);
  for (const auto& [name, value] : result.scores.aggregates) json["aggregate"][name] = value;
  for (const metrics::Viewing& viewing : result.scores.totals.viewings)
    json["viewing"].push_back(
        {{"series", viewing.series}, {"display", viewing.display}, {"ppd", viewing.ppd}});
  if (result.encoding) json["encode"] = describe(*result.encoding);
  json["shots"] = describe_shots(result, reference.timecode);
  json["per_frame"] = std::move(per_frame);
  for (const score::StillPair& still : result.stills) {
    json["stills"].push_back({{"reference", still.reference},
                              {"path", still.path},
                              {"width", still.width},
                              {"height", still.height},
                              {"bytes", still.bytes},
                              {"conversions", still.conversions}});
  }
  json["digest"] = digest(result);
  return json;
}

Tree describe(const score::Report& report) {
  Tree json = {{"format", kJsonFormat},
               {"reference",
                {{"path", report.reference_path},
                 {"width", report.reference.format.width},
                 {"height", report.reference.format.height},
                 {"pixel_format", report.reference.format.pixel_format()}}},
               {"models", Tree::array()},
               {"results", Tree::array()},
               {"run",
                {{"version", version()},
                 {"seconds", report.run.seconds},
                 {"steps", report.run.steps},
                 {"fallbacks", report.run.fallbacks},
                 {"host_copies", report.run.host_copies}}}};
  add_account(json["run"], report.run.account);
  for (const metrics::ModelInfo& model : report.models) {
    json["models"].push_back({{"series", model.series}, {"name", model.name}, {"sha256", model.sha256}});
  }
  for (const score::Result& result : report.results) {
    json["results"].push_back(describe(result, report.reference));
    if (result.delivery) add_delivery(result, *result.delivery, report.headline, json["results"].back());
  }
  json["run"]["skipped_frames"] = report.run.skipped_frames;
  if (report.range) json["range"] = describe_range(report, *report.range);
  return json;
}

}  // namespace

Tree describe_events(const std::vector<align::Event>& events,
                     const std::optional<media::Timecode>& timecode) {
  Tree json = Tree::array();
  for (const align::Event& event : events) {
    json.push_back({{"kind", event.kind_name()}, {"first", event.first}, {"frames", event.frames}});
    if (event.still) json.back()["still"] = true;
    if (timecode) json.back()["timecode"] = timecode->of(event.first);
  }
  return json;
}

void write_json(const score::Report& report, const ByteSink& sink) {
  print_tree(describe(report), sink);
  sink("\n");
}

std::string to_json(const score::Report& report) { return text_of_tree(describe(report)); }

}  // namespace isobit::report
