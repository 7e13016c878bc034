// Finds the pairing that the pictures show. docs/reference/alignment.md explains how.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "align/check.h"
#include "align/event.h"

namespace isobit::align {

struct Alignment {
  friend bool operator==(const Alignment&, const Alignment&) = default;

  Map map;
  bool moves = false;     // Whether that is not the map that the times give.
  bool in_order = false;  // Whether the frames keep step by their count, and the times are wrong.
  // Up to the map's end, in order. A gap in the encode's own times is not among them.
  std::vector<Event> events;
  // A reference frame near which no pairing gives pictures that match, if there is one.
  std::optional<int64_t> unmatched;
};

// `by_times` has the pairs that the times give, which stand unless the pictures are clearly against them.
// Both tracks have frames. The result depends on nothing else, and on no machine.
Alignment search(const Pairs& by_times);

}  // namespace isobit::align
