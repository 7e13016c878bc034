#include "score/cadence.h"

#include <algorithm>

namespace isobit::score {
namespace {

// A lost frame doubles a stay, and rounded or unsteady clocks add far less than a half.
constexpr float kLongStay = 1.5;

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

std::vector<align::Event> Cadence::gaps(int64_t first) const {
  const int64_t frames = usual_frames();
  const float seconds = usual(seconds_);
  std::vector<align::Event> events;
  for (size_t i = 0; i < frames_.size(); first += frames_[i++]) {
    if (frames_[i] > frames && seconds_[i] > kLongStay * seconds)
      events.push_back({.first = first + frames, .frames = frames_[i] - frames});
  }
  return events;
}

}  // namespace isobit::score
