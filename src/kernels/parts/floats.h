// Float arithmetic written once for all three bodies. This file gives `float` the words that wave::F32 has,
// and floats-inl.h gives them to vectors, so that a template over the type serves each.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "wave/value.h"

// Marks the functions of "-generic.h" files, which are compiled for each lane type.
#define ISOBIT_GENERIC [[gnu::always_inline]] inline

namespace isobit::kernels {

inline uint32_t bits_of(float a) { return std::bit_cast<uint32_t>(a); }
inline float from_bits(uint32_t a) { return std::bit_cast<float>(a); }
// Of two zeros, vectors may give either.
inline float min(float a, float b) { return b < a ? b : a; }
inline float max(float a, float b) { return a < b ? b : a; }
inline float select(bool condition, float then, float otherwise) { return condition ? then : otherwise; }
using std::abs;
// Ties to even. The result must fit.
inline int32_t nearest(float a) { return static_cast<int32_t>(std::nearbyint(a)); }

// max(a, least) for a `least` that is not negative, in one GPU instruction.
inline float at_least(float a, float least) { return a > least ? a : least; }
inline wave::F32 at_least(wave::F32 a, float least) {
  return from_bits(wave::U32(max(wave::I32(bits_of(a)), wave::I32(std::bit_cast<int32_t>(least)))));
}

#include "kernels/parts/powers-generic.h"
#include "kernels/parts/roots-generic.h"

}  // namespace isobit::kernels
