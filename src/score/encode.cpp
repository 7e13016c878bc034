#include "score/encode.h"

#include <algorithm>
#include <utility>

#include <fmt/ranges.h>

#include "base/sha256.h"
#include "score/colour_choice.h"

namespace isobit::score {
namespace {

Opening read_opening(Stream& stream, const Framing& framing, const media::OpenOptions& options) {
  if (!stream.info().can_reopen()) {
    throw InputError("{}: --offset auto reads each input twice, so it cannot take a pipe", stream.path());
  }
  Stream again(stream.location(), options);
  again.start();
  Opening opening;
  while (opening.frames.size() < Opening::kFrames) {
    const std::optional<NumberedFrame> given = again.next();
    if (!given) break;
    opening.thumbnails.emplace_back(framing.apply(given->frame).picture);
    opening.frames.push_back({given->number, given->seconds});
  }
  return opening;
}

void append(std::vector<std::string>& lines, const std::vector<std::string>& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

}  // namespace

Encode::Encode(const media::Location& location, const FileOptions& options, const media::OpenOptions& open)
    : options_(options),
      open_(open),
      stream_(location, open),
      pairer_(options.pairing, [this] { return next_frame(); }) {
  result_.path = location.name;
}

void Encode::fail(const std::string& error) {
  tail_start_.reset();
  ended_ = true;
  stream_.close();
  result_ = {};
  result_.path = stream_.path();
  result_.error = error;
}

void Encode::prepare(Stream& reference, const metrics::Suite& suite) {
  reference_ = &reference;
  agreement_ = agree(reference.info(), stream_.info(), stream_.path(), options_.conform);
  offset_ = options_.offset
                ? *options_.offset
                : find_offset(read_opening(reference, agreement_.reference, open_),
                              read_opening(stream_, agreement_.distorted, open_), options_.pairing);
  Sampler sampler(reference, stream_, options_.pairing, offset_);
  const std::vector<std::string> colour_steps = choose_colour(
      reference, stream_, options_.conform, {.chroma = suite.reads_chroma()}, sampler, agreement_);
  suite_ = suite.for_pair(agreement_.offer(reference.info(), stream_.info()));
  agreement_.target = suite_->lead_form();
  const bool hdr_alone = stream_.info().format.colour.is_hdr() && !reference.info().format.colour.is_hdr();
  suite_->check(options_.conform.width > 0 ? "--scale" : hdr_alone ? stream_.path() : reference.path());
  if (options_.prepared) options_.prepared(stream_.path(), *suite_);
  if (options_.mergeable) joint_.fingerprint = stream_.fingerprint();
  fitting_.emplace(stream_.path(), stream_.info(), agreement_.distorted, suite_->forms(), options_.conform,
                   colour_steps);
}

std::optional<NumberedFrame> Encode::next_frame() {
  std::optional<NumberedFrame> given = stream_.next();
  while (given && given->number < offset_) given = stream_.next();
  return given;
}

void Encode::require_clocks(const NumberedFrame& reference, const NumberedFrame& distorted) const {
  const bool by_time = options_.pairing == Pairing::kTime || options_.pairing == Pairing::kDistorted;
  if (!by_time || (reference.seconds && distorted.seconds)) return;
  throw InputError("{}: --pair {} needs times, and {} has none", stream_.path(),
                   options_.pairing == Pairing::kTime ? "time" : "distorted",
                   distorted.seconds ? "the reference" : "it");
}

const NumberedFrame* Encode::match(const NumberedFrame& reference) {
  if (ended_) return nullptr;
  const NumberedFrame* given = pairer_.match(reference);
  if (given == nullptr) {
    tail_start_ = reference.number;
    note_extent(stream_.length());
    end("shorter");
    return nullptr;
  }
  require_clocks(reference, *given);
  matched_ = given->number;
  cadence_.see(fresh(), given->seconds.value_or(0), pairer_.next_seconds());
  if (reference.number < options_.end) note_extent(stream_.length());
  if (counts()) {
    ++pairs_;
    reached_ = reference.number + 1;
  }
  return given;
}

std::optional<engine::AnyFrame> Encode::pair(const NumberedFrame& reference, const engine::AnyFrame& framed,
                                             Thumbnailer& thumbnailer) {
  const NumberedFrame* given = match(reference);
  if (given == nullptr || !fitting_) return std::nullopt;
  if (given->skipped) {
    throw InputError("{}: the frames' times are not those of the packets, so give --no-seek", stream_.path());
  }
  engine::AnyFrame frame = fitting_->apply(*given);
  watch_.see(reference.number - start(), reference.number, framed, frame, fresh(), thumbnailer);
  if (options_.mergeable && counts()) mark_seams(reference, *given, framed, frame, thumbnailer);
  return frame;
}

void Encode::mark_seams(const NumberedFrame& reference, const NumberedFrame& distorted,
                        const engine::AnyFrame& framed, const engine::AnyFrame& fitted,
                        Thumbnailer& thumbnailer) {
  const auto describe_frame = [&](const NumberedFrame& given, const engine::AnyFrame& frame) {
    return fmt::format("{} {} {};", given.number, given.seconds.value_or(0), thumbnailer.make(frame).cells());
  };
  for (const auto& [seam, frame] :
       {std::pair(&joint_.opening, options_.first), {&joint_.closing, options_.end}}) {
    if (seam->empty() && reference.number >= frame)
      *seam = sha256(describe_frame(reference, framed) + describe_frame(distorted, fitted));
  }
}

void Encode::keep(const NumberedFrame& reference) {
  result_.frames.push_back(reference.number);
  if (reference.seconds) result_.seconds.push_back(*reference.seconds);
  const int64_t shift = matched_ - reference.number;
  if (result_.matches.empty() || result_.matches.back().shift != shift) {
    result_.matches.push_back({reference.number, shift});
  }
}

void Encode::end(const char* comparison) {
  ended_ = true;
  comparison_ = comparison;
  joint_.end = reached_;
  stream_.close();
}

void Encode::reference_ended() {
  if (ended_) return;
  const bool longer = pairer_.outlasts_reference();
  note_extent(stream_.measure(Range::kOpenEnd));
  end(longer ? "longer" : nullptr);
}

// A video without times is taken to have the reference's rate.
void Encode::note_extent(const Stream::Length& length) {
  const double rate = length.rate > 0 ? length.rate : reference_->length().rate;
  const auto frames = static_cast<double>(length.frames);
  result_.extent = {length.bytes, frames > 0 ? 8 * static_cast<double>(length.bytes) / frames * rate : 0,
                    rate, rate > 0 ? frames / rate : 0};
}

// A range looks a little past its end, so that ranges which stop where the encode does merge into a failure.
int64_t Encode::frames_to_count() const {
  constexpr int64_t kBeyond = 64;
  return std::min(options_.end, Range::kOpenEnd - kBeyond) + kBeyond;
}

bool Encode::follows_tail() const {
  return tail_start_ && (!tail_.has_moved() ||
                         (!reference_->info().can_reopen() && reference_->count() < frames_to_count()));
}

void Encode::see_tail(const NumberedFrame& reference, Thumbnailer& thumbnailer) {
  if (!tail_start_ || tail_.has_moved()) return;
  const Thumbnail thumbnail =
      reference.on_device ? thumbnailer.make(*reference.on_device) : Thumbnail(reference.frame.picture);
  tail_.see({thumbnail.cells().begin(), thumbnail.cells().end()});
}

void Encode::list_events() {
  if (options_.pairing != Pairing::kDistorted) joint_.events = cadence_.gaps(start());
  if (tail_start_) {
    joint_.reference_frames = reference_->measure(frames_to_count()).frames;
    const int64_t frames = joint_.reference_frames - *tail_start_;
    // At a lower rate, the reference's last frames may be too few to get one of the encode's.
    if (frames >= cadence_.usual_frames() && !tail_.is_still())
      joint_.events.push_back({.first = *tail_start_, .frames = frames});
  }
  for (const Event& event : joint_.events) {
    const int64_t first = std::max(event.first, options_.first);
    const int64_t end = std::min(event.end(), options_.end);
    if (first < end) result_.events.push_back({event.kind, first, end - first});
  }
}

void Encode::add_pairing_warnings() {
  Findings& findings = result_.findings;
  if (!options_.offset && offset_ != 0)
    findings[Topic::kOffset].push_back(fmt::format("--offset auto chose {}", offset_));
  if (std::optional<std::string> warning = pairer_.warning())
    findings[Topic::kPairing].push_back(std::move(*warning));
  if (const std::optional<LagWatch::Lag> lag = watch_.finish(ended_)) {
    const int size = std::abs(lag->frames);
    findings[Topic::kLag].push_back(fmt::format(
        "near frame {} it matches the reference much better {} frame{} {}; if it does throughout, give "
        "--offset {} or --offset auto",
        lag->frame, size, size == 1 ? "" : "s", lag->frames > 0 ? "later" : "earlier",
        offset_ - lag->frames));
  }
  if (comparison_ != nullptr) {
    findings[Topic::kLength].push_back(
        fmt::format("it is {} than the reference; only the {} frames in common count", comparison_, pairs_));
  }
}

void Encode::describe(const Fitting& reference_fitting) {
  if ((options_.mergeable ? pairs_ == 0 : result_.frames.empty()) || !fitting_) {
    throw InputError("{}: it has {} frames in common with the reference, and none of them is to be scored",
                     stream_.path(), pairs_);
  }
  result_.stream = stream_.info();

  result_.agreement = agreement_;
  result_.landmarks = stream_.landmarks();
  for (const std::string& step : reference_fitting.conversions())
    result_.conversions.push_back("reference " + step);
  append(result_.conversions, fitting_->conversions());
  Findings& findings = result_.findings;
  std::ranges::move(reference_->warnings("the reference"), &findings[Topic::kReferenceTags]);
  std::ranges::move(stream_.warnings("it"), &findings[Topic::kTags]);

  add_pairing_warnings();
  list_events();
}

}  // namespace isobit::score
