#include "api/scorer.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace isobit::library {
namespace {

constexpr uint32_t kMostVideos = 1024;

// A scorer that is made on a device runs there, but for the steps that --place names.
score::RunOptions on_device(const Device* device, score::RunOptions options) {
  const engine::FabricName& named = options.fabric;
  const plan::Preferences& placing = options.placing;
  if (device == nullptr) return options;

  if (named.kind != "auto" && !device->id().starts_with(named.kind))
    throw UsageError("--fabric {}: the scorer is made on {}", named.kind, device->id());
  for (const auto& [step, name] : placing.places) {
    if (name.kind == "auto" || (name.is_device() && name.id() != device->id()))
      throw UsageError("--place {}={}: the scorer is made on {}", step, name.id(), device->id());
  }
  options.fabric = engine::FabricName::parse(device->id());
  options.placing.device = device->gpu();
  options.placing.frames_on_device = true;
  return options;
}

Options for_frames(Options options) {
  if (options.for_files.empty()) return options;
  throw UsageError("--{} is for files, not for a scorer of frames", *options.for_files.begin());
}

double rate_of(const isobit_scorer_desc& desc) {
  if (std::isfinite(desc.frame_rate) && desc.frame_rate >= 0) return desc.frame_rate;
  throw InputError("frame_rate: {} is not a rate", desc.frame_rate);
}

void append(std::vector<std::string>& lines, const std::vector<std::string>& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

}  // namespace

Scorer::Scorer(std::shared_ptr<Device> device, Options options, const isobit_scorer_desc& desc)
    : device_(std::move(device)),
      options_(for_frames(std::move(options))),
      format_(within("the scorer", [&] { return format_of(desc.format); })),
      frame_rate_(rate_of(desc)),
      suite_(options_.make_suite().for_video(format_, frame_rate_)),
      reference_("reference", desc.format, device_.get(), options_, suite_.compares_displayed_light()) {
  if (desc.videos > kMostVideos) throw InputError("videos: {} is more than {}", desc.videos, kMostVideos);
  for (uint32_t video = 0; video < std::max(desc.videos, 1U); ++video)
    videos_.emplace_back(fmt::format("video {}", video), desc.format, device_.get(), options_,
                         suite_.compares_displayed_light());
  run_.emplace(on_device(device_.get(), options_.files));
  kernels::Offer offer = suite_.pair();
  offer.states_transfer = reference_.common_tags().transfer.has_value();
  start(std::vector(videos_.size(), suite_.for_pair(offer)));
}

void Scorer::start(const std::vector<metrics::Suite>& suites) {
  for (const metrics::Suite& suite : suites_ = suites) suite.check("the scorer");
  run_->clear();
  scorer_ = &run_->add(suites);
  run_->start();
  if (series_.empty() || suites.front().choices() != suite_.choices())
    series_.emplace_back(names_of(scorer_->collector(0).peek(0, 0, run_->threads()), &metrics::Series::name));
  for (const score::View& view : scorer_->views()) {
    const engine::Engine& engine = view.engine();
    most_held_ = std::max(most_held_, static_cast<uint32_t>(engine.most_frames_held()));
    flushed_held_ = std::max<uint64_t>(flushed_held_, std::max(engine.history(), engine.distorted_history()));
  }
}

// Only the first frames show each video's own format, on which a form or an option may depend.
void Scorer::fit_to_first_frames() {
  Format common = format_;
  common.colour = reference_.common_tags().applied_to(common.colour);
  std::vector<metrics::Suite> suites;
  for (const Feed& feed : videos_) {
    const Format& own = feed.frames() > 0 ? feed.info().format : common;
    kernels::Offer offer = {reference_.info().format, own, common, frame_rate_};
    offer.states_transfer = reference_.common_tags().transfer.has_value();
    suites.push_back(suite_.for_pair(offer));
  }
  for (const metrics::Suite& suite : suites) suite.check("the scorer");
  const auto differs = [&](const metrics::Suite& suite) {
    return suite.forms() != suite_.forms() || suite.kernels() != suite_.kernels();
  };
  if (std::ranges::any_of(suites, differs)) start(suites);
}

void Scorer::stop() {
  scorer_ = nullptr;
  run_.reset();
}

isobit_scorer_info Scorer::describe() const {
  return {0, most_held_, flushed_held_, static_cast<uint64_t>(reference_.frames()), series_.back().view()};
}

template <class Step>
void Scorer::advance(const Step& step) {
  if (failure_) std::rethrow_exception(failure_);
  if (report_) throw UsageError("the scorer has finished");
  try {
    step();
  } catch (...) {
    failure_ = std::current_exception();
    stop();
    throw;
  }
}

Feed& Scorer::feed_of(uint32_t video) {
  if (video >= videos_.size())
    throw UsageError("there is no video {}: the scorer has {}", video, videos_.size());
  return videos_[video];
}

void Scorer::add(const isobit_frame* reference, std::span<isobit_frame* const> distorted) {
  if (std::ranges::all_of(videos_, &Feed::ended)) throw UsageError("every video has ended");
  const int64_t number = reference_.frames();
  const engine::AnyFrame source = reference_.admit(reference);
  size_t host_frames = std::holds_alternative<Frame>(source) ? 1 : 0;
  std::vector<std::optional<engine::AnyFrame>> encodes(videos_.size());
  for (size_t video = 0; video < videos_.size(); ++video) {
    if (videos_[video].ended() && distorted[video] == nullptr) continue;
    if (std::holds_alternative<Frame>(
            encodes[video].emplace(videos_[video].admit(distorted[video], &reference_))))
      ++host_frames;
  }
  if (number == 0) fit_to_first_frames();
  reference_.follow(source, suites_.front().forms());
  for (size_t video = 0; video < videos_.size(); ++video) {
    if (encodes[video])
      videos_[video].follow(*encodes[video], suites_[video].listed_forms(options_.files.conform.strict));
  }
  within(fmt::format("frame {} on {}", number, device_ ? device_->id() : "the host"),
         [&] { scorer_->add(source, encodes, number); });
  if (device_ && scorer_->device()) device_->host_copies += host_frames;
}

void Scorer::submit(const isobit_frame* reference, isobit_frame* const* distorted, size_t count) {
  advance([&] {
    if (count != videos_.size()) throw UsageError("{} distorted frames for {} videos", count, videos_.size());
    add(reference, {&required(distorted, "distorted"), count});
  });
}

void Scorer::end_video(uint32_t video) {
  Feed& feed = feed_of(video);
  advance([&] { feed.end(); });
}

void Scorer::flush() {
  advance([&] { scorer_->drain(); });
}

score::Result Scorer::finish_video(size_t video) const {
  const Feed& feed = videos_[video];
  score::Result result;
  result.path = feed.name();
  if (feed.frames() == 0) {
    result.error = feed.name() + ": it has no frames";
    return result;
  }
  result.stream = feed.info();
  result.agreement.target = suites_[video].lead_form();
  result.scores = scorer_->finish(video);
  for (int64_t frame = 0; frame < feed.frames(); frame += options_.files.subsample) {
    result.frames.push_back(frame);
    if (frame_rate_ > 0) result.seconds.push_back(static_cast<double>(frame) / frame_rate_);
  }

  for (const std::string& step : reference_.conversions()) result.conversions.push_back("reference " + step);
  append(result.conversions, feed.conversions());
  result.extent = {.frame_rate = frame_rate_,
                   .seconds = frame_rate_ > 0 ? static_cast<double>(feed.frames()) / frame_rate_ : 0};
  if (feed.frames() < reference_.frames())
    result.events.push_back({.first = feed.frames(), .frames = reference_.frames() - feed.frames()});
  for (const Feed* input : {&reference_, &feed})
    append(result.findings[score::Topic::kDeviceCopies], input->warnings());
  result.list_warnings();
  return result;
}

score::Report Scorer::make_report() {
  if (reference_.frames() == 0) throw UsageError("no frame was submitted");
  score::Report report;
  report.reference_path = reference_.name();
  report.reference = reference_.info();
  report.reference.frame_rate = frame_rate_;
  report.models = suites_.front().models();
  report.headline = suites_.front().headline();
  for (size_t video = 0; video < videos_.size(); ++video) report.results.push_back(finish_video(video));
  report.run = run_->finish();
  return report;
}

std::shared_ptr<Report> Scorer::finish() {
  const auto no_pictures = [](const score::Result&,
                              std::span<const int64_t>) -> std::vector<std::array<Frame, 2>> {
    throw InputError("the frames were the caller's, and are gone");
  };
  advance([&] { report_ = std::make_shared<Report>(make_report(), options_, no_pictures); });
  stop();
  return report_;
}

uint64_t Scorer::ready(uint32_t video) {
  const Feed& feed = feed_of(video);
  if (report_) return feed.frames();
  advance([&] { scorer_->poll(); });
  return scorer_->collector(video).settled();
}

std::optional<double> Scorer::score(uint32_t video, uint64_t frame, const std::string& series) {
  const auto name = std::ranges::find(series_.back().strings(), series);
  if (name == series_.back().strings().end()) throw UsageError("this run has no series {}", series);
  const uint64_t step = options_.files.subsample;
  if (frame % step != 0) throw UsageError("frame {} is one that --subsample {} drops", frame, step);
  if (frame >= ready(video)) {
    const Feed& feed = videos_[video];
    if ((!report_ && !feed.ended()) || std::cmp_less(frame, feed.frames())) return std::nullopt;
    throw UsageError("{} has no frame {}: it ended after {}", feed.name(), frame, feed.frames());
  }
  if (report_) return report_->series(video, series).values[frame / step];
  if (peek_.series.empty() || peek_.video != video || peek_.frame != frame)
    peek_ = {video, frame, scorer_->collector(video).peek(frame, frame + 1, run_->threads())};
  return peek_.series[name - series_.back().strings().begin()].values.front();
}

}  // namespace isobit::library

