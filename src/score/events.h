// Finds the reference frames that an encode lacks. docs/reference/reports.md gives the rules.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace isobit::score {

struct Event {
  enum class Kind : uint8_t { kMissing, kExtra, kFrozen };
  static constexpr std::array kKindNames = {"missing", "extra", "frozen"};

  const char* kind_name() const { return kKindNames[static_cast<size_t>(kind)]; }
  int64_t end() const { return first + frames; }

  Kind kind = Kind::kMissing;
  int64_t first = 0;  // A frame of the reference.
  int64_t frames = 0;
};

// A gate lets an encode pass with this many frames missing or frozen.
inline constexpr int64_t kMostLostFrames = 2;

// Tells the gaps in an encode's times from a steady lower rate. In both, a frame stays on screen for several
// of the reference's, so a stay is judged against those that are usual for the encode.
class Cadence {
 public:
  // Takes each pair in turn. `shown` is the time of the encode's frame, and `next` that of the frame after
  // it, which is needed only if the frame is not `fresh`.
  void see(bool fresh, double shown, double next);
  // For how many of the reference's frames a frame usually stays.
  int64_t usual_frames() const;
  // `first` is the reference frame of the first pair.
  std::vector<Event> gaps(int64_t first) const;

 private:
  std::vector<uint32_t> frames_;  // The length of each stay,
  std::vector<float> seconds_;    // and its time on the encode's clock, or 0 while that is unknown.
  double shown_ = 0;
};

// Tells whether a run of the reference's frames is only a few still cards, such as a slate and then black.
class Stillness {
 public:
  // Takes the cells of each frame's thumbnail in turn, until the run has moved.
  void see(std::vector<int16_t> cells);
  bool has_moved() const { return moved_; }
  // After the last frame.
  bool is_still() const { return !moved_ && card_frames_ > kMostLostFrames; }

 private:
  std::vector<int16_t> card_;  // The first frame of the present card.
  int64_t card_frames_ = 0;
  int cards_ = 0;
  bool moved_ = false;
};

}  // namespace isobit::score
