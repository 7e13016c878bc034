#include "align/check.h"

#include <algorithm>
#include <array>

#include "align/cadence.h"

namespace isobit::align {
namespace {

// The far ones show an offset in a steady pan, where the next frame is hardly better than the paired one.
constexpr std::array<int64_t, 10> kLags = {-1, 1, -2, 2, -4, 4, -8, 8, -16, 16};
// Motion is compared over so many frames, in which it outgrows the noise of coding.
constexpr int64_t kMotionSpan = 4;
constexpr int64_t kLeastStrangers = 4;

// Whether the rates differ, and the pictures show that other frames were doubled or dropped than the times
// say.
bool misses_cadence(const Pairs& pairs, int64_t first, int64_t end) {
  const auto& [reference, distorted, map] = pairs;
  if (!pairs.has_times() || first >= end || map[end - 1] - map[first] == end - 1 - first) return false;
  const Track wanted = reference.part(first, end);
  const Track shown = distorted.part(map[first], map[end - 1] + 1);
  return has_other_cadence({wanted, true}, {shown, true}, path_of(map.part(first, end)));
}

}  // namespace

Verdict judge(const Pairs& pairs, int64_t first, int64_t end) {
  const auto& [reference, distorted, map] = pairs;
  first = std::max(first, map.first());
  end = std::min(end, map.end);
  // For each lag: the evidence for it over the best run of frames that ends here, and all that against it.
  std::array<int64_t, kLags.size()> in_favour{};
  std::array<int64_t, kLags.size()> against{};
  bool doubted = false;
  int64_t scattered = 0;  // For any lag, as where a change of rate pairs every few frames wrongly.
  int64_t judged = 0;
  int64_t strangers = 0;
  int64_t unlike = 0;  // A logo or very few bits can do that, too.
  Motion motion;
  for (int64_t frame = first; frame < end; ++frame) {
    if (frame > first && map[frame] == map[frame - 1]) continue;
    const Print& shown = distorted.prints[map[frame]];
    const Print& wanted = reference.prints[frame];
    if (const int64_t before = frame - kMotionSpan; before >= first)
      motion.add(reference.prints[before], wanted, distorted.prints[map[before]], shown);
    ++judged;
    if (shown.is_flat()) {
      unlike += wanted.energy() > Print::distance_of(64) ? 1 : 0;
      continue;
    }
    const int64_t paired = shown.residual(wanted);
    if (shown.energy() > Print::distance_of(32)) {
      unlike += resembles(shown, paired) ? 0 : 1;
      strangers += 5 * paired > 3 * shown.energy() ? 1 : 0;
    }
    int64_t least = paired;
    for (size_t i = 0; i < kLags.size(); ++i) {
      const int64_t other = frame + kLags[i];
      if (other < first || other >= end) continue;
      const int64_t shifted = shown.residual(reference.prints[other]);
      const int64_t contrary = evidence(shifted, paired);
      against[i] += contrary;
      in_favour[i] = std::max<int64_t>(in_favour[i] + evidence(paired, shifted) - contrary, 0);
      doubted |= in_favour[i] >= kProof;
      least = std::min(least, shifted);
    }
    scattered += evidence(paired, least);
  }
  if (strangers >= kLeastStrangers && 4 * strangers > 3 * judged && !motion.agrees())
    return Verdict::kUnrelated;
  if (doubted || scattered >= 2 * kProof || unlike >= kLeastStrangers || motion.differs() ||
      misses_cadence(pairs, first, end))
    return Verdict::kDoubted;
  return std::min(against[0], against[1]) >= kProof ? Verdict::kConfirmed : Verdict::kOpen;
}

bool ends_ahead(const Pairs& pairs) {
  const auto& [reference, distorted, map] = pairs;
  const Print& shown = distorted.prints[map[map.end - 1]];
  const int64_t paired = shown.residual(reference.prints[map.end - 1]);
  for (int64_t other = map.end; other < std::min(map.end + kNearEnd, reference.size()); ++other) {
    if (evidence(paired, shown.residual(reference.prints[other])) >= kProofAtEnd) return true;
  }
  return false;
}

}  // namespace isobit::align
