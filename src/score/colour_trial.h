// Tries readings of two inputs' colour on sampled pictures. Everything here is exact, in integers.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/colour_tags.h"
#include "base/frame.h"

namespace isobit::score {

// One way to label the two inputs, and how it departs from the plain way.
struct ColourReading {
  ColourTags reference;
  ColourTags distorted;
  std::vector<std::string> steps{};
};

// Gives the scored parts of the reference's and the encode's frames in a sample, or nothing past the last.
using ColourSamples = std::function<std::optional<std::pair<Frame, Frame>>(size_t)>;

// The index of the reading under which the pictures' colours agree. It is 0 unless another is clearly better.
size_t best_colours(std::span<const ColourReading> readings, const ColourSamples& samples);
// The same for the detail in their chroma, which shows where it is sited.
size_t best_siting(std::span<const ColourReading> readings, const ColourSamples& samples);
// Whether the encode's luma follows the reference's along another curve, as a tone-mapped picture's does.
bool has_other_curve(const ColourReading& reading, const ColourSamples& samples);

// Whether one input, which the reading takes for SDR, looks like HDR beside the other.
bool looks_like_hdr(bool of_reference, const ColourReading& reading, const ColourSamples& samples);

}  // namespace isobit::score
