#include "align/leads.h"

#include <algorithm>
#include <array>
#include <limits>

namespace isobit::align {
namespace {

// The encode is taken in stretches of this many frames, and each is looked for this far from the last.
constexpr int64_t kStretch = 8;
constexpr int64_t kNearby = 24;

// A stretch of the encode, which three of its frames stand for. A place is where its first frame may be.
class Stretch {
 public:
  Stretch(const Clock& reference, const Clock& distorted, int64_t first)
      : reference_(reference), distorted_(distorted) {
    const int64_t last = std::min(first + kStretch, distorted.size()) - 1;
    frames_ = {first, (first + last) / 2, last};
  }

  bool is_flat() const {
    return std::ranges::any_of(frames_, [&](int64_t frame) { return distorted_.print(frame).is_flat(); });
  }
  int64_t place_at(int64_t offset) const { return reference_.nearest(distorted_.time(frames_[0]) + offset); }
  int64_t offset_at(int64_t place) const { return reference_.time(place) - distorted_.time(frames_[0]); }

  // It stops adding once it is over `enough`.
  int64_t cost(int64_t place, int64_t enough = std::numeric_limits<int64_t>::max()) const {
    int64_t sum = 0;
    for (size_t i = 0; i < frames_.size() && sum <= enough; ++i) sum += shown(i).residual(wanted(place, i));
    return sum;
  }

  int64_t best_near(int64_t place) const {
    int64_t best = place;
    int64_t least = cost(place);
    for (int64_t other = std::max<int64_t>(place - kNearby, 0);
         other <= std::min(place + kNearby, reference_.size() - 1); ++other) {
      if (const int64_t own = cost(other, least); own < least) std::tie(best, least) = std::pair(other, own);
    }
    return best;
  }

  // Where the reference repeats itself, it is the first good place from `start` on.
  int64_t best_anywhere(int64_t start) const {
    int64_t least = cost(start);
    for (int64_t place = 0; place < reference_.size(); ++place) least = std::min(least, cost(place, least));
    const int64_t good = least + least / 2;
    while (cost(start, good) > good) start = (start + 1) % reference_.size();
    for (int64_t better = 0; (better = best_near(start)) != start;) start = better;
    return start;
  }

  // Whether these are the same pictures, and not just alike, as two shots with one layout are.
  bool fits(int64_t place) const {
    const int64_t energy = shown(0).energy() + shown(1).energy() + shown(2).energy();
    Motion motion;
    motion.add(wanted(place, 0), wanted(place, 2), shown(0), shown(2));
    return !motion.differs() && cost(place) * (motion.agrees() ? 4 : 128) < energy;
  }

  // Whether the reference moves so much more than the two differ that no other place can be as good.
  bool is_sure(int64_t place) const { return 2 * cost(place) < wanted(place, 2).residual(wanted(place, 0)); }

 private:
  const Print& shown(size_t i) const { return distorted_.print(frames_[i]); }
  const Print& wanted(int64_t place, size_t i) const {
    return reference_.print(i == 0 ? place
                                   : reference_.nearest(distorted_.time(frames_[i]) + offset_at(place)));
  }

  const Clock& reference_;
  const Clock& distorted_;
  std::array<int64_t, 3> frames_{};
};

}  // namespace

std::vector<Lead> find_leads(const Clock& reference, const Clock& distorted, int64_t offset) {
  std::vector<Lead> leads = {{0, offset}};
  // Scans that settle nothing come ever more seldom, down to 64 in the whole encode.
  const int64_t longest_wait = std::max(distorted.size() / 64, kStretch);
  int64_t wait = kStretch;
  int64_t next_scan = 0;
  bool was_sure = false;
  for (int64_t first = 0; first < distorted.size(); first += kStretch) {
    const Stretch stretch(reference, distorted, first);
    if (stretch.is_flat()) continue;
    const int64_t expected = stretch.place_at(leads.back().offset);
    int64_t place = stretch.best_near(expected);
    const bool fits = stretch.fits(place);
    was_sure = fits && (was_sure || stretch.is_sure(place));
    if (!was_sure && first >= next_scan) {
      const int64_t found = stretch.best_anywhere(expected);
      if (2 * stretch.cost(found) < stretch.cost(place) && stretch.fits(found)) place = found;
      next_scan = first + wait;
      wait = std::min(2 * wait, longest_wait);
    }
    if (!stretch.fits(place)) continue;
    if (stretch.is_sure(place)) {
      wait = kStretch;
      next_scan = std::min(next_scan, first + wait);
    }
    if (3 * stretch.cost(place) < 2 * stretch.cost(expected))
      leads.push_back({first, stretch.offset_at(place)});
  }
  return leads;
}

}  // namespace isobit::align
