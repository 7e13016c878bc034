#include "align/search.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "align/cadence.h"
#include "align/path.h"
#include "align/stills.h"

namespace isobit::align {
namespace {

// The encode's frame that is taken for a reference frame, since it shows it.
struct Anchor {
  int64_t reference;
  int64_t distorted;
  int64_t held = 0;  // How long copies of it have been on screen before, if the reference pauses for as long.
};

// The pairing of the two videos if they are read by their times, or by their count of frames.
class Reading {
 public:
  Reading(const Pairs& by_times, bool follows_times)
      : by_times_(by_times),
        reference_(by_times.reference, follows_times),
        distorted_(by_times.distorted, follows_times) {
    std::vector<int32_t> plain(std::min(reference_.size(), distorted_.size()));
    std::iota(plain.begin(), plain.end(), 0);
    if (follows_times) plain = path_of(by_times.map);
    Path path = find_path(reference_, distorted_, plain);
    if (follows_times) path.shows = follow_cadence(reference_, distorted_, plain, path);
    breaks_ = std::ssize(path.breaks);
    choose_anchors(path);
    if (anchors_.empty()) {
      map_ = by_times.map;
      return;
    }
    add_head();
    for (size_t i = 0; i < anchors_.size(); ++i) add_from(i);
  }

  const Map& map() const { return map_; }

  // Over the frames of the encode that both use, less what their breaks cost.
  int64_t evidence_over(const Reading& other) const {
    const std::vector<int32_t> own = path_of(map_);
    const std::vector<int32_t> others = path_of(other.map_);
    int64_t sum = (other.breaks_ - breaks_) * kProof;
    for (size_t frame = 0; frame < std::min(own.size(), others.size()); ++frame) {
      if (std::cmp_not_equal(map_[own[frame]], frame) || std::cmp_not_equal(other.map_[others[frame]], frame))
        continue;
      const int64_t here = residual({own[frame], static_cast<int64_t>(frame)});
      const int64_t there = residual({others[frame], static_cast<int64_t>(frame)});
      sum += evidence(there, here) - evidence(here, there);
    }
    return sum;
  }

  // Two stretches of one scene look alike, but do not move alike. A few frames show no motion to judge by.
  bool is_chance() const {
    constexpr size_t kSpan = 4;
    if (anchors_.size() <= kSpan) return true;
    int64_t balance = 0;
    for (size_t i = kSpan; i < anchors_.size(); ++i) {
      const Anchor before = anchors_[i - kSpan];
      const Anchor now = anchors_[i];
      if (is_plain(now)) continue;
      Motion motion;
      motion.add(reference_.print(before.reference), reference_.print(now.reference),
                 distorted_.print(before.distorted), distorted_.print(now.distorted));
      balance += motion.differs() ? -1 : motion.agrees() ? 4 : 0;
    }
    return balance < 0;
  }

  // Where the two clocks part by a frame or more between anchors.
  std::vector<Event> slips() const {
    std::vector<Event> events;
    // The offsets since the last slip. A change of rate makes them swing by a frame or so, and loses nothing.
    int64_t low = 0;
    int64_t high = 0;
    // At a lower rate the offset may fall at first. That counts as a swing of one frame if it is gradual, or
    // else as none.
    bool is_head = true;
    for (size_t i = 1; i < anchors_.size(); ++i) {
      const auto [from, to] = std::pair(anchors_[i - 1], anchors_[i]);
      if (i == 1) low = high = offset_of(from);
      const bool swings = high - low > 2 * Clock::kRounding;
      low = std::min(low, offset_of(to));
      high = std::max(high, offset_of(to));
      const int64_t lost = offset_of(to) - offset_of(from);
      const int64_t fine = reference_.under_a_step(from.reference);
      const int64_t least = std::max(fine, distorted_.under_a_step(from.distorted));
      is_head = is_head && lost < 0 && -lost < least;
      if (is_head) high = -lost >= fine ? low : std::min(high, low + fine);
      if (std::abs(lost) < least || (swings && high - low < 2 * least) || (is_plain(from) && is_plain(to)))
        continue;
      low = high = offset_of(to);
      const int64_t step = lost > 0 ? reference_.step(to.reference) : distorted_.step(to.distorted);
      const int64_t between = (lost > 0 ? to.reference - from.reference : to.distorted - from.distorted) - 1;
      const int64_t frames = std::min((std::abs(lost) + step / 2) / step, between);
      if (frames == 0) continue;
      events.push_back(lost > 0 ? Event{Event::Kind::kMissing, to.reference - frames, frames}
                                : Event{Event::Kind::kExtra, to.reference, frames});
    }
    return events;
  }

