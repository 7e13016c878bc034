#include "kernels/adm/wave_decouple.h"

#include <algorithm>

#include "kernels/parts/soft_double.h"

namespace isobit::kernels::adm::device {

using namespace wave;

namespace {

constexpr float kCosine = kCosineSquared * 0x1p-24F;

// The H and V coefficients of a position.
struct Direction {
  I32 h;
  I32 v;
};

Direction direction(const Details& details, int i) { return {details[kH][i], details[kV][i]}; }

Direction pick_direction(const Details& details, U32 index) {
  Direction picked = direction(details, 0);
  for (int i = 1; i < std::ssize(details[kH]); ++i) {
    picked = {select(index == i, details[kH][i], picked.h), select(index == i, details[kV][i], picked.v)};
  }
  return picked;
}

// The dot product, which must be positive, rounded once to a 32-bit float.
SoftDouble rounded_dot(const Direction& a, const Direction& b) {
  const U64 exact(mul_wide_signed(a.h, b.h) + mul_wide_signed(a.v, b.v));
  const U32 zeros = leading_zeros(exact);
  const U64 normal = exact << zeros;
  const U32 bits = bits_of(F32(high(normal) | U32(U32(normal) != 0)));
  return {U64((bits & 0x7fffff) | 0x800000) << 29, I32((bits >> 23) - zeros) + (32 - 127 - 52)};
}

Bool aligned_exactly(const Direction& ref, const Direction& dis) {
  const SoftDouble cross = rounded_dot(ref, dis);
  const SoftDouble left = cross * cross;
  const SoftDouble right = SoftDouble::constant(kCosine) * rounded_dot(ref, ref) * rounded_dot(dis, dis);
  return left.exponent > right.exponent ||
         (left.exponent == right.exponent && left.significand >= right.significand);
}

// At scale 0 the exact product fits 32 bits.
F32 estimated_dot(int scale, const Direction& a, const Direction& b) {
  return scale == 0 ? F32(a.h * b.h + a.v * b.v) : F32(a.h) * F32(b.h) + F32(a.v) * F32(b.v);
}

// A bit for each position. Near a tie, the two sides' estimates and the definition's own floats are off by at
// most 23 roundings of 2^-24 between them, so only closer calls than 2^-19 need the exact test.
U32 aligned_positions(int scale, const Details& ref, const Details& dis) {
  U32 estimates = 0;
  U32 doubtful = 0;
  for (int i = 0; i < std::ssize(ref[kH]); ++i) {
    const Direction x = direction(ref, i);
    const Direction y = direction(dis, i);
    const F32 cross = estimated_dot(scale, x, y);
    const F32 left = cross * abs(cross);
    const F32 right = kCosine * estimated_dot(scale, x, x) * estimated_dot(scale, y, y);
    estimates = select(left >= right, estimates | 1U << i, estimates);
    doubtful = select(abs(left - right) < left * 0x1p-19F, doubtful | 1U << i, doubtful);
  }
  const Variable<uint32_t> aligned(estimates);
  const Variable<uint32_t> pending(doubtful);
  loop([&] {
    const U32 bits = pending.get();
    break_if(bits == 0);
    const U32 index = 31 - leading_zeros(bits);
    const U32 bit = U32(1) << index;
    pending.set(bits ^ bit);
    const Bool exact = aligned_exactly(pick_direction(ref, index), pick_direction(dis, index));
    aligned.set(select(exact, aligned.get() | bit, aligned.get() & ~bit));
  });
  return aligned.get();
}

// The reference's coefficient times the ratio of the two, which is kept between 0 and 1.
I32 scaled_by_ratio(const Divisor& ref, I32 dis) {
  // Stopping at a ratio of 2 keeps the quotient within 32 bits.
  const U32 along = min(U32(max(select(ref.value < 0, -dis, dis), I32(0))), 2 * U32(abs(ref.value)));
  const U32 ratio = round_shift(U32(mul_wide(ref.reciprocal, along) >> (ref.excess + 14)), 1);
  return I32(round_shift(mul_wide_signed(I32(min(ratio, U32(32768))), ref.value), 15));
}

// Up to this size, scaled_by_ratio() is the median of the two coefficients and 0. It never exceeds that
// median at scale 0.
constexpr int kMedianLimit = 16553;

I32 median_with_zero(I32 a, I32 b) { return clamp(b, min(a, I32(0)), max(a, I32(0))); }

}  // namespace

Divisor::Divisor(I32 coefficient)
    : value(coefficient),
      excess(17 - leading_zeros(U32(abs(value)) | 0x4000)),
      reciprocal(U32(1 << 30) / round_shift(2 * U32(abs(value)) >> excess, 1)) {}

Decoupler::Decoupler(int scale, const Details& ref) : scale_(scale), ref_(ref) {
  for (int band = 0; band < Adm::kBands; ++band) {
    I32 largest = 0;
    for (const I32 value : ref[band]) {
      largest = max(largest, abs(value));
      if (scale > 0) divisors_[band].emplace_back(value);
    }
    has_large_[band] = largest > kMedianLimit;
  }
}

// The preserved part before the gain step. At scale 0 it has yet to take the median with 0 and `dis`.
Run Decoupler::ungained(int band, const Run& dis) const {
  const auto divide = [&] {
    return make_run(dis.size(), [&](int i) {
      return scaled_by_ratio(scale_ == 0 ? Divisor(ref_[band][i]) : divisors_[band][i], dis[i]);
    });
  };
  return scale_ == 0 ? replace_when(has_large_[band], ref_[band], divide) : divide();
}

void Decoupler::split(const Details& dis, std::span<const Parameters> variants,
                      const Consumer& consume) const {
  // At scale 0 a gain of 1 changes nothing.
  const bool gains = scale_ > 0 || std::ranges::any_of(variants, &Parameters::amplifies);
  const U32 aligned = gains ? aligned_positions(scale_, ref_, dis) : 0;
  const Details parts = {ungained(kH, dis[kH]), ungained(kV, dis[kV]), ungained(kD, dis[kD])};
  for (const Parameters& variant : variants) {
    // A part is 0 or has the sign of the distorted coefficient, so the gain step is a median too.
    const Details preserved = make_details(dis, [&](int band, int i) {
      const Bool is_aligned = (aligned & 1U << i) != 0;
      const I32 gained = variant.amplified(parts[band][i]);
      if (scale_ == 0) return median_with_zero(select(is_aligned, gained, parts[band][i]), dis[band][i]);
      return select(is_aligned, median_with_zero(gained, dis[band][i]), parts[band][i]);
    });
    consume(variant, preserved,
            make_details(dis, [&](int band, int i) { return dis[band][i] - preserved[band][i]; }));
  }
}

}  // namespace isobit::kernels::adm::device
