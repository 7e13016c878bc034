#include "media/timecode.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include <fmt/core.h>

namespace isobit::media {

std::optional<Timecode> Timecode::parse(const std::string& text, double frame_rate) {
  if (!(frame_rate >= 1 && frame_rate <= 1000)) return std::nullopt;
  std::istringstream fields(text);
  uint16_t hours = 0;
  uint16_t minutes = 0;
  uint16_t seconds = 0;
  uint16_t frames = 0;
  char mark = 0;
  if (!(fields >> hours >> mark >> minutes >> mark >> seconds >> mark >> frames)) return std::nullopt;
  Timecode code;
  code.rate_ = static_cast<int>(std::lround(frame_rate));
  code.dropped_ = mark != ':' && code.rate_ % 30 == 0 ? code.rate_ / 15 : 0;
  const int64_t all_minutes = hours * 60 + minutes;
  code.first_ =
      (all_minutes * 60 + seconds) * code.rate_ + frames - code.dropped_ * (all_minutes - all_minutes / 10);
  return code;
}

std::string Timecode::of(int64_t frame) const {
  const int64_t minute = rate_ * 60 - dropped_;
  const int64_t ten_minutes = 10 * minute + dropped_;
  frame += first_;
  const int64_t label = frame + dropped_ * (9 * (frame / ten_minutes) +
                                            std::max<int64_t>(frame % ten_minutes - dropped_, 0) / minute);
  const int64_t seconds = label / rate_;
  return fmt::format("{:02}:{:02}:{:02}{}{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60,
                     dropped_ > 0 ? ';' : ':', label % rate_);
}

}  // namespace isobit::media
