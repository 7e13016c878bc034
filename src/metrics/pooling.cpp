#include "metrics/pooling.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/error.h"

namespace isobit::metrics {

double percentile(std::span<const double> sorted, double percent) {
  const double rank = (percent * static_cast<double>(sorted.size() - 1)) / 100;
  const double below = std::floor(rank);
  const double above = std::ceil(rank);
  const double low = sorted[static_cast<size_t>(below)];
  const double high = sorted[static_cast<size_t>(above)];
  return std::clamp(low * (above - rank) + high * (rank - below), low, high);
}

Pooled pool(std::span<const double> values) {
  if (values.empty()) throw Error("there are no frames to pool");
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const double min = sorted.front();
  const double max = sorted.back();

  // Plain sums in frame order, which give libvmaf's bits.
  double sum = 0;
  double reciprocals = 0;
  for (const double value : values) {
    sum += value;
    if (min > -1) reciprocals += 1 / (value + 1);
  }
  const auto count = static_cast<double>(values.size());
  const auto finite = [&](double mean) { return std::isfinite(mean) ? mean : std::clamp(mean, min, max); };
  return {.mean = finite(sum / count),
          .harmonic_mean = min > -1 ? finite(count / reciprocals - 1) : min,
          .min = min,
          .max = max,
          .p1 = percentile(sorted, 1),
          .p5 = percentile(sorted, 5),
          .median = percentile(sorted, 50),
          .p95 = percentile(sorted, 95),
          .p99 = percentile(sorted, 99)};
}

}  // namespace isobit::metrics
