// How many waves of a program one core of a GPU can hold. It is an estimate, since the driver's compiler
// chooses the real count of registers.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace isobit::wave {

struct Core {
  std::string_view name;
  uint32_t register_bytes;
  uint32_t wave_width;
  uint32_t max_registers;  // Of a thread.
  uint32_t wave_slots;
  uint32_t local_bytes;
  uint32_t group_slots = UINT32_MAX;  // The most workgroups, where the vendor's limit is known.
};

// Lists one core of each vendor.
std::span<const Core> known_cores();

struct Demand {
  uint32_t registers;  // Of a thread; at least 1.
  uint32_t threads;    // In a workgroup; at least 1.
  uint32_t local_bytes;
};

struct Occupancy {
  uint32_t by_registers;  // floor(F / (R * W * 4)), or 0 if a thread may not have R registers.
  uint32_t groups;        // Whole workgroups, under every limit.
  uint32_t waves;         // In those.
  std::string_view limit;
};

Occupancy occupancy(const Core& core, const Demand& demand);

}  // namespace isobit::wave
