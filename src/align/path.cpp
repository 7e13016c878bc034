#include "align/path.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "align/leads.h"

namespace isobit::align {
namespace {

// The reference frames that are tried lie this close to a lead, to the plain path, or to the best so far.
constexpr int64_t kReach = 3;
constexpr int64_t kLeadsEachWay = 3;
// What it costs to find nothing in a frame that is new and has a match: more if only one candidate is good.
constexpr int64_t kLeastRestCost = 2 * kBit;
constexpr int64_t kMostRestCost = 7 * kBit;
constexpr size_t kMostRests = 8192;

// Evidence decides. Where it is equal, so does the closeness of the pictures, however slight.
struct Cost {
  friend Cost operator+(Cost a, Cost b) { return {a.evidence + b.evidence, a.loss + b.loss}; }
  friend bool operator<(Cost a, Cost b) { return !(b <= a); }
  friend bool operator<=(Cost a, Cost b) {
    return a.evidence != b.evidence ? a.evidence < b.evidence : a.loss <= b.loss;
  }

  int64_t evidence = 0;
  int64_t loss = 0;
};

// A run of the encode's frames that show consecutive reference frames. Paths share their beginnings.
struct Leg {
  Leg(std::shared_ptr<Leg> earlier, int64_t earlier_end, int64_t start, int64_t shown, bool broken)
      : before(std::move(earlier)), before_end(earlier_end), first(start), shows(shown), is_break(broken) {}
  Leg(const Leg&) = delete;
  // A long chain would overflow the stack if each leg destroyed the next.
  ~Leg() {
    while (before && before.use_count() == 1) before = std::move(before->before);
  }

  std::shared_ptr<Leg> before;
  int64_t before_end;
  int64_t first;
  int64_t shows;
  bool is_break;
};

// A path whose last leg ends before the encode's frame `end`, on the reference frame `shows`.
struct Tip {
  Cost cost;
  std::shared_ptr<Leg> leg;
  int64_t end = 0;
  int64_t shows = -1;
  int64_t offset = 0;                // Between the clocks, since the last break.
  int64_t evidence = kMostEvidence;  // Against its last frame.
};

// The paths that have made a break, and show nothing until they go on from any later reference frame. One
// that is further on and no cheaper is of no use, so their costs fall as their frames rise.
class Rests {
 public:
  void add(Tip tip) {
    tip.cost.evidence -= spent_;
    auto after = tips_.upper_bound(tip.shows);
    if (after != tips_.begin() && std::prev(after)->second.cost <= tip.cost) return;
    while (after != tips_.end() && tip.cost <= after->second.cost) after = tips_.erase(after);
    tips_.insert_or_assign(tip.shows, std::move(tip));
    if (tips_.size() > kMostRests) tips_.erase(std::next(tips_.begin()));
  }
  void spend(int64_t evidence) { spent_ += evidence; }
  // The cheapest that can go on from this frame. The first that was added is before all frames.
  Tip before(int64_t frame) const {
    Tip tip = std::prev(tips_.lower_bound(frame))->second;
    tip.cost.evidence += spent_;
    return tip;
  }

 private:
  std::map<int64_t, Tip> tips_;
  int64_t spent_ = 0;  // By all of them alike.
};

class Finder {
 public:
  Finder(const Clock& reference, const Clock& distorted, const std::vector<int32_t>& plain)
      : reference_(reference),
        distorted_(distorted),
        plain_(plain),
        leads_(find_leads(reference, distorted,
                          reference.time(plain.empty() ? 0 : plain.front()) - distorted.time(0))) {
    // An offset from the start is likelier than a slip soon after it.
    rests_.add({.cost = {kProof - kBit, 0}, .leg = nullptr});
  }

