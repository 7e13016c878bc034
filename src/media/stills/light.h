// What a still says of its light: by numbers of H.273, by a power and chromaticities, or by an ICC profile.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "base/colour.h"
#include "media/containers/input.h"

namespace isobit::media {

// Each of these sets the transfer and the primaries, or else the profile. Whatever amounts to sRGB, or to
// other tags that have a name, is given by those tags, so that equal pictures need no conversion.

void follow_code_points(Colour& colour, int primaries, int transfer);

// PNG's gAMA and cHRM as they are stored: in units of 1/100000, with x and y of white, red, green and blue.
void follow_gamma(Colour& colour, std::optional<uint32_t> gamma,
                  const std::optional<std::array<uint32_t, 8>>& chromaticities);

// Refuses a profile that is more than curves and a matrix. One that cannot be read is damage.
void follow_profile(Colour& colour, std::string_view profile, Input& input);

}  // namespace isobit::media
