// The tags of PNG, JPEG and TIFF that FFmpeg passes over, or reads differently from version to version.
#pragma once

#include <optional>
#include <string_view>

#include "media/stills/still.h"

namespace isobit::media {

struct StillTags {
  // Of a file's bytes. Other formats have none. Refuses a TIFF that FFmpeg would misread.
  StillTags(std::string_view file, const Input& input);

  // Sets what the tags say. `profile` is the picture's ICC profile, or empty.
  void apply(Still& still, std::string_view profile, Input& input) const;

  Orientation orientation;
  // These three are TIFF's.
  bool lacks_alpha = false;  // Whether a further channel is something else, such as a saved selection.
  bool premultiplied = false;
  bool black_is_zero = false;
  // These are PNG's.
  bool srgb = false;
  std::optional<std::array<uint8_t, 4>> code_points;
  std::optional<uint32_t> gamma;
  std::optional<std::array<uint32_t, 8>> chromaticities;
};

// Whether the unread input is a PNG that is a video.
bool is_animated_png(Input& input);

}  // namespace isobit::media
