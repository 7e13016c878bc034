#include "score/files.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <functional>
#include <optional>
#include <set>

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/files.h"
#include "score/decoders.h"
#include "score/group.h"
#include "score/placing.h"
#include "score/seeking.h"

namespace isobit::score {
namespace {

void require_survivor(std::deque<Encode>& encodes) {
  std::vector<std::string> errors;
  for (Encode& encode : encodes) {
    if (!encode.result().failed()) return;
    if (std::ranges::count(errors, encode.result().error) == 0) errors.push_back(encode.result().error);
  }
  throw InputError("{}", fmt::join(errors, "; "));
}

// Finds the files that cannot be opened, without waiting for a pipe whose writer may be slow to start.
void open_files(Stream& reference, std::deque<Encode>& encodes) {
  const auto open = [](Stream& stream) {
    if (stream.path() != "-" && !is_pipe_or_device(stream.path())) stream.info();
  };
  open(reference);
  for (Encode& encode : encodes) encode.attempt([&] { open(encode.stream()); });
  require_survivor(encodes);
}

// A name such as "v1" takes its model by the size that is scored.
metrics::Suite choose_suite(const metrics::Suite& requested, const media::StreamInfo& reference,
                            const ConformOptions& options) {
  Format format = reference.format;
  if (options.width > 0) {
    format.width = options.width;
    format.height = options.height;
  }
  return requested.for_video(format, reference.frame_rate);
}

Grouping sort_into_groups(std::deque<Encode>& encodes, const FileOptions& options) {
  Grouping groups;
  for (Encode& encode : encodes) {
    if (encode.result().failed()) continue;
    const auto found = std::ranges::find_if(groups, [&](const std::vector<Encode*>& group) {
      return Group::can_share(*group.front(), encode, options);
    });
    (found != groups.end() ? *found : groups.emplace_back()).push_back(&encode);
  }
  return groups;
}

// The groups share one device, and so the reference's pinned frames.
void pin_reference(Stream& reference, const std::deque<Group>& groups) {
  reference.use(groups.front().scorer().make_frame_pool(reference.info().format));
}

void move_if_due(plan::Placer& placer, Stream& reference, std::deque<Group>& groups) {
  engine::CpuTime spent;
  for (const Group& group : groups) {
    const engine::CpuTime& own = group.scorer().engine().cpu_time();
    spent = {spent.seconds + own.seconds, std::max(spent.frames, own.frames)};
  }
  if (!placer.should_move(spent)) return;
  for (Group& group : groups) group.drain();
  std::vector<engine::Placement> placements = placer.move();
  for (size_t i = 0; i < groups.size(); ++i) groups[i].move_to(std::move(placements[i]));
  pin_reference(reference, groups);
}

void give_notices(plan::Session& session, const FileOptions& options) {
  if (options.notice) std::ranges::for_each(session.take_notices(), options.notice);
}

// It is told again while an input is silent, so that the caller can cancel then too.
struct Progress {
  void operator()() const {
    if (options.progress) options.progress(frames, expected);
  }

