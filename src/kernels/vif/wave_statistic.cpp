#include "kernels/vif/wave_statistic.h"

#include <algorithm>
#include <array>

#include "base/integer.h"
#include "kernels/vif/definition.h"

namespace isobit::kernels::vif {

using namespace wave;

namespace {

// 1/x from below, within 7e-6: a 5% guess from the bit pattern, and two Newton steps.
F32 reciprocal(F32 x) {
  F32 r = from_bits(0x7ef311c7 - bits_of(x));
  for (int step = 0; step < 2; ++step) r = r * (2 - x * r);
  return r;
}

SoftDouble plus_epsilon(U32 a) {
  constexpr auto kBits = static_cast<uint64_t>(kEpsilon * 0x1p70);
  static_assert(kBits % (1 << 25) != 0, "every shift below loses bits");
  const U32 shift = leading_zeros(a) + 31;
  return SoftDouble::round((U64(a) << shift) + (U64(kBits) >> (70 - shift) | 1), -I32(shift));
}

// Rounding is monotonic, so limiting the gain is limiting the signal.
U32 term(const Unlimited& split, U32 limit, const Memory& table, U32 log_of_rest) {
  return log_over_noise(table, min(split.signal, limit) + (split.rest + kNoise)) - log_of_rest;
}

Moments pick(std::span<const Moments> pixels, U32 index) {
  Moments picked = pixels[0];
  for (uint32_t i = 1; i < pixels.size(); ++i) {
    picked = {select(index == i, pixels[i].a, picked.a), select(index == i, pixels[i].b, picked.b),
              select(index == i, pixels[i].c, picked.c)};
  }
  return picked;
}

}  // namespace

// The table's steps are more than eight apart, so an entry e with (e + n) / 8 = log_table()[n] + 4096 - 30720
// exists for each group of eight n.
std::span<const std::byte> packed_log_table() {
  static const auto table = [] {
    std::array<uint16_t, 4096> entries{};
    for (int n = 0; n < 32768; ++n) {
      const int least = 8 * (log_table()[n] + 4096 - 30720) - n;
      entries[n / 8] = static_cast<uint16_t>(std::max<int>(entries[n / 8], least));
    }
    return entries;
  }();
  return std::as_bytes(std::span(table));
}

U32 log_over_noise(const Memory& table, U32 z) {
  const U32 zeros = leading_zeros(z);
  const U32 top = z << zeros;
  // `top` keeps its leading one, which adds 4096 more.
  const U32 entry = table.load(2, top >> 18 & 0x1ffe);
  return ((entry + (top >> 16)) >> 3) + (14 * 2048 - 8192 - zeros * 2048);
}

GainLimit::GainLimit(bool whole) : whole_(whole) {
  if (whole) {
    square_ = argument();
    largest_variance_ = argument();
  } else {
    exact_square_ = SoftDouble::argument();
  }
}

void GainLimit::pass(double limit, bool whole, Arguments& arguments) {
  if (!whole) return SoftDouble::pass(limit * limit, arguments);
  const auto square = static_cast<uint32_t>(limit * limit);
  arguments.add(square);
  arguments.add(ceil_div(1U << 31, square));
}

U32 GainLimit::signal(U32 a) const {
  return whole_ ? min(a, largest_variance_) * square_ : (exact_square_ * SoftDouble::of(a)).truncate();
}

// Let c^2 = q a + r. In units of 1/a, the doubles' g c and g g a lie at r - E and r - 2E above q, with
// E = kEpsilon c^2/a, and their roundings move them by less than 2^-50 (c^2 + a b) < 2^-18 a. So where r
// clears all that, they are q and a bit.
Unlimited split_by_quotient(const Moments& pixel, Bool& certain, U32 zero) {
  const I32 a = max(pixel.a, I32(zero | kNoise));
  const F32 inverse = reciprocal(F32(a));
  const I32 guess(F32(pixel.c) * F32(pixel.c) * inverse);
  // Below 2^44 in size. Adding 768 rounds to a multiple of 2^-14, which undoes the shift. The corrected
  // quotient is within 0.75 of c^2/a, so its remainder lies between -a and a.
  const I64 error = mul_wide_signed(pixel.c, pixel.c) + mul_wide_signed(guess, -a);
  const I32 correction = I32(bits_of(F32(I32(error >> 14)) * inverse + 768) - bits_of(768));
  const I32 remainder = I32(error) + correction * -a;
  const I32 borrow = remainder >> 31;
  const I32 quotient = guess + correction + borrow;
  certain = remainder + (borrow & a) > (quotient >> 16) + ((a >> 18) + 2);
  return {U32(quotient), U32(max(pixel.b - quotient - 1, I32(0)))};
}

Unlimited split_exactly(const Moments& pixel) {
  // Equal moments fill the whole of identical frames, and there r = 0 lies well below E.
  const Variable<uint32_t> signal(U32(pixel.a - 1));
  const Variable<uint32_t> rest(0);
  when(pixel.a != pixel.b || pixel.a != pixel.c, [&] {
    const SoftDouble c = SoftDouble::of(U32(pixel.c));
    const SoftDouble gain = c / plus_epsilon(U32(pixel.a));
    signal.set((gain * gain * SoftDouble::of(U32(pixel.a))).truncate());
    rest.set(truncated_difference(U32(pixel.b), gain * c));
  });
  return {signal.get(), rest.get()};
}

std::vector<U32> sum_information(std::span<const Moments> pixels, std::span<const GainLimit> limits,
                                 const Memory& table, const Pacer& pacer) {
  std::vector<Variable<uint32_t>> sums;
  for (size_t i = 0; i < limits.size(); ++i) sums.emplace_back(0);
  const auto add = [&](const Moments& pixel, const Unlimited& split, Bool counts) {
    const U32 log_of_rest = log_over_noise(table, split.rest + kNoise);
    for (size_t i = 0; i < limits.size(); ++i) {
      sums[i].add(select(counts, term(split, limits[i].signal(U32(pixel.a)), table, log_of_rest), U32(0)));
    }
  };

  U32 doubtful = 0;
  U32 zero = 0;
  for (size_t i = 0; i < pixels.size(); ++i) {
    const Bool counts = pixels[i].a >= kNoise && min(pixels[i].b, pixels[i].c) > 0;
    Bool certain;
    if (i > 0 && i % 2 == 0) zero = pacer.after(std::array{sums[0].get()});
    const Unlimited split = split_by_quotient(pixels[i], certain, zero);
    add(pixels[i], split, counts && certain);
    doubtful = select(counts && !certain, doubtful | 1U << i, doubtful);
  }
  const Variable<uint32_t> pending(doubtful);
  loop([&] {
    const U32 bits = pending.get();
    break_if(bits == 0);
    const U32 index = 31 - leading_zeros(bits);
    pending.set(bits ^ U32(1) << index);
    const Moments pixel = pick(pixels, index);
    add(pixel, split_exactly(pixel), true);
  });

  std::vector<U32> totals(sums.size());
  std::ranges::transform(sums, totals.begin(), &Variable<uint32_t>::get);
  return totals;
}

}  // namespace isobit::kernels::vif