using namespace isobit::library;

isobit_status isobit_scorer_create(isobit_device* device, const isobit_options* options,
                                   const isobit_scorer_desc* desc, isobit_scorer** scorer) {
  return guard([&] {
    isobit_scorer*& made = required(scorer, "the place for the scorer");
    made = new isobit_scorer(device_of(device), Options::from(options), read_sized(desc, "desc"));
  });
}

void isobit_scorer_release(isobit_scorer* scorer) { delete scorer; }

isobit_status isobit_scorer_submit(isobit_scorer* scorer, isobit_frame* reference,
                                   isobit_frame* const* distorted, size_t count) {
  return guard([&] { required(scorer, "scorer").submit(reference, distorted, count); });
}

isobit_status isobit_scorer_end_video(isobit_scorer* scorer, uint32_t video) {
  return guard([&] { required(scorer, "scorer").end_video(video); });
}

isobit_status isobit_scorer_flush(isobit_scorer* scorer) {
  return guard([&] { required(scorer, "scorer").flush(); });
}

isobit_status isobit_scorer_finish(isobit_scorer* scorer, isobit_report** report) {
  return guard([&] {
    isobit_report*& made = required(report, "the place for the report");
    made = new isobit_report{required(scorer, "scorer").finish()};
  });
}

isobit_status isobit_scorer_describe(const isobit_scorer* scorer, isobit_scorer_info* info) {
  return guard([&] { write_sized(info, required(scorer, "scorer").describe(), "info"); });
}

isobit_status isobit_scorer_ready(isobit_scorer* scorer, uint32_t video, uint64_t* frames) {
  return guard([&] { required(frames, "frames") = required(scorer, "scorer").ready(video); });
}

isobit_status isobit_scorer_score(isobit_scorer* scorer, uint32_t video, uint64_t frame, const char* series,
                                  double* value) {
  return guard([&] {
    double& place = required(value, "value");
    const std::optional<double> found =
        required(scorer, "scorer").score(video, frame, required_text(series, "series"));
    if (found) place = *found;
    return found ? ISOBIT_OK : ISOBIT_PENDING;
  });
}
