// A fuzz target for each parser (docs/internals/fuzzing.md), which libFuzzer and the seeded tests both run.
#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace isobit::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  // Inputs that it accepts, the same on every call.
  Seeds (*seeds)();
  // Gives whether the parser accepts the input, and puts what it accepts to use. Throws only for a fault of
  // ours.
  bool (*run)(std::string_view input);
};

// These three are defined in playlist.cpp, and each of the others in the file of its name.
extern const Target kDash, kHls, kSegment;
extern const Target kBitstream, kCodec, kContainer, kCosts, kModel, kOptions, kPackage, kProres, kReport,
    kSigned, kStill, kWave, kY4m;

inline constexpr std::array kTargets = {&kBitstream, &kCodec,   &kContainer, &kCosts,  &kDash,   &kHls,
                                        &kModel,     &kOptions, &kPackage,   &kProres, &kReport, &kSegment,
                                        &kSigned,    &kStill,   &kWave,      &kY4m};

inline void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(std::string("broken: ") + rule);
}

// False if the action throws a Refusal.
template <class Refusal, class Action>
bool succeeds(const Action& action) {
  try {
    action();
  } catch (const Refusal&) {
    return false;
  }
  return true;
}

}  // namespace isobit::fuzz
