#include "media/stills/light.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <mutex>

#include <fmt/ranges.h>

#include "base/colour_tags.h"
#include "base/icc_profile.h"
#include "base/math.h"
#include "base/sha256.h"
#include "kernels/light/colorimetry.h"
#include "kernels/light/curves.h"
#include "media/stills/icc.h"

namespace isobit::media {
namespace {

using Primaries = Colour::Primaries;
using Transfer = Colour::Transfer;
using kernels::colorants;
using kernels::Matrix3;

constexpr double kPngUnit = 100000;

// This is false for numbers that are not finite too.
bool has_inverse(const Matrix3& matrix) {
  constexpr double kLargest = 1000;
  const Matrix3 inverse = matrix.inverse();
  bool bounded = true;
  for (int i = 0; i < 9; ++i)
    bounded &= std::abs(matrix[i / 3][i % 3]) + std::abs(inverse[i / 3][i % 3]) < kLargest;
  return bounded;
}

// The makers' profiles of one space differ by less than this, and those of two spaces by far more.
std::optional<Primaries> name_primaries(const Matrix3& matrix) {
  constexpr double kTolerance = 0.0015;
  using enum Colour::Primaries;
  for (const Primaries name : {kBt709, kBt601Pal, kBt601Ntsc, kBt2020, kP3}) {
    const Matrix3 named = colorants(name);
    bool near = true;
    for (int i = 0; i < 9; ++i) near &= std::abs(named[i / 3][i % 3] - matrix[i / 3][i % 3]) < kTolerance;
    if (near) return name;
  }
  return std::nullopt;
}

// As a profile has it.
std::vector<float> curve_of(Transfer transfer) {
  std::vector<float> curve = kernels::light_of_signal({.transfer = transfer}, 0);
  curve.resize(IccProfile::kSteps + 1);
  const float white = curve.back();
  for (float& light : curve) light /= white;
  return curve;
}

// Small profiles give sRGB's curve by a few points, which stay within an 8-bit code of it.
std::optional<Transfer> name_curves(const IccProfile& profile) {
  constexpr int kCode = IccProfile::kSteps / 256;
  for (const auto& [name, slack] : {std::pair(Transfer::kSrgb, kCode), {Transfer::kLinear, 1}}) {
    const std::vector<float> named = curve_of(name);
    bool near = true;
    for (const auto& curve : profile.curves) {
      for (int i = slack; i + slack <= IccProfile::kSteps; ++i)
        near &= curve[i] >= named[i - slack] && curve[i] <= named[i + slack];
    }
    if (near) return name;
  }
  return std::nullopt;
}

// Every still of a folder tends to say the same, so each description is worked out once.
void follow(Colour& colour, const std::string& key, const std::function<IccProfile()>& make) {
  static std::mutex mutex;
  static std::map<std::string, Colour> known;
  const std::lock_guard lock(mutex);
  if (!known.contains(key)) {
    const IccProfile profile = make();
    const std::optional<Primaries> primaries = name_primaries({profile.to_xyz});
    const std::optional<Transfer> transfer = name_curves(profile);
    known[key] = primaries && transfer
                     ? Colour{.transfer = *transfer, .primaries = *primaries}
                     : Colour{.transfer = Transfer::kSrgb, .profile = IccProfile::intern(profile)};
  }
  const Colour& light = known[key];
  colour.transfer = light.transfer;
  colour.primaries = light.primaries;
  colour.profile = light.profile;
}

}  // namespace

// Viewers show a still that has a camera's curve as sRGB, and writers give a power of 2.2 for sRGB.
void follow_code_points(Colour& colour, int primaries, int transfer) {
  const ColourTags tags = ColourTags::of_numbers(0, transfer, primaries);
  colour.primaries = tags.primaries.value_or(Primaries::kBt709);
  colour.transfer = tags.transfer.value_or(Transfer::kSdr);
  if (colour.transfer == Transfer::kSdr ||
      (colour.transfer == Transfer::kGamma22 && colour.primaries == Primaries::kBt709)) {
    colour.transfer = Transfer::kSrgb;
  }
}

void follow_gamma(Colour& colour, std::optional<uint32_t> gamma,
                  const std::optional<std::array<uint32_t, 8>>& chromaticities) {
  const auto stored = chromaticities.value_or(std::array<uint32_t, 8>{});
  follow(colour, fmt::format("{} {}", gamma.value_or(0), stored), [&] {
    IccProfile profile{.name = "gAMA and cHRM"};
    const auto at = [&](size_t index) { return stored[index] / kPngUnit; };
    Matrix3 matrix = colorants({at(2), at(3), at(4), at(5), at(6), at(7)}, at(0), at(1));
    // Viewers pass over chromaticities that span no colours.
    if (!has_inverse(matrix)) matrix = colorants(Primaries::kBt709);
    profile.to_xyz = matrix;
    // FFmpeg writes 1 / 1.961 for a camera's curve.
    const double power = gamma.value_or(0) == 0 ? 0 : kPngUnit / gamma.value_or(0);
    const bool srgb = power == 0 || std::abs(power - 1.961) < 0.001 ||
                      (std::abs(power - 2.2) < 0.025 && name_primaries(matrix) == Primaries::kBt709);
    std::vector<float> light = curve_of(Transfer::kSrgb);
    for (int i = 0; i <= IccProfile::kSteps && !srgb; ++i)
      light[i] = static_cast<float>(math::pow(1.0 * i / IccProfile::kSteps, power));
    for (auto& curve : profile.curves) std::ranges::copy(light, curve.begin());
    return profile;
  });
}

void follow_profile(Colour& colour, std::string_view profile, Input& input) try {
  follow(colour, sha256(profile), [&] {
    IccProfile read = read_icc(profile, input);
    if (!has_inverse({read.to_xyz})) throw BrokenProfile("its colorants span no colours");
    return read;
  });
} catch (const BrokenProfile& broken) {
  input.damaged("its ICC profile is damaged: {}", broken.what());
}

}  // namespace isobit::media
