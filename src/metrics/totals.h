// What the metrics find in a range of frames as a whole, in a form that adds up over ranges.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace isobit::metrics {

// Gives an aggregate PSNR.
struct ErrorSum {
  double decibels() const;

  std::string name;
  uint64_t peak_squared = 0;
  uint64_t samples = 0;
  __uint128_t error = 0;                // A frame's may take 60 bits.
  std::vector<uint64_t> by_frame = {};  // A run gives these too. Its report does not keep them.
};

// Gives an aggregate PSNR from the mean of the roots of the frames' squared errors, as XPSNR does.
struct RootSum {
  static constexpr double kOne = 0x1p32;

  // Of a frame's squared error. One below 1 counts as none.
  double decibels_of(double error) const;
  double decibels() const;
  // Whether they are of one series and of planes of one size and depth.
  bool matches(const RootSum& other) const { return name == other.name && peak_energy == other.peak_energy; }

  std::string name;
  uint64_t peak_energy = 0;  // A plane's samples times the square of their peak.
  int depth = 0;
  uint64_t frames = 0;
  __uint128_t roots = 0;  // In units of 1 / kOne. A frame's may take 64 bits.
};

// Gives a warning, if any frame has the trouble.
struct Incidence {
  std::string metric;
  std::string trouble;
  uint64_t troubled = 0;
  uint64_t frames = 0;
};

// The display that a series was scored for.
struct Viewing {
  std::string series;
  std::string display;
  double ppd = 0;  // Pixels in a degree.

  friend bool operator==(const Viewing&, const Viewing&) = default;
};

struct Totals {
  // Adds those of other frames. False if they are of other metrics.
  [[nodiscard]] bool add(const Totals& other);
  // The notes, then the incidences.
  std::vector<std::string> warnings() const;

  std::vector<std::string> notes;  // Warnings that hold for any frames.
  std::vector<Incidence> incidences;
  std::vector<ErrorSum> errors;
  std::vector<Viewing> viewings = {};
  std::vector<RootSum> roots = {};
};

}  // namespace isobit::metrics
