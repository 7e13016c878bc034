// How an interlaced or telecined video is made progressive.
#pragma once

#include <cstdint>

#include "base/picture.h"

namespace isobit::media {

struct FieldFilter {
  enum class Mode : uint8_t {
    kKeep,   // The frames stay as they are.
    kFrame,  // One field of each frame is made whole.
    kField,  // Every field is.
    kFilm,   // Fields are matched, and one frame in five is dropped.
  };

  Mode mode = Mode::kKeep;
  // kProgressive follows each frame's flag, and takes the top field first in a frame that has none.
  Fields order = Fields::kProgressive;
  bool keeps_second = false;  // Whether kFrame keeps the field that is shown second.

  bool is_idle() const { return mode == Mode::kKeep; }
  friend bool operator==(const FieldFilter&, const FieldFilter&) = default;
};

}  // namespace isobit::media
