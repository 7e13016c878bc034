// Translates WAVE programs to SPIR-V 1.5, for Vulkan 1.2.
#pragma once

#include <cstdint>
#include <vector>

#include "wave/features.h"
#include "wave/ir.h"

namespace isobit::wave {

// Lowers the program for a device with these features, and translates it.
//
// The entry point is "main". Unless takes_addresses(), buffer n is the storage buffer at binding n of set 0.
// The scalars are push constants, or with more than features.scalars of them, a uniform buffer at the binding
// after the last buffer.
std::vector<uint32_t> to_spirv(const Program& program, const Features& features);

// Whether the buffers are not bound, and their addresses follow the scalars instead, each low word first.
// NVIDIA's compiler checks the bounds of every access to a binding, asked or not.
bool takes_addresses(const Program& program, const Features& features);

}  // namespace isobit::wave
