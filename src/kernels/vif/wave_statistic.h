// VIF's per-pixel statistic in WAVE, equal to definition.h's without 64-bit floats.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/parts/pacer.h"
#include "kernels/parts/soft_double.h"
#include "kernels/schedule.h"
#include "wave/builder.h"

namespace isobit::kernels::vif {

// log_table() in 8 KiB: a 16-bit entry for every eight values.
std::span<const std::byte> packed_log_table();
// fixed_log(z) - fixed_log(kNoise), from a copy of the packed table.
wave::U32 log_over_noise(const wave::Memory& table, wave::U32 z);

// A gain limit, as the next arguments. A program takes whole limits only, or any.
class GainLimit {
 public:
  explicit GainLimit(bool whole);
  static void pass(double limit, bool whole, Arguments& arguments);

  // The signal at the limit for a reference variance a, or at least 2^31 where it is that large.
  wave::U32 signal(wave::U32 a) const;

 private:
  bool whole_;
  wave::U32 square_;
  wave::U32 largest_variance_;
  SoftDouble exact_square_;
};

// The variances and covariance of split_variance(), but of any pixel.
struct Moments {
  wave::I32 a;
  wave::I32 b;
  wave::I32 c;
};

// definition.h's Split, with no gain limit.
struct Unlimited {
  wave::U32 signal;
  wave::U32 rest;
};
// Quick, and right where it sets `certain`: at all but about one pixel in 20,000. It waits for a Pacer's
// zero.
Unlimited split_by_quotient(const Moments& pixel, wave::Bool& certain, wave::U32 zero = 0);
// Slow, and always right.
Unlimited split_exactly(const Moments& pixel);

// For each limit, the sum of the numerator's terms over up to 32 pixels.
std::vector<wave::U32> sum_information(std::span<const Moments> pixels, std::span<const GainLimit> limits,
                                       const wave::Memory& table, const Pacer& pacer);

}  // namespace isobit::kernels::vif
