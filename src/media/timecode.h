// SMPTE timecodes, which label a master's frames.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace isobit::media {

class Timecode {
 public:
  // From that of frame 0, as HH:MM:SS:FF or, where labels are dropped, HH:MM:SS;FF. Nothing for other text.
  static std::optional<Timecode> parse(const std::string& text, double frame_rate);

  int rate() const { return rate_; }
  std::string of(int64_t frame) const;

 private:
  int64_t first_ = 0;  // How many frames after midnight frame 0 is.
  int rate_ = 0;       // Labels in a second.
  int dropped_ = 0;    // Those skipped at the start of nine minutes in ten.
};

}  // namespace isobit::media
