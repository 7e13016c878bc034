#include "align/cadence.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

namespace isobit::align {
namespace {

// What a cadence must gain over the times' pairs, and an uneven head over an even one.
constexpr int64_t kLeastGain = 4 * kBit;
// What each frame pays for each step that the cadence strays from the path, beyond half a step. A starved
// encode lags a little in all of its frames, which would otherwise add up to a proof.
constexpr int64_t kStrayCost = kBit / 2;
// Each passage has its own phase, since an edit or a drifting clock may change it.
constexpr int64_t kLongestPassage = 512;
constexpr int64_t kShortestPassage = 6;
constexpr int kMostTurns = 4;

// Frames of the encode that are taken to have one phase.
struct Passage {
  int64_t first;
  int64_t end;
  int turns;  // How often it may still be split, which bounds the work.
};

// Rates that are closer than 2% double or drop too few frames to have a cadence.
bool is_longer(int64_t step, int64_t other) { return 50 * (step - other) > other; }

// FFmpeg's -r drops no frame until its pictures lag by up to 2.1 of the encode's steps.
int64_t most_lag(int64_t step) { return 9 * step / 4; }

// How many of the first frames of an encode at a lower rate may thus show consecutive reference frames.
int64_t head_of(const Clock& reference, const Clock& distorted) {
  const int64_t step = distorted.step(0);
  if (!is_longer(step, reference.step(0))) return 0;
  return std::min(most_lag(step) / (step - reference.step(0)) + 2, distorted.size() - 1);
}

// Each of the encode's frames [first, end) shows the reference frame that is on screen at its own time plus
// one phase. In the head, frame n shows none before reference frame start + n.
class Cadence {
 public:
  // The one that fits best near a path, if the rates differ.
  static std::optional<Cadence> fit(const Clock& reference, const Clock& distorted,
                                    const std::vector<int32_t>& path, int64_t first, int64_t end) {
    const int64_t last = end - 1;
    if (end - first < kShortestPassage || path[last] == Path::kNothing) return std::nullopt;
    int64_t from = first;
    while (path[from] == Path::kNothing) ++from;
    if (path[last] == path[from]) return std::nullopt;
    Cadence cadence(reference, distorted, path, first, end);
    const int64_t step = cadence.step_ = (distorted.time(last) - distorted.time(from)) / (last - from);
    const int64_t other = cadence.reference_step_ =
        (reference.time(path[last]) - reference.time(path[from])) / (path[last] - path[from]);
    if (!is_longer(step, other) && !is_longer(other, step)) return std::nullopt;
    cadence.choose_phase();
    if (cadence.head_ > first && cadence.choose_start()) cadence.choose_phase();
    return cadence;
  }

  int64_t operator[](int64_t frame) const { return shown(frame, phase_); }

  // How much better it fits than the nearest path that gives the same pairs as `plain`. It is 0 for itself.
  int64_t gain_over(const std::vector<int32_t>& plain) const {
    const auto nearest = [&](int64_t frame) {
      if (frame + 1 >= std::ssize(plain)) return std::max<int64_t>((*this)[frame], plain.back());
      const int64_t own = plain[frame];
      const int64_t before_next = plain[frame + 1] - 1;
      return std::clamp((*this)[frame], std::min(own, before_next), std::max(own, before_next));
    };
    int64_t sum = 0;
    for (int64_t frame = first_; frame < end_; ++frame)
      sum += misfit(frame, nearest) - misfit_at(frame, phase_);
    return sum;
  }

  // A frame or two that are lost or added change the phase, though the path may need no break for them. This
  // is the inner end of the run of frames that the path fits best, if it fits them clearly better. The path
  // also fits the noise, so each frame's first quarter bit does not count, and no frame is a proof by itself.
  std::optional<int64_t> turn() const {
    const auto on_path = [&](int64_t frame) {
      return path_[frame] == Path::kNothing ? (*this)[frame] : path_[frame];
    };
    int64_t inner = end_;
    int64_t most = kProof;
    for (int64_t frame = first_, from = first_, sum = 0; frame < end_; ++frame) {
      sum += std::min(misfit_at(frame, phase_) - misfit(frame, on_path), kProof / 2) - kBit / 4;
      if (sum <= 0) std::tie(from, sum) = std::pair(frame + 1, 0);
      if (sum > most)
        std::tie(most, inner) = std::pair(sum, from - first_ >= end_ - frame ? from : frame + 1);
    }
    return inner < end_ ? std::optional(inner) : std::nullopt;
  }

