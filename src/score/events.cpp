#include "score/events.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace isobit::score {
namespace {

// A lost frame doubles a stay, and rounded or unsteady clocks add far less than a half.
constexpr float kLongStay = 1.5;
// In sixteenths of an 8-bit level, for the cell that changes most. Grain and coding noise stay below the
// first, and a change between the two is slow motion or a fade.
constexpr int kNoise = 4 * 16;
constexpr int kCut = 24 * 16;
constexpr int kMostCards = 3;

// The lower quartile is still the encode's own pace when most of it has gaps.
template <class T>
T usual(std::vector<T> values) {
  std::erase(values, 0);
  if (values.empty()) return 1;
  const auto quartile = values.begin() + (std::ssize(values) - 1) / 4;
  std::ranges::nth_element(values, quartile);
  return *quartile;
}

}  // namespace

void Cadence::see(bool fresh, double shown, double next) {
  if (!frames_.empty()) seconds_.back() = static_cast<float>((fresh ? shown : next) - shown_);
  if (fresh) {
    frames_.push_back(0);
    seconds_.push_back(0);
  }
  ++frames_.back();
  shown_ = shown;
}

int64_t Cadence::usual_frames() const { return usual(frames_); }

std::vector<Event> Cadence::gaps(int64_t first) const {
  const int64_t frames = usual_frames();
  const float seconds = usual(seconds_);
  std::vector<Event> events;
  for (size_t i = 0; i < frames_.size(); first += frames_[i++]) {
    if (frames_[i] > frames && seconds_[i] > kLongStay * seconds)
      events.push_back({.first = first + frames, .frames = frames_[i] - frames});
  }
  return events;
}

void Stillness::see(std::vector<int16_t> cells) {
  int change = 0;
  for (size_t i = 0; i < card_.size(); ++i) change = std::max(change, std::abs(cells[i] - card_[i]));
  if (cards_ == 0 || change > kNoise) {
    // The first card may be short, since an encode may also lack the last frame before its tail.
    const bool too_short = cards_ > 1 && card_frames_ <= kMostLostFrames;
    moved_ = cards_ > 0 && (change < kCut || too_short || cards_ == kMostCards);
    card_ = std::move(cells);
    card_frames_ = 0;
    ++cards_;
  }
  ++card_frames_;
}

}  // namespace isobit::score
