// IEEE binary64 arithmetic in integers, for the few steps that a metric defines in doubles. It gives the
// CPU's bits on devices that have no 64-bit floats, at a few dozen instructions an operation.
#pragma once

#include "kernels/schedule.h"
#include "wave/builder.h"

namespace isobit::kernels {

// significand * 2^exponent, with the significand's top bit at bit 52. Positive and normal only.
struct SoftDouble {
  static SoftDouble constant(double value);
  // The integer must not be 0.
  static SoftDouble of(wave::U32 integer);
  // The nearest to bits * 2^exponent, ties to even. Where `bits` is not exact, it must have at least 55
  // significant bits, and bit 0 set.
  static SoftDouble round(wave::U64 bits, wave::I32 exponent);

  // A host's double, passed as three scalars.
  static SoftDouble argument();
  static void pass(double value, Arguments& arguments);

  // Rounds down, and gives 2^31 for anything larger.
  wave::U32 truncate() const;

  wave::U64 significand;
  wave::I32 exponent;
};

SoftDouble operator*(const SoftDouble& a, const SoftDouble& b);
SoftDouble operator/(const SoftDouble& a, const SoftDouble& b);
// max(0, minuend - x), with the difference rounded to a double and then down. The minuend is below 2^31,
// and x is at least 2^-64.
wave::U32 truncated_difference(wave::U32 minuend, const SoftDouble& x);

}  // namespace isobit::kernels