  const FileOptions& options;
  int64_t frames = 0;
  int64_t expected = 0;
};

void feed(Stream& reference, std::deque<Group>& groups, plan::Placer& placer, int64_t first_needed,
          const FileOptions& options, Progress& progress) {
  const auto within = [&](int64_t end) {
    return std::clamp(end, options.first, options.end) - options.first;
  };
  progress.expected = within(reference.info().frames);
  for (int64_t frame = 0; std::ranges::any_of(
           groups, [&](const Group& group) { return group.wants(frame) || group.follows_tail(); });
       ++frame) {
    const std::optional<NumberedFrame> given = reference.next();
    if (given && options.watch) options.watch(reference.info(), *given);
    for (Group& group : groups) {
      if (!group.wants(frame)) continue;
      if (!given) {
        group.reference_ended();
      } else if (frame < first_needed) {
        group.pass(*given);
      } else {
        group.add(*given);
      }
    }
    if (!given) break;
    for (Group& group : groups) {
      if (frame >= first_needed) group.see_tail(*given);
    }
    move_if_due(placer, reference, groups);
    progress.frames = within(frame + 1);
    progress();
  }
}

std::vector<Stream*> living_streams(Stream& reference, std::deque<Encode>& encodes) {
  std::vector<Stream*> streams = {&reference};
  for (Encode& encode : encodes) {
    if (!encode.result().failed()) streams.push_back(&encode.stream());
  }
  return streams;
}

Run describe_run(const std::deque<Group>& groups, const Decoders& decoders) {
  Run run;
  std::map<std::string, std::set<std::string>> steps;
  for (const Group& group : groups) {
    const engine::Engine& engine = group.scorer().engine();
    run.host_copies += static_cast<int64_t>(engine.host_copies());
    for (const auto& [step, fabrics] : engine.steps()) steps[step].insert(fabrics.begin(), fabrics.end());
    for (const std::string& fallback : engine.fallbacks()) {
      if (std::ranges::count(run.fallbacks, fallback) == 0) run.fallbacks.push_back(fallback);
    }
  }
  for (const auto& [step, fabrics] : steps) run.steps[step] = fmt::format("{}", fmt::join(fabrics, "+"));
  decoders.describe(run);
  return run;
}

Range start_range(Stream& reference, const FileOptions& options) {
  constexpr std::array kPairings = {"auto", "order", "time", "distorted"};
  const auto flag = [](bool given) { return given ? "on" : "off"; };
  const ConformOptions& conform = options.conform;
  const media::RawFormat& raw = options.raw;
  return {options.first,
          options.end,
          reference.fingerprint(),
          {{"--pair", kPairings[static_cast<size_t>(options.pairing)]},
           {"--offset", options.offset ? std::to_string(*options.offset) : "auto"},
           {"--subsample", std::to_string(options.subsample)},
           {"--scale", conform.width > 0 ? fmt::format("{}x{}", conform.width, conform.height) : ""},
           {"--crop", flag(conform.reshape == ConformOptions::Reshape::kCrop)},
           {"--stretch", flag(conform.reshape == ConformOptions::Reshape::kStretch)},
           {"--strict", flag(conform.strict)},
           {"--allow-damage", flag(options.allow_damage)},
           {"--no-film-grain", flag(!options.film_grain)},
           {"--width", raw.width > 0 ? std::to_string(raw.width) : ""},
           {"--height", raw.height > 0 ? std::to_string(raw.height) : ""},
           {"--pixel-format", raw.pixel_format.empty() ? "420" : raw.pixel_format},
           {"--bit-depth", std::to_string(raw.depth > 0 ? raw.depth : 8)}},
          {}};
}

void finish_range(Range& range, std::deque<Encode>& encodes, const FileOptions& options) {
  int64_t end = 0;
  for (Encode& encode : encodes) {
    range.joints.push_back(encode.joint());
    if (!encode.result().failed()) end = std::max(end, encode.joint().end.value_or(Range::kOpenEnd));
  }
  if (range.first < end || options.allow_empty) return;
  throw InputError("{}: --frames {} starts past the {} frames that can be scored; --allow-empty accepts that",
                   options.reference, range.describe(), end);
}

Report score_once(const metrics::Suite& requested, const FileOptions& options, ThreadPool& pool,
                  bool& can_start_over) {
  Report report;
  report.reading = {
      .raw = options.raw, .allow_damage = options.allow_damage, .film_grain = options.film_grain};
  media::OpenOptions open = report.reading;
  open.chroma =
      std::ranges::any_of(kernels_of(requested), [](const auto* kernel) { return kernel->needs().chroma; });
  constexpr int kFewThreads = 3;
  std::optional<ThreadPool> readers;
  open.pool = options.frame_bytes > 0 ? &readers.emplace(std::min(pool.size(), kFewThreads)) : &pool;
  media::OpenOptions open_reference = open;
  if (options.watch) open_reference.chroma = true;
  Progress progress{options};
  Stream reference(options.reference, open_reference);
  reference.while_waiting(std::cref(progress));
  std::deque<Encode> encodes;
  for (const std::string& path : options.distorted)
    encodes.emplace_back(path, options, open).stream().while_waiting(std::cref(progress));
  open_files(reference, encodes);

  const metrics::Suite suite = choose_suite(requested, reference.info(), options.conform);
  for (Encode& encode : encodes) encode.attempt([&] { encode.prepare(reference, suite); });
  require_survivor(encodes);
  if (options.mergeable) report.range = start_range(reference, options);
  const int64_t first_needed = seek_range(reference, encodes, suite, options);
  require_survivor(encodes);
  const Grouping grouping = sort_into_groups(encodes, options);
  plan::Placer placer(*options.session, workload_of(reference, grouping, kernels_of(suite), options), pool);
  std::deque<Group> groups;
  for (engine::Placement& placement : placer.start())
    groups.emplace_back(reference, grouping[groups.size()], suite, options, std::move(placement), pool);
  pin_reference(reference, groups);
  const Decoders decoders(living_streams(reference, encodes), groups, options, placer.plan());
  placer.note_decoding(decoders.uses_hardware());
  can_start_over = decoders.can_start_over();
  if (options.notice) std::ranges::for_each(suite.choices(), options.notice);
  give_notices(*options.session, options);
  feed(reference, groups, placer, first_needed, options, progress);
  for (Group& group : groups) group.finish();
  placer.finish();
  give_notices(*options.session, options);
  require_survivor(encodes);
  if (report.range) finish_range(*report.range, encodes, options);

  report.reference_path = reference.path();
  report.reference = reference.info();
  report.landmarks = reference.landmarks();
  report.models = suite.models();
  for (Encode& encode : encodes) report.results.push_back(std::move(encode.result()));
  report.headline =
      suite.headline(std::ranges::find(report.results, false, &Result::failed)->agreement.target);
  report.run = describe_run(groups, decoders);
  return report;
}

// Frames that were decoded on a device are lost with it, so the CPU starts over.
Report score_surely(const metrics::Suite& requested, const FileOptions& options, ThreadPool& pool) {
  bool can_start_over = false;
  try {
    return score_once(requested, options, pool, can_start_over);
  } catch (const DeviceError& error) {
    if (!can_start_over) throw;
    FileOptions again = options;
    again.decode = Decode::kCpu;
    again.session->give_up_devices();
    again.notice = nullptr;
    Report report = score_once(requested, again, pool, can_start_over);
    report.run.fallbacks.push_back(fmt::format("the CPU ran everything again, since {}", error.what()));
    return report;
  }
}

}  // namespace

Report score_files(const metrics::Suite& requested, const FileOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  if (std::ranges::count(options.distorted, "-") + (options.reference == "-" ? 1 : 0) > 1) {
    throw UsageError("only one input can be standard input");
  }
  ThreadPool pool(options.threads);
  FileOptions settled = options;
  settled.decode = decode_wish(options);
  std::optional<plan::Session> session;
  if (options.session == nullptr) settled.session = &session.emplace(options.fabric, options.placing, pool);
  Report report = score_surely(requested, settled, pool);
  if (session) report.run.account = session->close();
  session.reset();
  report.run.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace isobit::score
