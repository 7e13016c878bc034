// From a value for each frame to a few for the clip.
#pragma once

#include <array>
#include <span>
#include <string_view>

namespace isobit::metrics {

struct Pooled {
  double mean;
  // That of the values plus 1, less 1, as in libvmaf. It tends to -1 as a value does, and has no meaning
  // beyond, so with a value of -1 or less it is the minimum.
  double harmonic_mean;
  double min;
  double max;
  double p1;
  double p5;
  double median;
  double p95;
  double p99;
};

struct Statistic {
  std::string_view name;
  double Pooled::*member;
};
inline constexpr std::array<Statistic, 9> kStatistics = {{{"mean", &Pooled::mean},
                                                          {"harmonic_mean", &Pooled::harmonic_mean},
                                                          {"min", &Pooled::min},
                                                          {"max", &Pooled::max},
                                                          {"p1", &Pooled::p1},
                                                          {"p5", &Pooled::p5},
                                                          {"median", &Pooled::median},
                                                          {"p95", &Pooled::p95},
                                                          {"p99", &Pooled::p99}}};

// Finite values give finite results. Throws Error if there are none.
Pooled pool(std::span<const double> values);

// Interpolates between the two nearest of `sorted`, which is not empty. `percent` is 0 to 100.
double percentile(std::span<const double> sorted, double percent);

}  // namespace isobit::metrics
