#include "score/alignment.h"

#include <algorithm>
#include <cstdlib>

namespace isobit::score {
namespace {

// Runs follow each other through the first frames, then come once in a period.
constexpr int kRunFrames = 8;
constexpr int kDenseFrames = 64;
constexpr int kRunPeriod = 256;
constexpr int kMaxLag = 3;
constexpr int kLeastPairs = 3;
// A smaller distance is an error of under half an 8-bit level in a cell's mean, which misleads no score.
constexpr int64_t kNegligible = 64;
constexpr int kMaxOffset = 60;

bool is_watched(int64_t index) { return index < kDenseFrames || index % kRunPeriod < kRunFrames; }

// The mean distance of the fresh pairs at an offset, unless they cover under half of the shorter opening.
std::optional<int64_t> distance_at(int offset, const Opening& reference, const Opening& distorted,
                                   Pairing pairing) {
  size_t next = std::max(offset, 0);
  Pairer pairer(pairing, [&] {
    return next < distorted.frames.size() ? std::optional(distorted.frames[next++]) : std::nullopt;
  });
  size_t covered = 0;
  int64_t pairs = 0;
  int64_t sum = 0;
  for (size_t i = std::max(-offset, 0); i < reference.frames.size(); ++i, ++covered) {
    const NumberedFrame* match = pairer.match(reference.frames[i]);
    if (match == nullptr) break;
    if (!pairer.fresh()) continue;
    sum += reference.thumbnails[i].distance(distorted.thumbnails[match->number]);
    ++pairs;
  }
  if (pairs == 0 || 2 * covered < std::min(reference.frames.size(), distorted.frames.size()))
    return std::nullopt;
  return sum / pairs;
}

}  // namespace

int64_t LagWatch::start_of_run(int64_t index) {
  return is_watched(index) ? index - index % kRunFrames : index;
}

void LagWatch::see(int64_t index, int64_t frame, const engine::AnyFrame& reference,
                   const engine::AnyFrame& distorted, bool fresh, Thumbnailer& thumbnailer) {
  if (lag_ || !is_watched(index) || (reference_.empty() && index % kRunFrames != 0)) return;
  if (reference_.empty()) run_start_ = frame;
  reference_.push_back(thumbnailer.make(reference));
  distorted_.push_back(fresh ? std::optional(thumbnailer.make(distorted)) : std::nullopt);
  if (reference_.size() == kRunFrames) judge_run();
}

// Much better is less than half the distance, over the same distorted frames.
void LagWatch::judge_run() {
  const int length = static_cast<int>(reference_.size());
  double best = 0.5;
  for (int lag = -kMaxLag; lag <= kMaxLag; ++lag) {
    int64_t pairs = 0;
    int64_t paired = 0;
    int64_t shifted = 0;
    for (int i = std::max(-lag, 0); lag != 0 && i < std::min(length, length - lag); ++i) {
      const std::optional<Thumbnail>& distorted = distorted_[i];
      if (!distorted) continue;
      paired += distorted->distance(reference_[i]);
      shifted += distorted->distance(reference_[i + lag]);
      ++pairs;
    }
    if (pairs < kLeastPairs || paired < pairs * kNegligible) continue;
    const double ratio = static_cast<double>(shifted) / static_cast<double>(paired);
    if (ratio >= best) continue;
    best = ratio;
    lag_ = {run_start_, lag};
  }
  reference_.clear();
  distorted_.clear();
}

std::optional<LagWatch::Lag> LagWatch::finish(bool ended) {
  if (ended) judge_run();
  return lag_;
}

int find_offset(const Opening& reference, const Opening& distorted, Pairing pairing) {
  int best = 0;
  int64_t least = distance_at(0, reference, distorted, pairing).value_or(0) * 4 / 5;
  for (int size = 1; size <= kMaxOffset; ++size) {
    for (const int offset : {size, -size}) {
      const std::optional<int64_t> distance = distance_at(offset, reference, distorted, pairing);
      if (!distance || *distance >= least) continue;
      least = *distance;
      best = offset;
    }
  }
  return best;
}

}  // namespace isobit::score
