// The tags that only some versions of FFmpeg pass on, read from the container itself: an MP4's clean
// aperture (from 7.1), and Matroska's cropping (7.1) and rotation (6.1).
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "media/containers/input.h"
#include "media/geometry.h"

namespace isobit::media {

struct DisplayTags {
  // What is shown of a picture of this size. It lies within the picture, or there is none.
  int width = 0;
  int height = 0;
  std::optional<Window> window;
  // Applied after the crop; see Orientation::of_matrix.
  std::optional<std::array<double, 4>> matrix;
};

// Of a clean aperture: its width, its height, and the two offsets of its centre.
DisplayTags aperture_tags(double width, double height, const std::array<double, 4>& aperture);

// Of each video track in turn; none for other formats. The input must be unread, and is left so.
std::vector<DisplayTags> read_display_tags(Input& input);

}  // namespace isobit::media