 private:
  int64_t residual(Anchor pair) const {
    return distorted_.print(pair.distorted).residual(reference_.print(pair.reference));
  }
  int64_t offset_of(Anchor pair) const {
    return reference_.time(pair.reference) - distorted_.time(pair.distorted) + pair.held;
  }
  bool is_plain(Anchor pair) const {
    return by_times_.map.has(pair.reference) && by_times_.map[pair.reference] == pair.distorted;
  }
  bool is_in_pause(int64_t frame, int64_t after) const {
    const int64_t usual = reference_.step(frame) + Clock::kRounding;
    return reference_.shown_at(reference_.time(frame) + std::max(after, usual)) == frame;
  }

  // Of several frames that show one, the times' own is taken, or else the first, unless another is clearly
  // better.
  void choose_anchors(const Path& path) {
    for (int64_t frame = 0; frame < std::ssize(path.shows); ++frame) {
      const Anchor pair{path.shows[frame], frame};
      if (pair.reference == Path::kNothing) continue;
      if (anchors_.empty() || anchors_.back().reference != pair.reference) {
        anchors_.push_back(pair);
      } else if (is_plain(pair) ? evidence(residual(pair), residual(anchors_.back())) == 0
                                : evidence(residual(anchors_.back()), residual(pair)) > 0) {
        const int64_t held =
            anchors_.back().held + distorted_.time(frame) - distorted_.time(anchors_.back().distorted);
        anchors_.back() = {pair.reference, frame, is_in_pause(pair.reference, held) ? held : 0};
      }
    }
  }

  // When a reference frame is due on the encode's clock, if they keep the anchor's pace.
  int64_t due(Anchor anchor, int64_t frame) const {
    const int64_t slack = reference_.step(frame) - reference_.under_a_step(frame);
    return distorted_.time(anchor.distorted) + reference_.time(frame) - reference_.time(anchor.reference) +
           slack;
  }

  // Frames before the first anchor are scored too, however poor, but for two leaders that differ.
  void add_head() {
    const Anchor anchor = anchors_.front();
    // An encode whose first frames are uneven has kept the first that it was given, and so starts there.
    if (anchor.distorted == 0 && anchors_.size() > 2 &&
        offset_of(anchor) - offset_of(anchors_[2]) >= reference_.step(anchor.reference))
      return;
    Stillness leader;
    for (int64_t frame = 0; frame < anchor.reference; ++frame) leader.see(reference_.print(frame));
    for (int64_t frame = 0; frame < anchor.reference; ++frame) {
      const int64_t shown = is_plain(anchor) ? by_times_.map[frame] : distorted_.shown_at(due(anchor, frame));
      if (shown < 0) continue;
      map_.add(frame, shown);
      if (!is_plain(anchor) && frame < leader.still_frames() && !are_alike({frame, shown})) map_ = {};
    }
  }

  bool are_alike(Anchor pair) const {
    const Print& shown = distorted_.print(pair.distorted);
    return shown.is_flat() ? reference_.print(pair.reference).is_flat() : resembles(shown, residual(pair));
  }

  // Up to the next anchor, each reference frame gets the frame that is then on screen, so none is left out.
  void add_from(size_t index) {
    const Anchor anchor = anchors_[index];
    const bool is_last = index + 1 == anchors_.size();
    const Anchor next = is_last ? Anchor{reference_.size(), distorted_.size()} : anchors_[index + 1];
    const bool keeps_times = is_plain(anchor) && (is_last || is_plain(next));
    const int64_t last = distorted_.size() - 1;
    map_.add(anchor.reference, anchor.distorted);
    for (int64_t frame = anchor.reference + 1; frame < next.reference; ++frame) {
      const int64_t when = due(anchor, frame);
      if (is_last &&
          (keeps_times ? !by_times_.map.has(frame) : when >= distorted_.time(last) + distorted_.step(last)))
        return;
      map_.add(frame,
               keeps_times ? by_times_.map[frame] : std::min(distorted_.shown_at(when), next.distorted - 1));
    }
  }