  Path find() {
    for (int64_t frame = 0; frame < distorted_.size(); ++frame) advance(frame);
    Tip best = rests_.before(reference_.size());
    for (const Tip& tip : tips_) {
      if (tip.cost <= best.cost) best = tip;
    }
    Path path{std::vector<int32_t>(distorted_.size(), Path::kNothing), {}};
    int64_t end = best.end;
    for (const Leg* leg = best.leg.get(); leg != nullptr; end = leg->before_end, leg = leg->before.get()) {
      for (int64_t frame = leg->first; frame < end; ++frame)
        path.shows[frame] = static_cast<int32_t>(leg->shows + frame - leg->first);
      if (leg->is_break) path.breaks.push_back(leg->first);
    }
    std::ranges::reverse(path.breaks);
    return path;
  }

 private:
  int64_t plain_at(int64_t frame) const { return frame < std::ssize(plain_) ? plain_[frame] : -1; }

  std::vector<int64_t> candidates(int64_t frame) const {
    std::vector<int64_t> frames;
    const auto add_around = [&](int64_t middle) {
      for (int64_t one = std::max<int64_t>(middle - kReach, 0);
           one <= std::min(middle + kReach, reference_.size() - 1); ++one)
        frames.push_back(one);
    };
    const auto add_offset = [&](int64_t offset) {
      add_around(reference_.nearest(distorted_.time(frame) + offset));
    };
    if (plain_at(frame) >= 0) add_around(plain_at(frame));
    if (!tips_.empty()) add_offset(std::ranges::min_element(tips_, std::less(), &Tip::cost)->offset);
    const int64_t next = std::ranges::upper_bound(leads_, frame, {}, &Lead::frame) - leads_.begin();
    for (int64_t i = std::max<int64_t>(next - kLeadsEachWay, 0);
         i < std::min(next + kLeadsEachWay, std::ssize(leads_)); ++i)
      add_offset(leads_[i].offset);
    std::ranges::sort(frames);
    frames.erase(std::unique(frames.begin(), frames.end()), frames.end());
    return frames;
  }

  // The frames [first, last] that a path can show next without a break. Unequal rates leave it a choice.
  std::pair<int64_t, int64_t> reach_of(const Tip& tip, int64_t frame) const {
    const int64_t due = distorted_.time(frame) + tip.offset;
    const int64_t near = reference_.nearest(due);
    const int64_t slack = reference_.under_a_step(near);
    if (due - reference_.time(reference_.size() - 1) >= slack) return {0, -1};
    const auto is_close = [&](int64_t other) {
      return other >= 0 && other < reference_.size() && std::abs(reference_.time(other) - due) < slack;
    };
    return {std::max(tip.shows, is_close(near - 1) ? near - 1 : near), is_close(near + 1) ? near + 1 : near};
  }

  // What one frame of the encode says about each of its candidates.
  struct Sighting {
    int64_t frame;
    int64_t least;  // Residual.
    bool tells;     // Whether any candidate resembles it.
    // Whether it is so like the frame before that it may be a copy, which is then as right as that frame.
    bool repeats;
  };

  // Whether the encode's last few frames would show the reference's last.
  bool ends_with_reference(int64_t frame, int64_t shows) const {
    const int64_t left = distorted_.size() - frame;
    return frame > 0 && left <= kNearEnd && reference_.size() - shows == left;
  }

