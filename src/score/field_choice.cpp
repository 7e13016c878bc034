#include "score/field_choice.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/error.h"
#include "score/cursor.h"
#include "score/starts.h"

namespace isobit::score {
namespace {

using Mode = media::FieldFilter::Mode;

constexpr int kDecisiveLead = 8;
constexpr size_t kKeptFrames = 10;

// The encode's rate in hundredths of the reference's.
int64_t relative_rate(const media::StreamInfo& reference, const media::StreamInfo& encode) {
  const bool is_known = reference.frame_rate > 0 && encode.frame_rate > 0;
  return is_known ? std::llround(std::min(100 * encode.frame_rate / reference.frame_rate, 1e6)) : 100;
}

bool is_near(int64_t rate, int64_t hundredths) { return std::abs(rate - hundredths) <= 1; }

bool is_flagged(Stream& stream) { return stream.info().fields != Fields::kProgressive; }

bool shows_fields(const std::vector<Frame>& frames) {
  FieldSigns signs;
  for (size_t i = 1; i + 1 < frames.size(); ++i) signs.see({&frames[i - 1], frames[i], &frames[i + 1]});
  return signs.is_interlaced() && signs.lead() > 1;
}

}  // namespace

media::FieldFilter FieldChooser::choose(Stream& encode) {
  const std::optional<Mode> stated = options_.conform.fields;
  media::FieldFilter filter = stated ? media::FieldFilter{*stated} : choose_by_pictures(encode);
  // A watcher, such as a package's survey, needs one pair for each stored frame.
  if (options_.watch && filter.mode == Mode::kField) filter.mode = Mode::kFrame;
  if (options_.watch && filter.mode == Mode::kFilm) {
    throw InputError(
        "{}: its source is telecined, and a package scores each frame of its source; undo the pulldown "
        "first, as with FFmpeg's fieldmatch and decimate",
        encode.path());
  }
  if (options_.conform.strict && !filter.is_idle()) {
    throw InputError("{}: --strict refuses a conversion: reference {}", encode.path(),
                     media::describe(filter));
  }
  return filter;
}

media::FieldFilter FieldChooser::choose_by_pictures(Stream& encode) {
  constexpr int64_t kFieldRate = 150;
  const int64_t rate = relative_rate(reference_.info(), encode.info());
  const bool is_film_rate = is_near(rate, 80);
  const bool is_same_rate = is_near(rate, 100);
  if (!is_flagged(reference_) && !is_film_rate && std::abs(rate - 200) > 2 && !starts_combed()) return {};
  const Effort effort = effort_for(encode);
  const bool both_flagged = effort == Effort::kFlagged;
  const Survey& found = survey(effort);
  const FieldSigns& signs = found.signs;
  const bool is_interlaced = signs.lead() >= kDecisiveLead || (signs.is_interlaced() && signs.lead() > 1);
  if (!is_interlaced && !(found.is_cut_short && is_flagged(reference_))) {
    if (signs.progressive_frames() >= kDecisiveLead || !is_flagged(reference_) || both_flagged ||
        !is_same_rate)
      return {};
    // The source moves too little to tell, but the encode may show that it went through a deinterlacer.
    const Runs runs = read_runs(encode, found, rate);
    const Shown kept =
        find_kept_rows(runs.source, runs.encode, reference_.info().fields == Fields::kBottomFirst ? 1 : 0);
    if (kept != Shown::kFirstField && kept != Shown::kSecondField) return {};
    return {.mode = Mode::kFrame, .keeps_second = kept == Shown::kSecondField};
  }

  media::FieldFilter filter{rate >= kFieldRate ? Mode::kField : Mode::kFrame};
  if (is_film_rate && (!is_interlaced || signs.is_telecined())) filter.mode = Mode::kFilm;
  if (!is_interlaced) return both_flagged ? media::FieldFilter{} : filter;
  const Fields flagged = is_flagged(reference_) ? reference_.info().fields : Fields::kTopFirst;
  const Fields order = signs.order() != Fields::kProgressive ? signs.order() : flagged;
  if (order != flagged) filter.order = order;

  // No encode at the field rate or at the rate of film has kept the frames woven.
  if (filter.mode != Mode::kFrame) return filter;

  const auto [source, frames] = read_runs(encode, found, rate);
  const bool is_comparable = is_same_rate && same_shape(reference_.info(), encode.info());
  const Shown shown = is_comparable
                          ? find_shown(source, frames, order == Fields::kBottomFirst ? 1 : 0, both_flagged)
                          : Shown::kUnknown;
  if (shown == Shown::kBothFields || (shown == Shown::kUnknown && (both_flagged || shows_fields(frames))))
    return {};
  // Without evidence, an encoder is taken to have followed the flag.
  filter.keeps_second = shown == Shown::kUnknown ? order != flagged : shown == Shown::kSecondField;
  return filter;
}

FieldChooser::Effort FieldChooser::effort_for(Stream& encode) {
  if (!is_flagged(reference_)) return Effort::kSuspected;
  const bool is_same_rate = is_near(relative_rate(reference_.info(), encode.info()), 100);
  return is_flagged(encode) && is_same_rate ? Effort::kFlagged : Effort::kThorough;
}

bool FieldChooser::is_only_flagged(Stream& encode) {
  if (options_.conform.fields || !is_flagged(reference_)) return false;
  const FieldSigns& signs = survey(effort_for(encode)).signs;
  return signs.progressive_frames() > 1 && signs.lead() < kDecisiveLead && !signs.is_interlaced();
}

bool FieldChooser::starts_combed() {
  if (!starts_combed_) {
    const std::optional<NumberedFrame> first = reference_.info().still ? std::nullopt : reference_.peek(0);
    starts_combed_ = first && [](const media::Neighbourhood& alone) {
      return alone.is_combed(alone.combing(0).present);
    }({nullptr, first->frame, nullptr});
  }
  return *starts_combed_;
}

// An interlaced programme may open with bars, a slate or a progressive logo. Damage ends the survey, and is
// left for the run to report.
const FieldChooser::Survey& FieldChooser::survey(Effort effort) {
  const auto [place, is_new] = surveys_.try_emplace(effort);
  Survey& found = place->second;
  if (!is_new) return found;
  const int64_t most_frames = effort == Effort::kThorough ? Cursor::kMostFrames : 256;
  const int most_progressive = effort == Effort::kThorough ? 256 : 2 * kDecisiveLead;
  Cursor cursor(reference_, reference_, 0);
  std::deque<Frame> recent;
  int most_lead = 0;
  uint64_t most_combing = 0;
  try {
    for (int64_t number = 0; most_lead < kDecisiveLead && found.signs.progressive_frames() < most_progressive;
         ++number) {
      if (number == most_frames || cursor.is_out_of_reach(number)) {
        found.is_cut_short = found.signs.progressive_frames() < kDecisiveLead;
        break;
      }
      std::optional<NumberedFrame> given = cursor.next();
      if (!given) break;
      recent.push_back(std::move(given->frame));
      if (recent.size() > kKeptFrames) recent.pop_front();
      if (number < 2) continue;
      const uint64_t combing = found.signs.see({&recent.end()[-3], recent.end()[-2], &recent.back()});
      if (found.signs.lead() <= most_lead && (most_lead > 0 || combing <= most_combing)) continue;
      most_combing = combing;
      most_lead = found.signs.lead();
      found.frames.assign(recent.begin(), recent.end());
      found.first = number + 1 - std::ssize(recent);
    }
  } catch (const InputError&) {
    return found;
  }
  return found;
}

FieldChooser::Runs FieldChooser::read_runs(Stream& encode, const Survey& found, int64_t rate) {
  const double seconds = options_.offset_seconds.value_or(0);
  Start start{options_.offset.value_or(0) + std::llround(seconds * encode.info().frame_rate)};
  const bool is_same_rate = is_near(rate, 100);
  const size_t count = found.frames.size();
  if (options_.asks_pictures() && is_same_rate) {
    const std::vector<Start> starts =
        guess_starts(reference_, encode, found.first + std::ssize(found.frames));
    if (const auto clear = std::ranges::find_if(starts, &Start::is_clear); clear != starts.end())
      start = *clear;
  }
  const int64_t first = (is_same_rate ? found.first : found.first * rate / 100) + start.offset;
  if (first >= 0 || !is_same_rate) return {found.frames, read(encode, std::max<int64_t>(first, 0), count)};
  return {read(reference_, start.moving - start.offset, count), read(encode, start.moving, count)};
}

std::vector<Frame> FieldChooser::read(Stream& stream, int64_t first, size_t count) {
  std::vector<Frame> frames;
  Cursor cursor(stream, reference_, first);
  try {
    for (std::optional<NumberedFrame> given; frames.size() < count && (given = cursor.next());)
      frames.push_back(std::move(given->frame));
  } catch (const InputError&) {
    return frames;
  }
  return frames;
}

}  // namespace isobit::score
