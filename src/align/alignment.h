// What a search has found, and its form as text, in which ranges of frames hand it on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "align/event.h"
#include "align/map.h"

namespace isobit::align {

struct Alignment {
  // Throws InputError for text that text() did not give.
  static Alignment parse(const std::string& text);
  std::string text() const;

  friend bool operator==(const Alignment&, const Alignment&) = default;

  // Whether the pairs are others than those that the times give.
  bool moves() const { return !map.empty(); }

  Map map{};
  bool in_order = false;  // Whether the frames keep step by their count, and the times are wrong.
  // Up to the last pair, in order. A gap in the encode's own times is not among them.
  std::vector<Event> events{};
  // A reference frame near which no pairing gives pictures that match, if there is one.
  std::optional<int64_t> unmatched{};
};

}  // namespace isobit::align
