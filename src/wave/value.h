// The values of a program being recorded. Arithmetic on them appends instructions, and follows C++'s on
// fixed-width integers, except that everything wraps and shift counts are taken modulo the width.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "wave/recorder.h"

namespace isobit::wave {

template <class T>
class Value;
using Bool = Value<bool>;
using U32 = Value<uint32_t>;
using I32 = Value<int32_t>;
using U64 = Value<uint64_t>;
using I64 = Value<int64_t>;
using F32 = Value<float>;

namespace detail {

template <class T>
inline constexpr Type kTypeOf = std::same_as<T, bool>    ? Type::kBool
                                : std::same_as<T, float> ? Type::kFloat
                                : sizeof(T) == 8         ? Type::kWide
                                                         : Type::kWord;

template <class R>
Value<R> emit(Op op, Id a, Id b = kNoId, Id c = kNoId, uint64_t immediate = 0) {
  return Value<R>::of(Recorder::current().append(
      {.op = op, .type = kTypeOf<R>, .immediate = immediate, .operands = {a, b, c, kNoId, kNoId}}));
}

}  // namespace detail

template <class T>
class Value {
  static constexpr bool kFloat = std::same_as<T, float>;
  static constexpr bool kSigned = std::is_signed_v<T>;

 public:
  // It has no value yet, and using it is an error.
  Value() = default;
  Value(T constant) {
    if constexpr (kFloat) {
      id_ = Recorder::current().constant(Type::kFloat, std::bit_cast<uint32_t>(constant));
    } else {
      id_ = Recorder::current().constant(detail::kTypeOf<T>, static_cast<uint64_t>(constant));
    }
  }
  // Converts as static_cast does. A float saturates on its way to a 32-bit integer.
  template <class S>
  explicit Value(Value<S> other) : id_(convert(other)) {}

  static Value of(Id id) {
    Value value;
    value.id_ = id;
    return value;
  }
  Id id() const { return id_; }

  friend Value operator+(Value a, Value b) { return apply(kFloat ? Op::kFAdd : Op::kAdd, a, b); }
  friend Value operator-(Value a, Value b) { return apply(kFloat ? Op::kFSub : Op::kSub, a, b); }
  friend Value operator*(Value a, Value b) { return apply(kFloat ? Op::kFMul : Op::kMul, a, b); }
  friend Value operator-(Value a) {
    if constexpr (kFloat) return detail::emit<T>(Op::kFromBits, id_of(sign_flipped(a)));
    return T{0} - a;
  }
  friend Value operator&(Value a, Value b) { return apply(Op::kAnd, a, b); }
  friend Value operator|(Value a, Value b) { return apply(Op::kOr, a, b); }
  friend Value operator^(Value a, Value b) { return apply(Op::kXor, a, b); }
  friend Value operator~(Value a) { return apply(Op::kNot, a); }
  friend Value operator<<(Value a, U32 count) { return detail::emit<T>(Op::kShl, a.id_, id_of(count)); }
  friend Value operator>>(Value a, U32 count) {
    return detail::emit<T>(kSigned ? Op::kShrS : Op::kShrU, a.id_, id_of(count));
  }
  Value& operator+=(Value b) { return *this = *this + b; }
  Value& operator-=(Value b) { return *this = *this - b; }
  Value& operator|=(Value b) { return *this = *this | b; }

  friend Bool operator==(Value a, Value b) { return detail::emit<bool>(Op::kEq, a.id_, b.id_); }
  friend Bool operator!=(Value a, Value b) { return negate(a == b); }
  friend Bool operator<(Value a, Value b) {
    return detail::emit<bool>(kFloat ? Op::kFLt : kSigned ? Op::kLtS : Op::kLtU, a.id_, b.id_);
  }
  friend Bool operator<=(Value a, Value b) {
    return kFloat ? detail::emit<bool>(Op::kFLe, a.id_, b.id_) : negate(b < a);
  }
  friend Bool operator>(Value a, Value b) { return b < a; }
  friend Bool operator>=(Value a, Value b) { return b <= a; }

  // Floats compare as std::min and std::max do, so of two zeros the first counts.
  friend Value min(Value a, Value b) {
    return kFloat ? select(b < a, b, a) : apply(kSigned ? Op::kMinS : Op::kMinU, a, b);
  }
  friend Value max(Value a, Value b) {
    return kFloat ? select(a < b, b, a) : apply(kSigned ? Op::kMaxS : Op::kMaxU, a, b);
  }
  friend Value clamp(Value a, Value low, Value high) { return min(max(a, low), high); }
  // This is for I32 and F32. The least integer stays as it is.
  friend Value abs(Value a) { return apply(kFloat ? Op::kFAbs : Op::kAbs, a); }
  // Both sides are computed.
  friend Value select(Bool condition, Value then, Value otherwise) {
    return detail::emit<T>(Op::kSelect, id_of(condition), then.id_, otherwise.id_);
  }

