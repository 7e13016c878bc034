#include "align/alignment.h"

#include <sstream>

#include "base/error.h"

namespace isobit::align {

// The numbers are: in_order, unmatched, the map's end, the counts of matches and events, and then those.
std::string Alignment::text() const {
  std::string text = fmt::format("{:d} {} {} {} {}", in_order, unmatched.value_or(-1), map.end,
                                 map.matches.size(), events.size());
  for (const Match& match : map.matches) text += fmt::format(" {} {}", match.first, match.shift);
  for (const Event& event : events)
    text +=
        fmt::format(" {} {} {} {:d}", static_cast<int>(event.kind), event.first, event.frames, event.still);
  return text;
}

Alignment Alignment::parse(const std::string& text) {
  constexpr int64_t kMost = int64_t{1} << 40;
  std::istringstream numbers(text);
  const auto next = [&](int64_t least, int64_t most) {
    int64_t value = 0;
    if (!(numbers >> value) || value < least || value > most) throw InputError("an alignment is not valid");
    return value;
  };
  Alignment read;
  read.in_order = next(0, 1) == 1;
  if (const int64_t frame = next(-1, kMost); frame >= 0) read.unmatched = frame;
  read.map.end = next(0, kMost);
  int64_t matches = next(0, kMost);
  int64_t events = next(0, kMost);
  for (int64_t first = -1; matches > 0; --matches) {
    first = next(first + 1, read.map.end - 1);
    read.map.matches.push_back({first, next(-first, kMost)});
  }
  for (; events > 0; --events) {
    read.events.push_back({static_cast<Event::Kind>(next(0, std::ssize(Event::kKindNames) - 1)),
                           next(0, kMost), next(1, kMost), next(0, 1) == 1});
  }
  return read;
}

}  // namespace isobit::align