  const Pairs& by_times_;
  Clock reference_;
  Clock distorted_;
  int64_t breaks_ = 0;
  std::vector<Anchor> anchors_;
  Map map_;
};

// What either video has before the first pair.
std::vector<Event> events_before(const Pairs& pairs) {
  const int64_t first = pairs.map.first();
  Stillness leader;
  // The last card is followed to its end, which tells whether it is one.
  for (int64_t frame = 0; frame < pairs.reference.size(); ++frame) {
    if (frame >= first + kMostLostFrames && leader.still_frames() < frame) break;
    leader.see(pairs.reference.prints[frame]);
  }
  std::vector<Event> events;
  const int64_t still = std::min(leader.still_frames(), first);
  if (still > 0) events.push_back({Event::Kind::kMissing, 0, still, true});
  if (still < first) events.push_back({Event::Kind::kMissing, still, first - still});
  if (pairs.map[first] > 0) events.push_back({Event::Kind::kExtra, first, pairs.map[first]});
  return events;
}

void add_times(Track& track, double rate) {
  for (int64_t frame = std::ssize(track.times); frame < track.size(); ++frame)
    track.add_time(static_cast<double>(frame) / rate);
}

// Each reference frame with the frame that is then on screen.
Map map_by_times(const Clock& reference, const Clock& distorted) {
  const int64_t last = distorted.size() - 1;
  Map map;
  for (int64_t frame = 0; frame < reference.size(); ++frame) {
    const int64_t when = distorted.time(0) + reference.time(frame) - reference.time(0) + Clock::kRounding;
    if (frame > 0 && when >= distorted.time(last) + distorted.step(last)) break;
    map.add(frame, distorted.shown_at(when));
  }
  return map;
}

}  // namespace

std::optional<Map> follow_rates(Track& reference, Track& distorted, const Map& in_order, Rates rates) {
  const Pairs counted{reference, distorted, in_order};
  if (counted.has_times() || !rates.differ()) return std::nullopt;
  const bool reference_lacks = reference.times.empty();
  const bool distorted_lacks = distorted.times.empty();
  add_times(reference, rates.reference);
  add_times(distorted, rates.distorted);
  Map map = map_by_times({reference, true}, {distorted, true});
  const Pairs by_rates{reference, distorted, map};
  if (map != in_order && Reading(by_rates, true).evidence_over(Reading(counted, false)) >= kProof) return map;
  if (reference_lacks) reference.times.clear();
  if (distorted_lacks) distorted.times.clear();
  return std::nullopt;
}

Alignment search(Track& reference, Track& distorted, const Map& by_times, Rates rates) {
  std::optional<Map> followed = follow_rates(reference, distorted, by_times, rates);
  // A stated rate is often a default, so that at which the two would be equally long is tried too.
  if (!followed && 10 * std::abs(reference.size() - distorted.size()) > reference.size()) {
    const double ratio = static_cast<double>(distorted.size()) / static_cast<double>(reference.size());
    followed = follow_rates(reference, distorted, by_times,
                            distorted.times.empty() ? Rates{rates.reference, rates.reference * ratio}
                                                    : Rates{rates.distorted / ratio, rates.distorted});
  }
  if (!followed) return search({reference, distorted, by_times});
  const Map& map = *followed;
  const Pairs by_rates{reference, distorted, map};
  bool is_doubted = false;
  for (int64_t first = 0; first < map.end && !is_doubted; first += kStride)
    is_doubted = judge(by_rates, first, first + kBlock) >= Verdict::kDoubted;
  Alignment found = is_doubted ? search(by_rates) : Alignment{};
  if (!found.moves()) found.map = map;
  return found;
}

Alignment search(const Pairs& by_times) {
  const Reading counted(by_times, false);
  const std::optional<Reading> timed =
      by_times.has_times() ? std::optional<Reading>(std::in_place, by_times, true) : std::nullopt;
  // The count has to be clearly better, unless the times fail too and the videos have as many frames.
  const bool times_fail = timed && timed->map() != by_times.map && timed->map() != counted.map();
  const int64_t needed = times_fail && by_times.reference.size() == by_times.distorted.size() ? 0 : kProof;
  const Reading& best = timed && counted.evidence_over(*timed) < needed ? *timed : counted;

  Alignment found;
  if (best.map() != by_times.map && !best.is_chance()) found.map = best.map();
  found.in_order = found.moves() && timed && &best == &counted;
  const Pairs pairs{by_times.reference, by_times.distorted, found.moves() ? found.map : by_times.map};
  found.events = find_freezes(pairs);
  if (found.moves()) {
    for (const std::vector<Event>& more : {events_before(pairs), best.slips()})
      found.events.insert(found.events.end(), more.begin(), more.end());
  }
  sort(found.events);
  for (int64_t first = pairs.map.first(); first < pairs.map.end && !found.unmatched; first += kStride) {
    if (judge(pairs, first, first + kBlock) == Verdict::kUnrelated) found.unmatched = first;
  }
  return found;
}

}  // namespace isobit::align