 private:
  Cadence(const Clock& reference, const Clock& distorted, const std::vector<int32_t>& path, int64_t first,
          int64_t end)
      : reference_(reference),
        distorted_(distorted),
        path_(path),
        first_(first),
        end_(end),
        head_(first == 0 ? head_of(reference, distorted) : 0) {}

  int64_t shown(int64_t frame, int64_t phase) const {
    const int64_t least = frame < head_ ? std::min(start_ + frame, reference_.size() - 1) : 0;
    return std::max(reference_.shown_at(distorted_.time(frame) + phase), least);
  }

  // In bits, of the picture and of its change from the one before. Most of the noise of coding is handed on
  // from frame to frame, so the change shows a doubled or dropped frame even where the picture does not.
  // A tie goes to the path.
  template <class Shows>
  int64_t misfit(int64_t frame, Shows shows) const {
    const int64_t before = std::max(frame - 1, first_);
    const int64_t own = shows(frame);
    const Print& print = distorted_.print(frame);
    Motion motion;
    motion.add(reference_.print(shows(before)), reference_.print(own), distorted_.print(before), print);
    return log_of(print.residual(reference_.print(own))) + log_of(motion.apart() + Print::distance_of(1)) +
           (own == path_[frame] ? 0 : 1);
  }
  int64_t misfit_at(int64_t frame, int64_t phase) const {
    return misfit(frame, [&](int64_t one) { return shown(one, phase); });
  }

  // That of the path's second half, which is clear of the head.
  int64_t path_phase() const {
    std::vector<int64_t> offsets;
    for (int64_t frame = (first_ + end_) / 2; frame < end_; ++frame) {
      if (path_[frame] != Path::kNothing)
        offsets.push_back(reference_.time(path_[frame]) - distorted_.time(frame));
    }
    const auto median = offsets.begin() + std::ssize(offsets) / 2;
    std::ranges::nth_element(offsets, median);
    return *median + reference_step_ / 2;
  }

  // A frame's misfit changes only at the few phases where it or the one before gets another reference frame.
  void choose_phase() {
    const int64_t middle = path_phase();
    const int64_t reach = most_lag(std::max(step_, reference_step_));
    std::map<int64_t, int64_t> changes = {{middle + reach, 0}};
    const auto next_change = [&](int64_t frame, int64_t phase) {
      const int64_t next = reference_.shown_at(distorted_.time(frame) + phase) + 1;
      return next < reference_.size() ? reference_.time(next) - distorted_.time(frame) : middle + reach;
    };
    for (int64_t frame = first_; frame < end_; ++frame) {
      for (int64_t phase = middle - reach, last = 0; phase < middle + reach;
           phase = std::min(next_change(std::max(frame - 1, first_), phase), next_change(frame, phase))) {
        const int64_t now = misfit_at(frame, phase);
        changes[phase] += now - std::exchange(last, now);
      }
    }
    int64_t least = std::numeric_limits<int64_t>::max();
    int64_t sum = 0;
    for (auto to = changes.begin(), from = to++; to != changes.end(); from = to++) {
      sum += from->second;
      // Times are rounded to microseconds, which parts changes that belong together.
      if (to->first - from->first <= 2) continue;
      const int64_t phase = (from->first + to->first) / 2;
      const int64_t stray = std::max<int64_t>(std::abs(phase - middle) - reference_step_ / 2, 0);
      const int64_t cost = sum + (end_ - first_) * kStrayCost * stray / reference_step_;
      if (cost < least) std::tie(least, phase_) = std::pair(cost, phase);
    }
  }

