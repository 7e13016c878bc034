// Environment variables that change how devices run, for testing.
#pragma once

#include <cstdlib>
#include <string_view>

namespace isobit::fabric {

inline bool is_switched_on(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::string_view(value) == "1";
}

// Whether a device opened now takes the default wave::Features and wave::Limits in place of its own.
inline bool floor_is_forced() { return is_switched_on("ISOBIT_FORCE_FLOOR"); }

// This ends the name of such a device.
inline constexpr std::string_view kFloorSuffix = ", at the floor";

}  // namespace isobit::fabric
