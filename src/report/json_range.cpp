#include "report/json_parts.h"

namespace isobit::report {
namespace {

void add_totals(const metrics::Totals& totals, Tree& json) {
  json["notes"] = totals.notes;
  json["incidences"] = Tree::array();
  json["errors"] = Tree::array();
  for (const metrics::Incidence& one : totals.incidences) {
    json["incidences"].push_back({{"metric", one.metric},
                                  {"trouble", one.trouble},
                                  {"troubled", one.troubled},
                                  {"frames", one.frames}});
  }
  for (const metrics::ErrorSum& sum : totals.errors) {
    json["errors"].push_back({{"name", sum.name},
                              {"peak_squared", sum.peak_squared},
                              {"samples", sum.samples},
                              {"error_high", static_cast<uint64_t>(sum.error >> 64)},
                              {"error_low", static_cast<uint64_t>(sum.error)}});
  }
  for (const metrics::RootSum& sum : totals.roots) {
    json["roots"].push_back({{"name", sum.name},
                             {"peak_energy", sum.peak_energy},
                             {"depth", sum.depth},
                             {"frames", sum.frames},
                             {"roots_high", static_cast<uint64_t>(sum.roots >> 64)},
                             {"roots_low", static_cast<uint64_t>(sum.roots)}});
  }
}

// What merging needs of a result, beyond what any report has.
Tree describe(const score::Result& result, const score::Joint& joint) {
  if (result.failed()) return Tree::object();
  Tree json = {{"fingerprint", joint.fingerprint},
               {"opening", joint.opening},
               {"closing", joint.closing},
               {"end", or_null(joint.end)},
               {"events", describe_events(joint.events)},
               {"reference_frames", joint.reference_frames},
               {"seconds", result.seconds.empty() ? Tree(nullptr) : borrowed(result.seconds)},
               {"series", Tree::array()},
               {"findings", Tree::object()}};
  json["timeline"] = {{"first", result.timeline.first},
                      {"bytes", borrowed(result.timeline.bytes)},
                      {"cuts", borrowed(result.timeline.cuts)},
                      {"keys", borrowed(result.timeline.keys)}};
  if (joint.alignment) {
    json["alignment"] = joint.alignment->text();
  } else if (result.has_scores()) {
    json["pairs"] = align::Alignment{{result.matches, result.frames.back() + 1}}.text();
  }
  for (const metrics::Series& series : result.scores.series) json["series"].push_back(series.name);
  for (size_t topic = 0; topic < score::kTopics; ++topic) {
    const std::vector<std::string>& lines = result.findings.lines[topic];
    if (!lines.empty()) json["findings"][score::kTopicNames[topic]] = lines;
  }
  add_totals(result.scores.totals, json);
  return json;
}

}  // namespace

Tree describe_range(const score::Report& report, const score::Range& range) {
  Tree json = {{"first", range.first},
               {"end", range.end == score::Range::kOpenEnd ? Tree(nullptr) : Tree(range.end)},
               {"fingerprint", range.fingerprint},
               {"options", range.options},
               {"headline", report.headline}};
  if (const std::optional<media::Timecode>& timecode = report.reference.timecode)
    json["timecode"] = {{"start", timecode->of(0)}, {"rate", timecode->rate()}};
  for (size_t i = 0; i < report.results.size(); ++i)
    json["results"].push_back(describe(report.results[i], range.joints[i]));
  return json;
}

}  // namespace isobit::report