  // Whether the head is clearly uneven. If so, it takes the earliest start that is about as good as any.
  bool choose_start() {
    const int64_t earliest = (*this)[0];
    const int64_t latest =
        std::max(reference_.shown_at(distorted_.time(0) + phase_ + most_lag(step_)), earliest);
    std::vector<int64_t> misfits;
    for (start_ = earliest; start_ <= latest; ++start_) {
      int64_t& sum = misfits.emplace_back();
      for (int64_t frame = 0; frame < std::min(head_ + 1, end_); ++frame) sum += misfit_at(frame, phase_);
    }
    const int64_t least = std::ranges::min(misfits);
    start_ = earliest;
    if (misfits.front() - least < kLeastGain + head_ * kStrayCost / 2) return false;
    while (misfits[start_ - earliest] > least + kBit) ++start_;
    return true;
  }

  const Clock& reference_;
  const Clock& distorted_;
  const std::vector<int32_t>& path_;
  int64_t first_;
  int64_t end_;
  int64_t head_;
  int64_t step_ = 0;  // The encode's, on average.
  int64_t reference_step_ = 0;
  int64_t phase_ = 0;
  int64_t start_ = 0;
};

// Whether a frame is clearly not the reference frame `wanted`, but the path's or, failing that, a neighbour.
bool objects(const Clock& reference, const Print& print, int64_t shows, int64_t wanted) {
  const auto residual = [&](int64_t one) {
    return print.residual(reference.print(std::clamp<int64_t>(one, 0, reference.size() - 1)));
  };
  const int64_t rival =
      shows == Path::kNothing ? std::min(residual(wanted - 1), residual(wanted + 1)) : residual(shows);
  return !resembles(print, residual(wanted)) || evidence(residual(wanted), rival) > kBit;
}

// Where the passage from this frame ends: at a break, unless the head may have caused it.
int64_t end_of_passage(const Path& path, int64_t first, int64_t head) {
  const int64_t left = std::ssize(path.shows) - first;
  const int64_t most = first + left / (left / kLongestPassage + 1);
  int64_t end = first == 0 && path.shows[head] != Path::kNothing ? head + 1 : first + 1;
  if (path.shows[end - 1] == Path::kNothing) return end;
  while (end < most && path.shows[end] != Path::kNothing && !std::ranges::binary_search(path.breaks, end))
    ++end;
  return end;
}

// A frame that has moved from the path gives way to those that have not.
void keep_order(std::vector<int32_t>& shows, const Path& path) {
  int32_t bound = std::numeric_limits<int32_t>::max();
  for (int64_t frame = std::ssize(shows) - 1; frame >= 0; --frame) {
    if (shows[frame] == Path::kNothing) continue;
    if (shows[frame] == path.shows[frame]) bound = shows[frame];
    shows[frame] = std::min(shows[frame], bound);
  }
  bound = 0;
  for (int32_t& one : shows) {
    if (one != Path::kNothing) bound = one = std::max(one, bound);
  }
}

}  // namespace

std::vector<int32_t> follow_cadence(const Clock& reference, const Clock& distorted,
                                    const std::vector<int32_t>& plain, const Path& path) {
  std::vector<int32_t> shows = path.shows;
  const int64_t head = head_of(reference, distorted);
  std::vector<Passage> passages;
  for (int64_t first = 0; first < std::ssize(shows); first = passages.back().end)
    passages.push_back({first, end_of_passage(path, first, head), kMostTurns});
  while (!passages.empty()) {
    const auto [first, end, turns] = passages.back();
    passages.pop_back();
    const std::optional<Cadence> cadence = Cadence::fit(reference, distorted, path.shows, first, end);
    if (!cadence) continue;
    if (const std::optional<int64_t> turn = cadence->turn()) {
      if (turns > 0) passages.insert(passages.end(), {{first, *turn, turns - 1}, {*turn, end, turns - 1}});
      continue;
    }
    if (const int64_t gain = cadence->gain_over(plain); gain != 0 && gain < kLeastGain) continue;
    for (int64_t frame = first; frame < end; ++frame) {
      if (!objects(reference, distorted.print(frame), shows[frame], (*cadence)[frame]))
        shows[frame] = static_cast<int32_t>((*cadence)[frame]);
    }
  }
  keep_order(shows, path);
  return shows;
}

bool has_other_cadence(const Clock& reference, const Clock& distorted, const std::vector<int32_t>& plain) {
  const std::optional<Cadence> cadence = Cadence::fit(reference, distorted, plain, 0, std::ssize(plain));
  return cadence && cadence->gain_over(plain) >= kLeastGain;
}

}  // namespace isobit::align
