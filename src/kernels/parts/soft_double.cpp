#include "kernels/parts/soft_double.h"

#include <cmath>
#include <utility>

namespace isobit::kernels {

using namespace wave;

namespace {

std::pair<uint64_t, int32_t> decompose(double value) {
  int exponent = 0;
  const auto significand = static_cast<uint64_t>(std::frexp(value, &exponent) * 0x1p53);
  return {significand, exponent - 53};
}

}  // namespace

SoftDouble SoftDouble::constant(double value) {
  const auto [significand, exponent] = decompose(value);
  return {significand, exponent};
}

SoftDouble SoftDouble::of(U32 integer) {
  const U32 shift = leading_zeros(integer) + 21;
  return {U64(integer) << shift, -I32(shift)};
}

SoftDouble SoftDouble::round(U64 bits, I32 exponent) {
  const U32 shift = leading_zeros(bits);
  const U64 normal = bits << shift;
  const U64 kept = normal >> 11;
  const U64 rounded = kept + U64(((U32(normal) & 0x7ff) + (U32(kept) & 1) + 0x3ff) >> 11);
  const U32 carry = high(rounded) >> 21;
  return {rounded >> carry, exponent + I32(11 - shift + carry)};
}

SoftDouble SoftDouble::argument() {
  const U32 low = wave::argument();
  const U32 high = wave::argument();
  return {join(low, high), I32(wave::argument())};
}

void SoftDouble::pass(double value, Arguments& arguments) {
  const auto [significand, exponent] = decompose(value);
  arguments.add(static_cast<uint32_t>(significand));
  arguments.add(static_cast<uint32_t>(significand >> 32));
  arguments.add(static_cast<uint32_t>(exponent));
}

U32 SoftDouble::truncate() const {
  return select(exponent < -21, U32(significand >> U32(min(-exponent, I32(63)))), U32(1U << 31));
}

SoftDouble operator*(const SoftDouble& a, const SoftDouble& b) {
  // The 106-bit product is top * 2^64 + middle * 2^32 + low; its bits from 42 up are kept.
  const U64 low = mul_wide(U32(a.significand), U32(b.significand));
  const U64 middle = mul_wide(U32(a.significand), high(b.significand)) +
                     mul_wide(high(a.significand), U32(b.significand)) + U64(high(low));
  const U64 top = mul_wide(high(a.significand), high(b.significand));
  const Bool inexact = (U32(low) | (U32(middle) & 0x3ff)) != 0;
  return SoftDouble::round(((top << 22) + (middle >> 10)) | U64(inexact), a.exponent + b.exponent + 42);
}

// Long division. A digit is guessed from below, short by less than 1.4, so the remainder stays under twice
// the divisor and what a shift pushes out of it cancels.
SoftDouble operator/(const SoftDouble& a, const SoftDouble& b) {
  constexpr int kDigitBits = 11;
  constexpr int kDigits = 5;
  const U32 inverse = U32(1U << 31) / ((high(b.significand) >> 5) + 1);
  U64 quotient = 0;
  U64 remainder = a.significand;
  for (int i = 0; i < kDigits; ++i) {
    const U32 digit = (high(remainder) >> 6) * inverse >> (30 - kDigitBits);
    quotient = (quotient << kDigitBits) + U64(digit);
    remainder = (remainder << kDigitBits) - U64(digit) * b.significand;
  }
  quotient += U64(remainder >= b.significand);
  const Bool inexact = remainder != 0 && remainder != b.significand;
  return SoftDouble::round(quotient << 1 | U64(inexact),
                           a.exponent - b.exponent - (kDigits * kDigitBits + 1));
}

U32 truncated_difference(U32 minuend, const SoftDouble& x) {
  // The difference is whole - fraction, with the fraction in units of 2^-64 and bit 0 set for lost bits.
  const I32 whole = I32(minuend - x.truncate());
  const U32 lost = U32(-64 - x.exponent);
  const U64 tiny = x.significand >> lost;
  const U64 fraction = select(x.exponent >= -64, x.significand << U32(64 + x.exponent),
                              tiny | U64((tiny << lost) != x.significand));
  // Within half a unit in the last place, the double is `whole` itself, whose significand is even.
  const Bool rounds_up = fraction <= U64(1) << (42 - leading_zeros(U32(whole - 1)));
  return select(whole > 0, U32(whole) - U32(!rounds_up), U32(0));
}

}  // namespace isobit::kernels
