#include "score/starts.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "align/clock.h"
#include "base/error.h"
#include "score/cursor.h"

namespace isobit::score {
namespace {

// A stretch of so many frames is looked for, by its changes over one frame and over kSpan.
constexpr int64_t kStretch = 32;
constexpr int64_t kSpan = 8;
// The search goes this far past a place that fits, since a steady pan fits for a while before its best.
constexpr int64_t kOvershoot = 128;

// A video's fingerprints, which are read as they are asked for.
class Reel {
 public:
  Reel(Stream& stream, Stream& reference) : stream_(stream), cursor_(stream, reference, 0) {}

  bool has(int64_t frame) {
    while (!ended_ && track_.size() <= frame) read();
    return frame < track_.size();
  }
  bool lasts_until(int64_t when) {
    while (!ended_ && clock_.time(track_.size() - 1) < when) read();
    return clock_.time(track_.size() - 1) + align::Clock::kRounding >= when;
  }
  const align::Clock& clock() const { return clock_; }
  // By the file's estimate, or 0.
  double seconds() const {
    const media::StreamInfo& info = stream_.info();
    return info.frame_rate > 0 ? static_cast<double>(info.frames) / info.frame_rate : 0;
  }

 private:
  void read() try {
    const std::optional<NumberedFrame> given = cursor_.next();
    ended_ = !given || given->number >= Cursor::kMostFrames;
    if (ended_) return;
    const double rate = stream_.info().frame_rate > 0 ? stream_.info().frame_rate : 25;
    track_.add(align::Print(given->frame.picture),
               given->seconds.value_or(static_cast<double>(given->number) / rate));
  } catch (const InputError&) {
    ended_ = true;
  }

  Stream& stream_;
  Cursor cursor_;
  align::Track track_;
  align::Clock clock_{track_, true};
  bool ended_ = false;
};

// Some frames of one video that move, to be found in the other. A place is the other's frame that goes with
// this one's very first.
class MovingStretch {
 public:
  static std::optional<MovingStretch> first_of(Reel& own, Reel& other, int64_t patience) {
    for (int64_t first = 0; patience > 0 && own.has(first + kSpan); ++first) {
      const align::Print& print = own.clock().print(first);
      if (print.is_flat()) continue;
      --patience;
      align::Motion motion;
      const align::Print& later = own.clock().print(first + kSpan);
      motion.add(print, later, print, later);
      if (!motion.is_clear()) continue;
      own.has(first + kStretch - 1);
      return MovingStretch(own.clock(), other, first);
    }
    return std::nullopt;
  }

  int64_t first() const { return first_; }
  // Whether the other video lasts long enough.
  bool can_lie_at(int64_t place) const {
    return place >= 0 && other_.has(place) && other_.lasts_until(time_of(end_ - 1, place));
  }

  align::Motion motion_at(int64_t place) const {
    align::Motion motion;
    for (const int64_t span : {int64_t{1}, kSpan}) {
      for (int64_t frame = first_ + span; frame < end_; ++frame)
        motion.add(own_.print(frame - span), own_.print(frame), partner(frame - span, place),
                   partner(frame, place));
    }
    return motion;
  }

  // The mean logarithm of the residuals. A cut counts as any other frame does, whereas it rules the motion.
  int64_t unlikeness_at(int64_t place) const {
    int64_t sum = 0;
    for (int64_t frame = first_; frame < end_; ++frame)
      sum += align::log_of(own_.print(frame).residual(partner(frame, place)));
    return sum / (end_ - first_);
  }

 private:
  MovingStretch(const align::Clock& own, Reel& other, int64_t first)
      : own_(own), other_(other), first_(first), end_(std::min(first + kStretch, own.size())) {}

  int64_t time_of(int64_t frame, int64_t place) const {
    return other_.clock().time(place) + own_.time(frame) - own_.time(0);
  }
  const align::Print& partner(int64_t frame, int64_t place) const {
    return other_.clock().print(other_.clock().nearest(time_of(frame, place)));
  }

  const align::Clock& own_;
  Reel& other_;
  int64_t first_;
  int64_t end_;
};

struct Sighting {
  int64_t place = 0;
  int64_t misfit = INT64_MAX;
  int64_t moving = 0;
  bool is_sure = false;  // Whether no other place needs trying.
  bool is_clear = false;
};

Sighting find_start_of(Reel& own, Reel& other, int64_t patience) {
  const std::optional<MovingStretch> stretch = MovingStretch::first_of(own, other, patience);
  if (!stretch || !stretch->can_lie_at(0)) return {};
  // Until something fits, it goes as far as a video that is a part of the other could start.
  const double spare = own.seconds() > 0 && other.seconds() > 0 ? other.seconds() - own.seconds() : HUGE_VAL;
  Sighting best;
  for (int64_t place = 0, until = kOvershoot; place <= until && !best.is_sure && stretch->can_lie_at(place);
       ++place) {
    const int64_t misfit = stretch->motion_at(place).misfit();
    if (misfit < best.misfit) best = {place, misfit, stretch->first()};
    const bool fits = 2 * best.misfit < align::Motion::kUnrelated;
    const auto seconds = static_cast<double>(other.clock().time(place) - other.clock().time(0)) / 1e6;
    if (fits ? place == best.place : seconds < spare) until = place + kOvershoot;
    // A fit that is lost within a few frames is no chance.
    best.is_sure = place > best.place + 1 && place <= best.place + kSpan && misfit > 8 * best.misfit;
  }
  if (best.place == 0) return best;
  for (const int64_t place : {best.place - 1, best.place + 1}) {
    if (stretch->can_lie_at(place) && stretch->unlikeness_at(place) < stretch->unlikeness_at(best.place))
      best.place = place;
  }
  best.is_clear = stretch->unlikeness_at(0) - stretch->unlikeness_at(best.place) > align::kBit / 2;
  return best;
}

}  // namespace

std::vector<Start> guess_starts(Stream& reference_stream, Stream& distorted_stream, int64_t patience) {
  Reel reference(reference_stream, reference_stream);
  Reel distorted(distorted_stream, reference_stream);
  const Sighting late = find_start_of(distorted, reference, patience);
  const Sighting early = late.is_sure ? Sighting{} : find_start_of(reference, distorted, patience);
  std::vector<Start> starts;
  if (late.place > 0) starts.push_back({-late.place, late.moving, late.is_clear});
  if (early.place > 0) {
    starts.insert(early.misfit < late.misfit ? starts.begin() : starts.end(),
                  {early.place, early.place + early.moving, early.is_clear});
  }
  return starts;
}

}  // namespace isobit::score
