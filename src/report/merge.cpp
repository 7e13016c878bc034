#include "report/merge.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <sstream>
#include <string_view>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"

namespace isobit::report {
namespace {

using score::Result;

template <class T>
void append(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

std::string describe_models(const Part& part) {
  std::vector<std::string> names(part.report.models.size());
  std::ranges::transform(part.report.models, names.begin(), [](const metrics::ModelInfo& model) {
    return fmt::format("{} (SHA-256 {:.8})", model.name, model.sha256);
  });
  return names.empty() ? "no model" : fmt::format("{}", fmt::join(names, ", "));
}

std::string describe_option(const Part& part, const std::string& flag) {
  const auto found = part.range.options.find(flag);
  return found == part.range.options.end() || found->second.empty() ? "no " + flag
                                                                    : flag + ' ' + found->second;
}

void require_same_run(const Part& part, const Part& first) {
  const auto compare = [&](std::string_view verb, const std::string& own, const std::string& other) {
    if (own != other)
      throw InputError("{}: it {} {}, and {} {} {}", part.name, verb, own, first.name, verb, other);
  };
  // Releases may read the same files differently.
  compare("was made by", "isobit " + part.version, "isobit " + first.version);
  if (part.range.fingerprint != first.range.fingerprint ||
      part.report.reference.format != first.report.reference.format) {
    throw InputError("{}: its reference {} is not the video that {} has as {}", part.name,
                     part.report.reference_path, first.name, first.report.reference_path);
  }
  const auto identity = [](const metrics::ModelInfo& model) {
    return std::tie(model.series, model.name, model.sha256);
  };
  if (!std::ranges::equal(part.report.models, first.report.models, {}, identity, identity)) {
    throw InputError("{}: it was scored with {}, and {} with {}", part.name, describe_models(part),
                     first.name, describe_models(first));
  }
  for (const Part* either : {&part, &first}) {
    for (const auto& [flag, value] : either->range.options)
      compare("was scored with", describe_option(part, flag), describe_option(first, flag));
  }
  const auto encodes = [](const Part& one) {
    return fmt::format("{} encode{}", one.report.results.size(), one.report.results.size() == 1 ? "" : "s");
  };
  compare("has", encodes(part), encodes(first));
}

void require_same_encodes(const Part& part, const Part& first) {
  for (size_t video = 0; video < first.report.results.size(); ++video) {
    const Result& own = part.report.results[video];
    const Result& other = first.report.results[video];
    if (own.failed() || other.failed()) continue;
    if (part.range.joints[video].fingerprint != first.range.joints[video].fingerprint) {
      throw InputError("{}: its encode {} is not the video that {} has as {}", part.name, own.path,
                       first.name, other.path);
    }
    if (!std::ranges::equal(own.scores.series, other.scores.series, {}, &metrics::Series::name,
                            &metrics::Series::name))
      throw InputError("{}: its series are not those of {}", part.name, first.name);
  }
}

// They are in order.
void require_cover(std::span<const Part> parts) {
  if (const Part& first = parts.front(); first.range.first > 0)
    throw InputError("{}: there is a gap before it: frames 0:{} are missing", first.name, first.range.first);
  for (size_t i = 1; i < parts.size(); ++i) {
    const Part& before = parts[i - 1];
    const Part& part = parts[i];
    if (part.range.first < before.range.end) {
      throw InputError("{}: its frames {} overlap the frames {} of {}", part.name, part.range.describe(),
                       before.range.describe(), before.name);
    }
    if (part.range.first > before.range.end) {
      throw InputError("{}: there is a gap between it and {}: frames {}:{} are missing", part.name,
                       before.name, before.range.end, part.range.first);
    }
  }
}

// What a search of the whole videos has found, if any range knows of one. A range that saw no reason to
// search must have paired its frames in the same way.
const align::Alignment* shared_alignment(std::span<const Part> parts, size_t video) {
  const auto knows = [&](const Part& part) { return part.range.joints[video].alignment.has_value(); };
  const auto searcher = std::ranges::find_if(parts, knows);
  if (searcher == parts.end()) return nullptr;
  const align::Alignment& alignment = *searcher->range.joints[video].alignment;
  for (const Part& part : parts) {
    const Result& result = part.report.results[video];
    const auto agrees = [&](int64_t frame) {
      return alignment.map.has(frame) && alignment.map[frame] == align::frame_shown(result.matches, frame);
    };
    if (knows(part) ? part.range.joints[video].alignment == alignment
                    : !alignment.moves() || std::ranges::all_of(result.frames, agrees))
      continue;
    throw InputError(
        "{}: it pairs the frames of {} otherwise than {} found; score it again with --alignment {}",
        part.name, result.path, searcher->name, searcher->name);
  }
  return &alignment;
}

void require_seamless(std::span<const Part> parts, size_t video) {
  for (size_t i = 1; i < parts.size(); ++i) {
    const std::string& opening = parts[i].range.joints[video].opening;
    const std::string& closing = parts[i - 1].range.joints[video].closing;
    if (opening == closing) continue;
    throw InputError(
        "{}: it and {} saw different pictures at frame {} of {}; the inputs differ, or need --no-seek",
        parts[i].name, parts[i - 1].name, parts[i].range.first, parts[i].report.results[video].path);
  }
  const Part& last = parts.back();
  if (const std::optional<int64_t> end = last.range.joints[video].end; !end || *end > last.range.end) {
    throw InputError("{}: the end is missing: {} goes on after it, so frames {}: must be scored too",
                     last.name, last.report.results[video].path, last.range.end);
  }
}

// A range that starts after a change of format also lists the conversion, as first needed in that range.
std::vector<std::string> join_conversions(std::span<const Part> parts, size_t video) {
  std::vector<std::string> lines;
  std::set<std::string> steps;
  for (const Part& part : parts) {
    for (const std::string& line : part.report.results[video].conversions) {
      if (steps.insert(line.substr(0, line.find(", first at frame"))).second) lines.push_back(line);
    }
  }
  std::stable_partition(lines.begin(), lines.end(),
                        [](const std::string& line) { return line.starts_with("reference "); });
  std::stable_partition(lines.begin(), lines.end(),
                        [](const std::string& line) { return line != score::kAlignedNote; });
  return lines;
}

void extend(Result& whole, const Result& more, const std::string& name) {
  const bool clocks_agree =
      !whole.has_scores() || !more.has_scores() || whole.seconds.empty() == more.seconds.empty();
  if (!clocks_agree || !whole.scores.totals.add(more.scores.totals))
    throw InputError("{}: its times or sums are not of the kind that the other reports have", name);
  append(whole.frames, more.frames);
  append(whole.seconds, more.seconds);
  for (size_t i = 0; i < whole.scores.series.size(); ++i)
    append(whole.scores.series[i].values, more.scores.series[i].values);
  whole.may_lack_frames |= more.may_lack_frames;
  for (size_t topic = 0; topic < score::kTopics; ++topic) {
    if (!more.findings.lines[topic].empty()) whole.findings.lines[topic] = more.findings.lines[topic];
  }
}

// The delivery is that of a range which reached the end, and so lists every segment.
void count_scored_frames(std::span<const Part> parts, size_t video, score::Delivery& delivery) {
  for (score::SegmentFigures& segment : delivery.segments) segment.frames = 0;
  for (const Part& part : parts) {
    const std::optional<score::Delivery>& own = part.report.results[video].delivery;
    if (!own) continue;
    for (const score::SegmentFigures& some : own->segments) {
      if (some.frames == 0 || some.number >= std::ssize(delivery.segments)) continue;
      score::SegmentFigures& whole = delivery.segments[some.number];
      if (whole.frames == 0) whole.first = some.first;
      whole.frames += some.frames;
    }
  }
}

// A range knows the times and sizes of the frames that it skips. So the first to reach the encode's end has
// its extent and its events, except that it counts a missing tail only as far as it goes itself.
void join_ends(std::span<const Part> parts, size_t video, Result& whole) {
  const Part& part =
      *std::ranges::find_if(parts, [&](const Part& one) { return one.range.joints[video].end.has_value(); });
  const score::Joint& joint = part.range.joints[video];
  whole.extent = part.report.results[video].extent;
  whole.stream.codec = part.report.results[video].stream.codec;
  whole.delivery = part.report.results[video].delivery;
  if (whole.delivery) count_scored_frames(parts, video, *whole.delivery);
  whole.events = joint.events;
  int64_t reference_frames = 0;
  for (const Part& one : parts)
    reference_frames = std::max(reference_frames, one.range.joints[video].reference_frames);
  if (whole.events.empty() || whole.events.back().end() != joint.reference_frames) return;
  whole.events.back().frames += reference_frames - joint.reference_frames;
}

// The whole has no shots unless every range knows its own.
score::Timeline join_timelines(std::span<const Part> parts, size_t video) {
  score::Timeline whole;
  for (const Part& part : parts) {
    if (!part.has_timelines || !whole.append(part.report.results[video].timeline)) return {};
  }
  return whole;
}

// An encode that fails anywhere has the error that the whole run would meet first.
Result join_results(std::span<const Part> parts, size_t video) {
  Result whole;
  for (const Part& part : parts) {
    if (!part.report.results[video].failed()) continue;
    whole.path = parts.front().report.results[video].path;
    whole.error = part.report.results[video].error;
    return whole;
  }
  const align::Alignment* alignment = shared_alignment(parts, video);
  require_seamless(parts, video);
  whole = parts.front().report.results[video];
  for (const Part& part : parts.subspan(1)) {
    // A range past the reference's end tells only of the pairs that the times give.
    const bool is_blind = alignment != nullptr && !part.range.joints[video].alignment &&
                          !part.report.results[video].has_scores();
    if (!is_blind || !alignment->moves()) extend(whole, part.report.results[video], part.name);
  }
  if (!whole.has_scores())
    throw InputError("{}: no report has a frame of {}", parts.front().name, whole.path);
  whole.conversions = join_conversions(parts, video);
  join_ends(parts, video, whole);
  whole.timeline = join_timelines(parts, video);
  if (alignment != nullptr) whole.add_events(alignment->events);
  if (std::ranges::count(whole.conversions, score::kAlignedNote) > 0)
    whole.findings[score::Topic::kPairing].clear();
  whole.scores.conclude();
  whole.list_warnings();
  return whole;
}

score::RunInfo join_runs(std::span<const Part> parts) {
  score::RunInfo whole;
  std::map<std::string, std::set<std::string>> steps;
  std::set<std::string> fallbacks;
  for (const Part& part : parts) {
    const score::RunInfo& run = part.report.run;
    whole.seconds += run.seconds;
    whole.host_copies += run.host_copies;
    whole.skipped_frames += run.skipped_frames;
    for (const auto& [step, fabrics] : run.steps) {
      std::istringstream list(fabrics);
      for (std::string fabric; std::getline(list, fabric, '+');) steps[step].insert(fabric);
    }
    for (const std::string& line : run.fallbacks) {
      if (fallbacks.insert(line).second) whole.fallbacks.push_back(line);
    }
  }
  for (const auto& [step, fabrics] : steps) whole.steps[step] = fmt::format("{}", fmt::join(fabrics, "+"));
  return whole;
}

}  // namespace

score::Report merge(std::vector<Part> parts) {
  std::ranges::stable_sort(parts, {}, [](const Part& part) { return part.range.first; });
  const Part& first = parts.front();
  for (const Part& part : parts) {
    require_same_run(part, first);
    require_same_encodes(part, first);
  }
  require_cover(parts);

  score::Report whole;
  whole.reference_path = first.report.reference_path;
  whole.reference = first.report.reference;
  whole.models = first.report.models;
  whole.headline = first.report.headline;
  whole.run = join_runs(parts);
  std::vector<std::string> errors;
  for (size_t video = 0; video < first.report.results.size(); ++video) {
    const Result& result = whole.results.emplace_back(join_results(parts, video));
    if (result.failed()) errors.push_back(result.error);
  }
  if (errors.size() == whole.results.size()) throw InputError("{}", fmt::join(errors, "; "));
  return whole;
}

}  // namespace isobit::report
