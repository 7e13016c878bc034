#include "score/matcher.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/sha256.h"
#include "score/inputs.h"

namespace isobit::score {
namespace {

// A large file's fingerprint is of samples only, so the time of its last change is added.
std::string identity_of(Stream& stream, const std::string& fingerprint,
                        const std::optional<media::Window>& window) {
  std::error_code ignored;
  auto changed = std::filesystem::file_time_type::min();
  for (const std::string& file : files_behind(stream.path()))
    changed = std::max(changed, std::filesystem::last_write_time(file, ignored));
  const media::StreamInfo& info = stream.info();
  return fmt::format("{} {} {} {} {} {};", fingerprint, changed.time_since_epoch().count(),
                     info.format.describe(), info.pixel_format, fmt::join(info.conversions, ","),
                     window ? media::describe_crop(info.format, *window) : "");
}

}  // namespace

Matcher::Matcher(Stream& stream, const FileOptions& options)
    : options_(options), stream_(stream), pairer_(options.pairing, [this] { return next_frame(); }) {}

void Matcher::choose_pairing(const KnownAlignment& known) {
  if (!options_.asks_pictures()) {
    offset_ = options_.offset_seconds ? frames_in(*options_.offset_seconds) : options_.offset.value_or(0);
    return;
  }
  if (!known.fingerprints.empty() && known.fingerprints != reference_->fingerprint() + stream_.fingerprint())
    throw InputError("{}: the report that --alignment names is of other videos", stream_.path());
  if (known.alignment) return adopt(*known.alignment);
  if (options_.mergeable && has_files()) {
    const ConformOptions& conform = options_.conform;
    outcome_.stored = StoredAlignment(fmt::format(
        "{} {} {}x{} {} {} {}", identity_of(*reference_, reference_->fingerprint(), conform.reference_window),
        identity_of(stream_, joint_.fingerprint, conform.distorted_window), conform.width, conform.height,
        static_cast<int>(conform.reshape), options_.allow_damage, options_.film_grain));
    if (const std::optional<align::Alignment> stored = outcome_.stored.recall()) adopt(*stored);
  }
}

void Matcher::prepare(Stream& reference, const KnownAlignment& known) {
  reference_ = &reference;
  if (options_.mergeable) joint_.fingerprint = stream_.fingerprint();
  choose_pairing(known);
  start_ = std::max<int64_t>(start_, -offset_);
}

Sampler Matcher::make_sampler() const {
  if (followed_ == nullptr) return {*reference_, stream_, options_.pairing, offset_};
  return {*reference_, stream_, start_, [&map = *followed_](int64_t frame) {
            return map.has(frame) ? std::optional(map[frame]) : std::nullopt;
          }};
}

void Matcher::abandon() {
  tail_start_.reset();
  ended_ = abandoned_ = true;
  stream_.close();
}

void Matcher::start_checking(const Agreement& agreement) {
  agreement_ = &agreement;
  if (!options_.asks_pictures() || joint_.alignment) return;
  if (!has_files()) {
    if (options_.pairing != Pairing::kAuto || options_.search == Search::kOnly)
      throw InputError("{}: this run must read each input twice, so it cannot take a pipe", stream_.path());
    look_ahead_.emplace(*reference_, stream_, agreement);
    return;
  }
  // Two stills have only one way to pair.
  if (reference_->info().frames == 1 && stream_.info().frames == 1) return;
  first_wanted_ = Witness::first_needed(options_.first, reference_->info().frames);
  witness_.emplace(agreement_->target, first_wanted_, options_.end, [this](const NumberedFrame& given) {
    return printer_.print(agreement_->distorted.apply(given));
  });
}

void Matcher::adopt(const align::Alignment& alignment) {
  if (options_.pairing != Pairing::kAuto) {
    const int64_t first = alignment.map.first();
    offset_ = static_cast<int>(alignment.map[first] - first);
    // Only this much of it is followed, and handed on to other ranges.
    joint_.alignment.emplace().map.add(first, first + offset_);
    return;
  }
  const align::Map& map = joint_.alignment.emplace(alignment).map;
  ended_ = options_.search == Search::kOnly;
  if (map.empty() || ended_) return;
  start_ = map.first();
  follow(map);
}

void Matcher::follow(const align::Map& map) {
  if (options_.conform.strict)
    throw InputError("{}: --strict refuses to have it {}", stream_.path(), kAlignedNote);
  followed_ = &map;
  pairer_.follow(map);
}

// They are counted in the video that starts with them: by its frames' times, or failing those by its rate.
int Matcher::frames_in(double seconds) {
  Stream& longer = seconds > 0 ? stream_ : *reference_;
  const double rate = longer.info().frame_rate;
  if (rate <= 0 && seconds != 0)
    throw InputError("{}: it has no frame rate, so give --offset in frames", longer.path());
  auto frames = static_cast<int>(std::min(std::round(std::abs(seconds) * rate), 1e9));
  for (int frame = 0; const std::optional<NumberedFrame> given = longer.sketch(frame); ++frame) {
    if (!given->seconds) break;
    if ((std::abs(seconds) - *given->seconds) * rate > 0.5) continue;
    frames = frame;
    break;
  }
  return seconds > 0 ? frames : -frames;
}

void Matcher::find_start() {
  look_ahead_->settle(0);
  start_ = look_ahead_->alignment().map.first();
}

Pairer Matcher::make_pairer(Pairer::Supply supply) const {
  Pairer pairer(options_.pairing, std::move(supply));
  if (followed_ != nullptr) pairer.follow(*followed_);
  return pairer;
}

bool Matcher::is_given_up() const {
  if (options_.search == Search::kOnly) return true;
  return witness_ && (options_.is_whole() ? witness_->is_hopeless() : witness_->doubt().has_value());
}

// A range sees too little to search in.
bool Matcher::searches() const { return witness_ && witness_->doubt() && options_.is_whole(); }

std::optional<NumberedFrame> Matcher::next_frame() {
  std::optional<NumberedFrame> given = stream_.next();
  while (given && given->number < offset_) given = stream_.next();
  if (given && witness_) witness_->see_read(*given);
  return given;
}

void Matcher::require_clocks(const NumberedFrame& reference, const NumberedFrame& distorted) const {
  const bool by_time = options_.pairing == Pairing::kTime || options_.pairing == Pairing::kDistorted;
  if (!by_time || (reference.seconds && distorted.seconds)) return;
  throw InputError("{}: --pair {} needs times, and {} has none", stream_.path(),
                   options_.pairing == Pairing::kTime ? "time" : "distorted",
                   distorted.seconds ? "the reference" : "it");
}

const NumberedFrame* Matcher::match(const NumberedFrame& reference) {
  if (ended_) return nullptr;
  if (look_ahead_) {
    look_ahead_->settle(reference.number);
    if (look_ahead_->has_moved()) follow(look_ahead_->alignment().map);
  }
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

void Matcher::mark_seams(const NumberedFrame& reference, const NumberedFrame& distorted) {
  if (!options_.mergeable || !counts()) return;
  const auto describe_frame = [&](const NumberedFrame& given, const Framing& framing) {
    return fmt::format("{} {} {};", given.number, given.seconds.value_or(0),
                       printer_.print(framing.apply(given)).cells());
  };
  for (const auto& [seam, frame] :
       {std::pair(&joint_.opening, options_.first), {&joint_.closing, options_.end}}) {
    if (seam->empty() && reference.number >= frame)
      *seam = sha256(describe_frame(reference, agreement_->reference) +
                     describe_frame(distorted, agreement_->distorted));
  }
}

void Matcher::end(const char* comparison) {
  ended_ = true;
  comparison_ = comparison;
  joint_.end = reached_;
  stream_.close();
}

void Matcher::reference_ended() {
  if (ended_) return;
  const bool longer = pairer_.outlasts_reference();
  while (searches() && next_frame()) {
    if (options_.progress) options_.progress(pairs_, reference_->info().frames);
  }
  note_extent(stream_.measure(Range::kOpenEnd));
  end(longer ? "longer" : nullptr);
}

// A video without times is taken to have the reference's rate.
void Matcher::note_extent(const Stream::Length& length) {
  const double rate = length.rate > 0 ? length.rate : reference_->length().rate;
  const auto frames = static_cast<double>(length.frames);
  extent_ = {length.bytes, frames > 0 ? 8 * static_cast<double>(length.bytes) / frames * rate : 0, rate,
             rate > 0 ? frames / rate : 0};
}

// A range looks a little past its end, so that ranges which stop where the encode does merge into a failure.
int64_t Matcher::frames_to_count() const {
  constexpr int64_t kBeyond = 64;
  return std::min(options_.end, Range::kOpenEnd - kBeyond) + kBeyond;
}

bool Matcher::follows_tail() const {
  return tail_start_ && (searches() || !tail_.has_moved() ||
                         (!reference_->info().can_reopen() && reference_->count() < frames_to_count()));
}

void Matcher::see_tail(const NumberedFrame& reference) {
  if (!tail_start_ || (tail_.has_moved() && !searches())) return;
  const align::Print print = printer_.print(agreement_->reference.apply(reference));
  tail_.see(print);
  if (witness_) witness_->see_tail(reference, print);
}

// The videos' own estimates do, as a wrong one costs only a search.
bool Matcher::may_be_out_of_step() {
  if (tail_start_) return reference_->measure(frames_to_count()).frames > options_.first;
  const media::StreamInfo& reference = reference_->info();
  const media::StreamInfo& own = stream_.info();
  if (reference.frames == 0 || own.frames == 0 || !witness_->has_pairs()) return false;
  if (reference.frame_rate <= 0 || own.frame_rate <= 0) return reference.frames != own.frames;
  if (std::abs(reference.frame_rate / own.frame_rate - 1) > 0.01) return true;
  const double seconds = static_cast<double>(reference.frames) / reference.frame_rate -
                         static_cast<double>(own.frames) / own.frame_rate;
  return std::abs(seconds) * std::min(reference.frame_rate, own.frame_rate) > 0.75;
}

// Where a range's pictures are too alike to tell, a slip before it or in it shows only in the videos'
// lengths or rates.
bool Matcher::conclude() {
  if (witness_ && options_.is_whole()) {
    if (searches()) {
      joint_.alignment = witness_->search({reference_->info().frame_rate, stream_.info().frame_rate});
    } else if (is_given_up()) {
      joint_.alignment.emplace();
    }
    outcome_.is_done = !is_given_up() && !(joint_.alignment && joint_.alignment->moves());
  } else if (witness_) {
    outcome_.is_done = !witness_->doubt() && (witness_->ends_confirmed() || !may_be_out_of_step());
    outcome_.doubt = witness_->doubt().value_or(options_.first);
  }
  return outcome_.is_done && options_.search != Search::kOnly;
}

void Matcher::list_events(Result& result) {
  if (options_.pairing != Pairing::kDistorted) joint_.events = cadence_.gaps(start());
  if (tail_start_) {
    joint_.reference_frames = reference_->measure(frames_to_count()).frames;
    const int64_t frames = joint_.reference_frames - *tail_start_;
    // At a lower rate, the reference's last frames may be too few to get one of the encode's.
    if (frames >= cadence_.usual_frames()) {
      const int64_t moving = tail_.is_still() ? tail_.lead() : frames;
      if (moving > 0) joint_.events.push_back({.first = *tail_start_, .frames = moving});
      if (moving < frames)
        joint_.events.push_back({.first = *tail_start_ + moving, .frames = frames - moving, .still = true});
    }
  }
  if (look_ahead_) {
    const std::vector<align::Event>& found = look_ahead_->alignment().events;
    joint_.events.insert(joint_.events.end(), found.begin(), found.end());
    sort(joint_.events);
  }
  result.add_events(joint_.events, options_.first, options_.end);
  if (joint_.alignment) result.add_events(joint_.alignment->events, options_.first, options_.end);
}

void Matcher::add_warnings(Findings& findings) const {
  if (options_.asks_pictures() && offset_ != 0)
    findings[Topic::kOffset].push_back(fmt::format("--offset auto chose {}", offset_));
  if (std::optional<std::string> warning = pairer_.warning())
    findings[Topic::kPairing].push_back(std::move(*warning));
  const align::Alignment* alignment = look_ahead_        ? &look_ahead_->alignment()
                                      : joint_.alignment ? &*joint_.alignment
                                                         : nullptr;
  if (alignment != nullptr && alignment->unmatched) {
    findings[Topic::kUnmatched].push_back(fmt::format(
        "its pictures do not match the reference's near frame {}, and a search found none that do, "
        "so they are paired by time",
        *alignment->unmatched));
  }
  if (comparison_ != nullptr) {
    findings[Topic::kLength].push_back(
        fmt::format("it is {} than the reference; only the {} frames in common count", comparison_, pairs_));
  }
}

void Matcher::describe(Result& result) {
  result.extent = extent_;
  if (followed_ != nullptr) result.conversions.emplace_back(kAlignedNote);
  add_warnings(result.findings);
  list_events(result);
}

}  // namespace isobit::score