 private:
  // These are templates, since the other types are not complete here.
  template <class S>
  static Id id_of(Value<S> value) {
    return value.id();
  }
  template <class S>
  static Value<S> negate(Value<S> value) {
    return ~value;
  }
  static auto sign_flipped(Value a) {
    using Word = std::conditional_t<kFloat, uint32_t, T>;
    return detail::emit<Word>(Op::kBitsOf, a.id_) ^ static_cast<Word>(1U << 31);
  }
  static Value apply(Op op, Value a, Value b = {}) { return detail::emit<T>(op, a.id_, b.id_); }

  template <class S>
  static Id convert(Value<S> from) {
    using detail::emit;
    static_assert(!std::same_as<T, bool>, "compare with 0 instead");
    if constexpr (std::same_as<S, bool>) {
      return select(from, Value(T{1}), Value(T{0})).id_;
    } else if constexpr (kFloat) {
      return emit<T>(std::is_signed_v<S> ? Op::kFloatOfS : Op::kFloatOfU, from.id()).id_;
    } else if constexpr (std::same_as<S, float>) {
      return emit<T>(kSigned ? Op::kTruncateS : Op::kTruncateU, from.id()).id_;
    } else if constexpr (sizeof(S) > sizeof(T)) {
      return emit<T>(Op::kLow, from.id()).id_;
    } else if constexpr (sizeof(S) < sizeof(T)) {
      return emit<T>(Op::kJoin, from.id(), (std::is_signed_v<S> ? from >> 31 : Value<S>(0)).id()).id_;
    } else {
      return from.id();
    }
  }

  Id id_ = kNoId;
};

// Both sides are computed.
inline Bool operator&&(Bool a, Bool b) { return a & b; }
inline Bool operator||(Bool a, Bool b) { return a | b; }
inline Bool operator!(Bool a) { return ~a; }

// x / 0 and x % 0 are 0. Slow, unless the divisor is a constant.
inline U32 operator/(U32 a, U32 b) { return detail::emit<uint32_t>(Op::kDivU, a.id(), b.id()); }
inline U32 operator%(U32 a, U32 b) { return detail::emit<uint32_t>(Op::kRemU, a.id(), b.id()); }

inline U64 mul_wide(U32 a, U32 b) { return detail::emit<uint64_t>(Op::kMulWideU, a.id(), b.id()); }
inline I64 mul_wide_signed(I32 a, I32 b) { return detail::emit<int64_t>(Op::kMulWideS, a.id(), b.id()); }
inline U64 join(U32 low, U32 high) { return detail::emit<uint64_t>(Op::kJoin, low.id(), high.id()); }
inline U32 high(U64 a) { return detail::emit<uint32_t>(Op::kHigh, a.id()); }
inline I32 high(I64 a) { return I32(high(U64(a))); }

// 0 has 32 leading zeros.
inline U32 leading_zeros(U32 a) { return detail::emit<uint32_t>(Op::kLeadingZeros, a.id()); }
inline U32 leading_zeros(U64 a) {
  return select(high(a) == 0, leading_zeros(U32(a)) + 32, leading_zeros(high(a)));
}
inline U32 popcount(U32 a) { return detail::emit<uint32_t>(Op::kPopcount, a.id()); }

// These are correctly rounded. They are slow on a device whose own are not, where an integer routine stands
// in.
inline F32 operator/(F32 a, F32 b) { return detail::emit<float>(Op::kFDiv, a.id(), b.id()); }
inline F32 sqrt(F32 a) { return detail::emit<float>(Op::kFSqrt, a.id()); }
// Rounds ties to even, and saturates.
inline I32 nearest(F32 a) { return detail::emit<int32_t>(Op::kNearestS, a.id()); }

inline U32 bits_of(F32 a) { return detail::emit<uint32_t>(Op::kBitsOf, a.id()); }
inline F32 from_bits(U32 a) { return detail::emit<float>(Op::kFromBits, a.id()); }

// Byte i of the result is the byte of high:low that the selector's nibble i (0 to 7) names.
inline U32 permute(U32 low, U32 high, U32 selector) {
  return detail::emit<uint32_t>(Op::kPermute, low.id(), high.id(), selector.id());
}
// sum + the four bytes of a times the four of b. `flags` are DotFlags; fields are unsigned without them.
inline U32 dot4(U32 a, U32 b, U32 sum, unsigned flags = 0) {
  return detail::emit<uint32_t>(Op::kDot4, a.id(), b.id(), sum.id(), flags & ~kDotHighBytes);
}
// sum + the two halves of a times the two low (or kDotHighBytes) bytes of b.
inline U32 dot2(U32 a, U32 b, U32 sum, unsigned flags = 0) {
  return detail::emit<uint32_t>(Op::kDot2, a.id(), b.id(), sum.id(), flags);
}
// The absolute differences of four unsigned bytes: packed, or added to `sum`.
inline U32 abs_diff4(U32 a, U32 b) { return detail::emit<uint32_t>(Op::kAbsDiff4, a.id(), b.id()); }
inline U32 sad4(U32 a, U32 b, U32 sum) { return detail::emit<uint32_t>(Op::kSad4, a.id(), b.id(), sum.id()); }

// value / 2^bits with halves rounded up, as isobit::round_shift.
template <class T>
Value<T> round_shift(Value<T> value, int bits) {
  return bits == 0 ? value : (value + (T{1} << (bits - 1))) >> bits;
}

}  // namespace isobit::wave
