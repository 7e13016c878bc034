#include "encode/encode.h"

#include <algorithm>
#include <cmath>
#include <regex>

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/files.h"
#include "encode/delivery.h"
#include "encode/hull.h"
#include "encode/tracks.h"
#include "media/joining/join.h"

namespace isobit::encode {
namespace {

namespace fs = std::filesystem;

constexpr double kUsualStep = 6;  // In points.
constexpr int kUsualRungs = 4;
constexpr int kMostRungs = 20;
constexpr double kUsualPeak = 3;
constexpr double kHullShare = 0.1;

// Only a ladder fixes its key frames.
Tracks tracks_of(const Studio& studio, const Rung& rung) {
  return choose_tracks(studio.brief().arguments, studio.title().tags, format_of(rung.path),
                       rung.rendition->look.fixes_keys);
}

// Gives the name of a file in the store that has these shots, which start the title, and the sound.
std::string assemble(Studio& studio, const Rung& rung, std::span<const media::EncodedShot> shots,
                     Words more) {
  const Title& title = studio.title();
  const std::string format = format_of(rung.path);
  const std::string joined = studio.store().scratch_name();
  std::string made = studio.store().scratch_name();
  Words tracks = tracks_of(studio, rung).options;
  append(tracks, drop_hidden(title.tags, format, studio.brief().version));
  try {
    const std::string tag = media::join_shots(
        {shots, title.times, title.tick, rung.rendition->look.is_hdr ? title.tags.hdr : media::HdrMetadata(),
         format == "mp4" ? format : "matroska", joined});
    if (!tag.empty()) more.insert(more.end(), {"-tag:v:0", tag});
    studio.ffmpeg().finish(joined, format, tracks, more, made);
  } catch (const InputError& error) {
    throw InputError("{}: {}", rung.path, error.what());
  }
  fs::remove(joined);
  return made;
}

// Tries the options on a few frames, from the encoder to the container, before any long work.
void rehearse(Studio& studio, Rungs& rungs, const Look& look) {
  const Rendition& rendition = studio.add_rendition(look, rungs.front().effort);
  for (Rung& rung : rungs) rung.rendition = &rendition;
  const std::array shots = {
      media::EncodedShot{rendition.sample, studio.sample().describe(), studio.sample().frames}};
  studio.crew().run(1, [&](size_t /*task*/) { assemble(studio, rungs.front(), shots, {"-t", "0.5"}); });
  const Tracks tracks = tracks_of(studio, rungs.front());
  const auto& notice = studio.brief().options.files.notice;
  if (notice && !tracks.lost_subtitles.empty()) {
    notice(fmt::format("{}: its subtitles in {} are left out, since {}", studio.title().path,
                       fmt::join(tracks.lost_subtitles, ", "),
                       look.fixes_keys ? "pack takes subtitles as files of their own"
                                       : "the output's format cannot hold them"));
  }
  if (notice && !tracks.lost_extras.empty()) {
    notice(fmt::format("{}: the output leaves out {}", studio.title().path,
                       fmt::join(tracks.lost_extras, ", ")));
  }
}

// Whatever the search has seen, the scores are those of the delivered file.
score::Encoding describe(const Studio& studio, const Rung& rung, const metrics::Scores& scores) {
  const Encoder& encoder = studio.brief().arguments.encoder;
  const Target& target = rung.target;
  score::Encoding encoding{encoder.name,
                           encoder.knob.name,
                           target.series(),
                           target.value(),
                           target.tolerance(),
                           studio.brief().options.per_title,
                           rung.effort.frames,
                           rung.effort.probe_frames,
                           rung.effort.resumed_frames,
                           {},
                           rung.peak_bit_rate,
                           rung.hull};
  for (size_t i = 0; i < rung.shots.size(); ++i) {
    const Shot& shot = studio.title().shots[i];
    const double score = target.pool(scores, shot.first, shot.frames);
    encoding.shots.push_back({shot.first, shot.frames, encoder.knob.value_of(rung.shots[i].kept.setting),
                              score, rung.shots[i].tries,
                              std::abs(target.shortfall(score)) <= target.tolerance(),
                              !rung.capped.empty() && rung.capped[i]});
  }
  return encoding;
}

void warn_of_misses(const Rung& rung, score::Result& result, const score::Encoding& encoding) {
  constexpr size_t kMostListed = 5;
  const Target& target = rung.target;
  const std::string aim = fmt::format("{:g} of {}={:g}", target.tolerance(), target.series(), target.value());
  Words missed;
  for (const score::EncodedShot& shot : encoding.shots) {
    if (shot.reached) continue;
    missed.push_back(fmt::format("{} at {:.4g}{}", Shot{shot.first, shot.frames}.describe(), shot.score,
                                 shot.capped ? " for the peak rate" : ""));
  }
  const size_t count = missed.size();
  if (count > kMostListed) missed.resize(kMostListed), missed.emplace_back("and more, which the JSON lists");
  const double whole = target.pool(result.scores, 0, result.frames.size());
  if (encoding.per_title ? std::abs(target.shortfall(whole)) <= target.tolerance() : count == 0) return;
  result.warnings.push_back(encoding.per_title
                                ? fmt::format("no setting brings it within {}", aim)
                                : fmt::format("{} of its {} shots cannot be brought within {}: {}", count,
                                              encoding.shots.size(), aim, fmt::join(missed, "; ")));
  result.warning_codes.emplace_back("target");
}

score::Report score_made(Studio& studio, const Words& made) {
  score::FileOptions files = studio.scoring();
  files.distorted.assign(made.begin(), made.end());
  files.progress = [&](int64_t frames, int64_t /*expected*/) {
    studio.tell_progress(kProofShare * static_cast<double>(frames) /
                         static_cast<double>(studio.title().frames()));
  };
  files.prepared = [&](const std::string& path, const metrics::Suite& suite) {
    OutputGuard guard(studio.brief().options.inputs, studio.brief().options.force);
    score::claim_files(metrics::Collector(suite).finish(0, 0, studio.run().threads()),
                       std::ranges::find(made, path) - made.begin(), made.size(), guard);
  };
  return score::score_files(studio.brief().suite, files);
}

void admit(const Options& options, const Rungs& rungs) {
  OutputGuard guard(options.inputs, options.force);
  for (const Rung& rung : rungs) {
    if (is_pipe_or_device(rung.path)) throw UsageError("{}: the output must be a regular file", rung.path);
    // Even --force cannot have the source replaced, since the report is of the two.
    OutputGuard({options.files.reference}).spare_inputs(rung.path);
    guard.admit(rung.path, kind_of_encode());
  }
}

// No file takes its name until all have been scored.
score::Report prove_and_deliver(Studio& studio, const Rungs& rungs) {
  const Title& title = studio.title();
  Words made(rungs.size());
  studio.crew().run(rungs.size(), [&](size_t i) {
    std::vector<media::EncodedShot> shots;
    shots.reserve(title.shots.size());
    for (const Shot& shot : title.shots)
      shots.push_back({rungs[i].shots[shots.size()].kept.path, shot.describe(), shot.frames});
    made[i] = assemble(studio, rungs[i], shots, {});
  });
  score::Report report = score_made(studio, made);
  for (size_t i = 0; i < rungs.size(); ++i) {
    score::Result& result = report.results[i];
    if (result.failed()) throw InputError("{}: it cannot be scored: {}", rungs[i].path, result.error);
    if (std::ssize(result.frames) != title.frames()) {
      throw InputError("{}: only {} of the source's {} frames are in it", rungs[i].path, result.frames.size(),
                       title.frames());
    }
    rungs[i].rendition->judge.require_fields(result.agreement.fields);
    result.path = rungs[i].path;
    const score::Encoding& encoding = result.encoding.emplace(describe(studio, rungs[i], result.scores));
    warn_of_misses(rungs[i], result, encoding);
  }
  // A file may have appeared meanwhile.
  admit(studio.brief().options, rungs);
  for (size_t i = 0; i < rungs.size(); ++i) deliver(made[i], rungs[i].path);
  studio.store().discard();
  studio.run().conclude(report.run);
  return report;
}

void search(Studio& studio, Rungs& rungs, double share) {
  (studio.brief().options.per_title ? search_whole_title : search_each_shot)(studio, rungs, share);
}

Rungs list_rungs(const Options& options, const Target& top) {
  const double step = options.step.value_or(kUsualStep * top.point());
  if (!(step > 0)) throw UsageError("--step {}: expected a number above 0", step);
  const double steps = options.lowest ? top.shortfall(*options.lowest) / step + 1e-9 : kUsualRungs - 1;
  if (!(steps >= 0))
    throw UsageError("--lowest {}: it is better than the target", options.lowest.value_or(0));
  if (steps >= kMostRungs) throw UsageError("--step {}: a ladder has at most {} rungs", step, kMostRungs);
  const std::string stem = std::regex_replace(top.series(), std::regex("[^\\w]"), "_");
  Rungs rungs;
  for (int i = 0; i <= steps; ++i) {
    const Target target = top.worse_by(i * step);
    if (target.value() <= 0) break;
    rungs.emplace_back(fs::path(options.output) / fmt::format("{}-{:g}.mp4", stem, target.value()), target);
  }
  return rungs;
}

}  // namespace

metrics::Request request_of(const Options& options) {
  return Target(options.target, options.tolerance).completed(options.request);
}

score::Report encode_title(const Options& options) {
  const Brief brief(options, format_of(options.output));
  Rungs rungs;
  rungs.emplace_back(options.output, brief.target);
  admit(options, rungs);
  const fs::path place = destination_of(options.output);
  Studio studio(brief, place.parent_path() / fmt::format(".{}.isobit", place.filename().string()));
  rehearse(studio, rungs, {});
  search(studio, rungs, kSearchShare);
  return prove_and_deliver(studio, rungs);
}

score::Report encode_ladder(const Options& options) {
  const Brief brief(options, "mp4");
  if (brief.arguments.find("s")) throw UsageError("-s: give a ladder's largest size with -vf scale=W:H");
  const double peak = options.peak.value_or(kUsualPeak);
  if (!(peak >= 1 && peak <= 1000)) throw UsageError("--peak {}: expected a number from 1 to 1000", peak);
  Rungs rungs = list_rungs(options, brief.target);
  const Folder folder(options.output);
  admit(options, rungs);
  Studio studio(brief, fs::path(options.output) / ".isobit");
  rehearse(studio, rungs, {.fixes_keys = true});
  choose_sizes(studio, rungs, kHullShare);
  search(studio, rungs, kSearchShare - kHullShare);
  cap_peaks(studio, rungs, peak);
  return prove_and_deliver(studio, rungs);
}

}  // namespace isobit::encode
