// What a device can do beyond the least that isobit needs.
#pragma once

#include <cstdint>

#include "wave/ir.h"

namespace isobit::wave {

// The defaults are the floor: those of a Raspberry Pi 5.
struct Features {
  // These are the features of a large GPU, with waves of 32.
  static constexpr Features all() {
    return {.wide_integers = true,
            .wide_atomics = true,
            .dot_products = true,
            .narrow_buffer_access = true,
            .local_views = true,
            .buffer_addresses = true,
            .wave_operations = true,
            .float_controls = true,
            .wave_width = 32,
            .scalars = 64,
            .local_bytes = 48 << 10};
  }

  bool wide_integers = false;
  bool wide_atomics = false;          // Needs wide_integers.
  bool dot_products = false;          // Of four packed bytes.
  bool narrow_buffer_access = false;  // Of 1 and 2 bytes.
  bool local_views = false;           // Local accesses of other sizes than a word.
  bool buffer_addresses = false;      // Pointers in place of bindings. Needs wide_integers.
  bool wave_operations = false;       // Sums and shuffles.
  bool float_controls = false;        // A program can ask for rounding to nearest even, and for signed zeros.
  // With wave_operations this is the device's own width, and otherwise the one that lowering imitates.
  uint32_t wave_width = 16;
  // A launch can carry this many scalars itself. A program with more reads them all from a buffer.
  uint32_t scalars = 32;
  uint32_t local_bytes = Limits{}.local_bytes;
};

}  // namespace isobit::wave
