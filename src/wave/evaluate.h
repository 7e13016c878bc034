// The meaning of every pure operation. The constant folder and the emulator both use it.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "wave/ir.h"

namespace isobit::wave {

// A value of any scalar type, zero-extended: a bool is 0 or 1, and a float is its bit pattern.
using Bits = uint64_t;

namespace detail {

inline float as_float(Bits bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }
inline Bits as_bits(float value) { return std::bit_cast<uint32_t>(value); }

inline int64_t field(Bits word, int index, int width, bool is_signed) {
  const Bits top = word << (64 - width * (index + 1));
  return is_signed ? static_cast<int64_t>(top) >> (64 - width) : static_cast<int64_t>(top >> (64 - width));
}

// The `count` fields of a against as many bytes of b.
inline Bits dot(Bits a, Bits b, int count, uint64_t flags) {
  const int first = (flags & kDotHighBytes) != 0 ? 2 : 0;
  int64_t sum = 0;
  for (int i = 0; i < count; ++i) {
    sum += field(a, i, 32 / count, (flags & kDotSignedA) != 0) *
           field(b, first + i, 8, (flags & kDotSignedB) != 0);
  }
  return sum;
}

inline Bits byte_differences(Bits a, Bits b) {
  Bits result = 0;
  for (int i = 0; i < 4; ++i) {
    const int64_t difference = field(a, i, 8, false) - field(b, i, 8, false);
    result |= static_cast<Bits>(std::max(difference, -difference)) << (8 * i);
  }
  return result;
}

// Byte i of the result is the byte of b:a that the low three bits of the selector's nibble i name.
inline Bits permute(Bits a, Bits b, Bits selector) {
  Bits result = 0;
  for (int i = 0; i < 4; ++i) result |= ((a | b << 32) >> (8 * (selector >> (4 * i) & 7)) & 0xff) << (8 * i);
  return result;
}

// Rounds towards zero and saturates. NaN gives 0.
template <class T>
Bits truncate(float value) {
  if (value != value) return 0;
  return static_cast<T>(
      std::clamp<double>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

// Bits above the result's type are arbitrary.
[[gnu::always_inline]] inline Bits compute(Op op, bool wide, uint64_t flags, Bits a, Bits b, Bits c) {
  const int64_t sa = wide ? static_cast<int64_t>(a) : static_cast<int32_t>(a);
  const int64_t sb = wide ? static_cast<int64_t>(b) : static_cast<int32_t>(b);
  const Bits count = b & (wide ? 63 : 31);
  // clang-format off
  switch (op) {
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: case Op::kMulWideU: return a * b;
    case Op::kDivU: return b == 0 ? 0 : a / b;
    case Op::kRemU: return b == 0 ? 0 : a % b;
    case Op::kAbs: return sa < 0 ? 0 - a : a;
    case Op::kMinU: return std::min(a, b);
    case Op::kMinS: return std::min(sa, sb);
    case Op::kMaxU: return std::max(a, b);
    case Op::kMaxS: return std::max(sa, sb);
    case Op::kAnd: return a & b;
    case Op::kOr: return a | b;
    case Op::kXor: return a ^ b;
    case Op::kNot: return ~a;
    case Op::kShl: return a << count;
    case Op::kShrU: return a >> count;
    case Op::kShrS: return sa >> count;
    case Op::kLeadingZeros: return std::countl_zero(static_cast<uint32_t>(a));
    case Op::kPopcount: return std::popcount(a);
    case Op::kMulWideS: return sa * sb;
    case Op::kJoin: return a | b << 32;
    case Op::kLow: case Op::kBitsOf: case Op::kFromBits: return a;
    case Op::kHigh: return a >> 32;
    case Op::kPermute: return permute(a, b, c);
    case Op::kDot4: return dot(a, b, 4, flags) + c;
    case Op::kDot2: return dot(a, b, 2, flags) + c;
    case Op::kAbsDiff4: return byte_differences(a, b);
    case Op::kSad4: return dot(byte_differences(a, b), 0x01010101, 4, 0) + c;
    case Op::kEq: return a == b;
    case Op::kLtU: return a < b;
    case Op::kLtS: return sa < sb;
    case Op::kSelect: return a != 0 ? b : c;
    case Op::kFAdd: return as_bits(as_float(a) + as_float(b));
    case Op::kFSub: return as_bits(as_float(a) - as_float(b));
    case Op::kFMul: return as_bits(as_float(a) * as_float(b));
    case Op::kFDiv: return as_bits(as_float(a) / as_float(b));
    case Op::kFSqrt: return as_bits(std::sqrt(as_float(a)));
    case Op::kNearestS: return truncate<int32_t>(std::nearbyint(as_float(a)));
    case Op::kFAbs: return a & 0x7fffffff;
    case Op::kFLt: return as_float(a) < as_float(b);
    case Op::kFLe: return as_float(a) <= as_float(b);
    case Op::kFloatOfU: return as_bits(static_cast<float>(static_cast<uint32_t>(a)));
    case Op::kFloatOfS: return as_bits(static_cast<float>(static_cast<int32_t>(a)));
    case Op::kTruncateU: return truncate<uint32_t>(as_float(a));
    case Op::kTruncateS: return truncate<int32_t>(as_float(a));
    default: return 0;
  }
  // clang-format on
}

}  // namespace detail

// The word that an atomic leaves. `last` is its last operand.
constexpr uint32_t updated(AtomicKind kind, uint32_t old, uint32_t first, uint32_t last) {
  const std::array<uint32_t, 8> results = {
      old + first, std::min(old, first),     std::max(old, first), old & first, old | first, old ^ first,
      first,       old == first ? last : old};
  return results[static_cast<size_t>(kind)];
}

constexpr Bits mask_of(Type type) {
  return type == Type::kWide ? ~Bits{0} : type == Type::kBool ? 1 : 0xffffffff;
}

// `wide` says whether the first operand has 64 bits. Integers wrap, shift counts are taken modulo the
// width, x / 0 is 0, and floats round to nearest even, one operation at a time.
[[gnu::always_inline]] inline Bits evaluate(Op op, Type result, bool wide, uint64_t immediate, Bits a, Bits b,
                                            Bits c) {
  return detail::compute(op, wide, immediate, a, b, c) & mask_of(result);
}

}  // namespace isobit::wave
