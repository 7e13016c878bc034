// The curves and the matrix of an ICC profile, or of whatever else describes RGB in that way.
#pragma once

#include <array>
#include <string>

namespace isobit {

struct IccProfile {
  static constexpr int kSteps = 4096;

  // The one object that equals `profile`, which lasts as long as the process. Any thread may ask.
  static const IccProfile* intern(const IccProfile& profile);

  // For R, G and B: the light, from 0 to 1, of the signal i / kSteps. No curve falls.
  std::array<std::array<float, kSteps + 1>, 3> curves{};
  // By rows, from linear R, G and B to XYZ under D50, so its columns are a profile's colorants. It has an
  // inverse.
  std::array<std::array<double, 3>, 3> to_xyz{};
  // For messages. Profiles that differ only here are equal, and the first name stays.
  std::string name;
};

}  // namespace isobit
