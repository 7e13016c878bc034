// A place where an encode does not keep step with its reference. docs/reference/alignment.md gives the rules.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

namespace isobit::align {

struct Event {
  enum class Kind : uint8_t { kMissing, kExtra, kFrozen };
  static constexpr std::array kKindNames = {"missing", "extra", "frozen"};

  const char* kind_name() const { return kKindNames[static_cast<size_t>(kind)]; }
  // The reference frame after it. Extra frames are the encode's, and come just before the frame `first`.
  int64_t end() const { return kind == Kind::kExtra ? first : first + frames; }

  // Whether a gate counts its frames.
  bool is_loss() const { return kind != Kind::kExtra && !still; }

  friend bool operator==(const Event&, const Event&) = default;

  Kind kind = Kind::kMissing;
  int64_t first = 0;  // A frame of the reference.
  int64_t frames = 0;
  bool still = false;  // Whether the missing frames are a still leader or tail.
};

inline void sort(std::vector<Event>& events) {
  std::ranges::stable_sort(events, {},
                           [](const Event& event) { return std::pair(event.first, event.end()); });
}

// A gate lets an encode pass with this many frames missing or frozen.
inline constexpr int64_t kMostLostFrames = 2;

}  // namespace isobit::align