  // The cheapest path on which the frame shows this reference frame.
  Tip extend(const Sighting& seen, int64_t shows, int64_t residual) const {
    const int64_t frame = seen.frame;
    const bool is_plain = shows == plain_at(frame);
    const int64_t own = seen.tells ? evidence(residual, seen.least) : 0;
    const int64_t gain = log_of(distorted_.print(frame).energy() + Print::distance_of(1)) - log_of(residual);
    // Of two copies the first is taken, and a break in the plain path comes no sooner than it must.
    const int64_t loss = (seen.tells ? -gain : 0) + (seen.repeats ? kBit : 0) - kBit - (is_plain ? 2 : 1);

    Tip best = rests_.before(shows);
    if (frame == 0 && is_plain) best.cost = {};
    if (best.end == frame && shows > best.shows + 1 && ends_with_reference(frame, shows))
      best.cost.evidence -= kProof - kProofAtEnd;
    best.cost.evidence += best.evidence = own;
    best.offset = reference_.time(shows) - distorted_.time(frame);
    const Tip* from = nullptr;
    for (size_t i = 0; i < tips_.size(); ++i) {
      const Tip& tip = tips_[i];
      const bool was_plain = tip.shows == plain_at(frame - 1);
      const auto [first, last] = reaches_[i];
      if (!(is_plain && was_plain) && (shows < first || shows > last)) continue;
      const int64_t against = seen.repeats ? std::min(own, tip.evidence) : own;
      const Cost cost = tip.cost + Cost{against + (was_plain && !is_plain ? 1 : 0), 0};
      if (best.cost < cost) continue;
      from = &tip;
      best.cost = cost;
      best.evidence = against;
    }
    if (from != nullptr)
      std::tie(best.leg, best.end, best.offset) = std::tie(from->leg, from->end, from->offset);
    if (from == nullptr || shows != from->shows + 1) {
      const bool is_break = from == nullptr && !(frame == 0 && is_plain);
      best.leg = std::make_shared<Leg>(best.leg, best.end, frame, shows, is_break);
    }
    best.cost.loss += loss;
    best.end = frame + 1;
    best.shows = shows;
    return best;
  }

  // A copy differs by no more than the noise of coding, and by much less than the reference's next frame
  // does. A starved encode's frame that is far nearer to the one before than to its source is as good as a
  // copy.
  bool repeats(int64_t frame, int64_t shows, int64_t least) const {
    if (frame == 0) return false;
    const int64_t change = distorted_.print(frame).residual(distorted_.print(frame - 1));
    const int64_t motion =
        reference_.print(shows).residual(reference_.print(std::min(shows + 1, reference_.size() - 1)));
    if (4 * change <= least) return true;
    return change <= 4 * least && 3 * (change - Print::distance_of(1)) <= motion - Print::distance_of(1);
  }

  void advance(int64_t frame) {
    const Print& print = distorted_.print(frame);
    const std::vector<int64_t> frames = candidates(frame);
    std::vector<int64_t> residuals(frames.size());
    std::ranges::transform(frames, residuals.begin(),
                           [&](int64_t one) { return print.residual(reference_.print(one)); });
    const int64_t least = std::ranges::min(residuals);
    const int64_t nearest = frames[std::ranges::min_element(residuals) - residuals.begin()];
    const Sighting seen{frame, least, resembles(print, least), repeats(frame, nearest, least)};
    reaches_.clear();
    for (const Tip& tip : tips_) reaches_.push_back(reach_of(tip, frame));

    std::vector<Tip> tips;
    for (size_t i = 0; i < frames.size(); ++i) tips.push_back(extend(seen, frames[i], residuals[i]));
    tips_ = std::move(tips);
    // Of a first picture that comes twice, either may be the extra one.
    const bool is_copied = frame == 0 && distorted_.size() > 1 && repeats(1, nearest, least);
    if (seen.tells && !seen.repeats && !is_copied) {
      std::ranges::sort(residuals);
      const int64_t second = residuals[std::min<size_t>(1, residuals.size() - 1)];
      rests_.spend(std::clamp(evidence(second, least), kLeastRestCost, kMostRestCost));
    }
    for (Tip tip : tips_) {
      // An encode may go on after the reference's end.
      if (tip.shows + 1 < reference_.size()) tip.cost.evidence += kProof;
      rests_.add(std::move(tip));
    }
  }

  const Clock& reference_;
  const Clock& distorted_;
  const std::vector<int32_t>& plain_;
  std::vector<Lead> leads_;
  std::vector<Tip> tips_;  // The paths on which the last frame shows something.
  std::vector<std::pair<int64_t, int64_t>> reaches_;
  Rests rests_;
};

}  // namespace

std::vector<int32_t> path_of(const Map& map) {
  std::vector<int32_t> shows;
  for (int64_t frame = map.first(); frame < map.end; ++frame)
    shows.resize(map[frame] + 1, static_cast<int32_t>(frame));
  return shows;
}

Path find_path(const Clock& reference, const Clock& distorted, const std::vector<int32_t>& plain) {
  return Finder(reference, distorted, plain).find();
}

}  // namespace isobit::align
