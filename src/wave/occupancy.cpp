#include "wave/occupancy.h"

#include <algorithm>
#include <array>

#include "base/integer.h"

namespace isobit::wave {

std::span<const Core> known_cores() {
  // docs/internals/wave.md gives each figure's source, and says which are unverified.
  static constexpr std::array kCores = {
      Core{"NVIDIA Ampere SM", 256 << 10, 32, 255, 64, 164 << 10, 32},
      Core{"AMD RDNA 3 CU", 512 << 10, 64, 256, 32, 64 << 10},
      Core{"Intel Xe-HPG", 128 << 10, 16, 128, 128, 128 << 10},
      Core{"Apple M1 core", 208 << 10, 32, 128, 96, 60 << 10},
  };
  return kCores;
}

Occupancy occupancy(const Core& core, const Demand& demand) {
  const uint32_t by_registers = demand.registers > core.max_registers
                                    ? 0
                                    : core.register_bytes / (demand.registers * core.wave_width * 4);
  const uint32_t waves = ceil_div(demand.threads, core.wave_width);
  const std::array groups = {core.wave_slots / waves, by_registers / waves,
                             demand.local_bytes == 0 ? UINT32_MAX : core.local_bytes / demand.local_bytes,
                             core.group_slots};
  constexpr std::array<std::string_view, 4> kLimits = {"wave slots", "registers", "local memory",
                                                       "workgroup slots"};
  const size_t least = std::ranges::min_element(groups) - groups.begin();
  return {by_registers, groups[least], groups[least] * waves, kLimits[least]};
}

}  // namespace isobit::wave
