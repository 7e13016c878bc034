// VIF's per-pixel statistic on vectors: from variances to sums of logarithms.
// Included once for each target.
#if defined(ISOBIT_KERNELS_VIF_STATISTIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_VIF_STATISTIC_INL_H
#undef ISOBIT_KERNELS_VIF_STATISTIC_INL_H
#else
#define ISOBIT_KERNELS_VIF_STATISTIC_INL_H
#endif

#include <array>
#include <bit>
#include <span>

#include "kernels/parts/pairs-inl.h"
#include "kernels/vif/definition.h"
#include "kernels/vif/vif.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
namespace {

// The functions below take aligned arrays of pixels, in any order. The count is a multiple of kBatch.
inline constexpr int kBatchVectors = 4;
inline constexpr int kBatch = kBatchVectors * kLanes<int32_t>;
// It is also at most this, so a sum of logarithms fits 32 bits.
inline constexpr int kMaxPixels = 512;

// An argument of vif::fixed_log, as the high word of its double: the exponent from bit 20 up, and the
// index into the table in bits 5 to 19. So the conversion does the normalising.
using LogKey = uint32_t;

// The keys of two vectors of whole numbers, in no particular order.
HWY_INLINE Vector<LogKey> log_keys(Vector<double> first, Vector<double> second) {
  return high_halves<LogKey>(as<uint64_t>(first), as<uint64_t>(second));
}

// The biased exponent of the numbers that the table holds.
inline constexpr uint32_t kTableExponent = 1023 + 15;

#if HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_BMI2_FMA))
// The sum of vif::fixed_log over `keys`. Gathers are slow, so where MulAdd is fused a polynomial stands in
// for the table. Its variable is the distance from kOrigin, where the table's curve crosses a whole number.
// The coefficients are a least-squares fit, nudged until these very operations round to all 32768 entries.
// A test tries each entry on each target.
HWY_NOINLINE uint32_t sum_logs(const LogKey* keys, int count) {
  // Leaves, for any argument from 2^17 to 2^32, the float 8 + index / 32768.
  constexpr uint32_t kIndexBits = 0x410fffe0;
  constexpr float kOrigin = 0x1.0fe70ep+3F;
  constexpr uint32_t kEntryAtOrigin = 15 * 2048 + 1192;
  // From the eighth power down. The last rounds the value to a whole number, in the float's low bits.
  constexpr std::array kCoefficients = {-0x1.2112e8p+4F, 0x1.e70c4p+4F,   -0x1.58bba8p+5F,
                                        0x1.366798p+6F,  -0x1.264a96p+7F, 0x1.25ab6ap+8F,
                                        -0x1.49a138p+9F, 0x1.ed70fap+10F, 0x1.8p23F};
  constexpr uint32_t kOffset =
      kEntryAtOrigin - std::bit_cast<uint32_t>(kCoefficients.back()) - 2048 * kTableExponent;

  auto entries = hn::Zero(kTag<uint32_t>);
  auto exponents = entries;
  for (int start = 0; start < count; start += kBatch) {
    // Several vectors take turns, since each step waits for the one before.
    Vector<float> x[kBatchVectors];
    Vector<float> y[kBatchVectors];
    for (int i = 0; i < kBatchVectors; ++i) {
      const auto key = hn::Load(kTag<LogKey>, keys + start + i * kLanes<LogKey>);
      exponents += hn::ShiftRight<20>(key);
      x[i] = as<float>(key & hn::Set(kTag<LogKey>, kIndexBits)) - hn::Set(kTag<float>, kOrigin);
      y[i] = hn::Set(kTag<float>, kCoefficients[0]);
    }
    for (size_t k = 1; k < kCoefficients.size(); ++k) {
      for (int i = 0; i < kBatchVectors; ++i) {
        y[i] = hn::MulAdd(y[i], x[i], hn::Set(kTag<float>, kCoefficients[k]));
        pin(y[i]);
      }
    }
    for (const auto& value : y) entries += as<uint32_t>(value);
  }
  return total(entries + hn::ShiftLeft<11>(exponents)) + count * kOffset;
}
#else
// The same from the table.
HWY_NOINLINE uint32_t sum_logs(const LogKey* keys, int count) {
  const auto& table = vif::log_table();
  uint32_t sum = 0;
  for (int i = 0; i < count; ++i) {
    sum += table[(keys[i] >> 5) % table.size()] + 2048 * ((keys[i] >> 20) - kTableExponent);
  }
  return sum;
}
#endif

HWY_INLINE Vector<double> load_doubles(const int32_t* values) {
  return hn::PromoteTo(kTag<double>, hn::Load(hn::Rebind<int32_t, hn::ScalableTag<double>>(), values));
}

// Stores the keys of argument(i), which gives a vector of doubles from pixel i on.
template <class Argument>
HWY_INLINE void make_keys(LogKey* keys, int count, const Argument& argument) {
  for (int i = 0; i < count; i += kLanes<LogKey>) {
    hn::Store(log_keys(argument(i), argument(i + kLanes<double>)), kTag<LogKey>, keys + i);
  }
}

// The sum of the denominator's terms. A pixel whose variance `a` is 0 adds nothing.
HWY_INLINE uint32_t sum_denominator(const int32_t* a, int count) {
  HWY_ALIGN std::array<LogKey, kMaxPixels> keys;
  make_keys(keys.data(), count,
            [&](int i) HWY_ATTR { return load_doubles(a + i) + hn::Set(kTag<double>, vif::kNoise); });
  return sum_logs(keys.data(), count) - count * 17 * 2048;
}

// Adds the terms of each gain limit's numerator, by the very operations of vif::split_variance. Only `b` may
// be negative. A pixel whose covariance `c` is 0 adds nothing, and only such a pixel may have an `a` of 0.
HWY_INLINE void add_numerators(const int32_t* a, const int32_t* b, const int32_t* c, int count,
                               std::span<const double> limits, uint64_t* numerators) {
  constexpr auto kD = kTag<double>;
  HWY_ALIGN std::array<LogKey, kMaxPixels> noise_keys;
  HWY_ALIGN std::array<std::array<LogKey, kMaxPixels>, Vif::kMaxLimits> keys;
  struct Parts {
    Vector<double> variance;
    Vector<double> gain;
    Vector<double> noise;
  };
  const auto split = [&](int i) HWY_ATTR {
    const auto variance = load_doubles(a + i);
    const auto covariance = load_doubles(c + i);
    const auto gain = covariance / (variance + hn::Set(kD, vif::kEpsilon));
    const auto rest = hn::Floor(hn::Max(load_doubles(b + i) - gain * covariance, hn::Zero(kD)));
    return Parts{variance, gain, rest + hn::Set(kD, vif::kNoise)};
  };
  const auto whole = [](const Parts& parts, double limit) HWY_ATTR {
    const auto limited = hn::Min(parts.gain, hn::Set(kTag<double>, limit));
    return hn::Floor(limited * limited * parts.variance) + parts.noise;
  };
  // One loop, so that the rest of it runs in the shadow of the divisions.
  const double first_limit = limits[0];
  for (int i = 0; i < count; i += kLanes<LogKey>) {
    const Parts first = split(i);
    const Parts second = split(i + kLanes<double>);
    const auto store = [&](size_t k, double limit) HWY_ATTR {
      hn::Store(log_keys(whole(first, limit), whole(second, limit)), kTag<LogKey>, &keys[k][i]);
    };
    hn::Store(log_keys(first.noise, second.noise), kTag<LogKey>, &noise_keys[i]);
    store(0, first_limit);
    for (size_t k = 1; k < limits.size(); ++k) store(k, limits[k]);
  }
  const uint32_t noise_logs = sum_logs(noise_keys.data(), count);
  for (size_t k = 0; k < limits.size(); ++k) numerators[k] += sum_logs(keys[k].data(), count) - noise_logs;
}

}  // namespace
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
