// What alignment keeps of a frame, and how it compares two. All of the arithmetic is in integers.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>

#include "base/picture.h"
#include "kernels/fingerprint/fingerprint.h"

namespace isobit::align {

// A frame's fingerprint: the mean of each cell, in sixteenths of an 8-bit level. Distances and energies are
// sums over the cells of squares of that unit.
class Print {
 public:
  static constexpr int kCells = kernels::Fingerprint::kCells;
  using Cells = std::array<int16_t, kCells>;

  // The distance of pictures whose cells differ by so many sixteenths of a level.
  static constexpr int64_t distance_of(int64_t sixteenths) { return kCells * sixteenths * sixteenths; }

  Print() = default;
  // Each is below 4096.
  explicit Print(const Cells& cells);
  explicit Print(const Picture& picture);

  const Cells& cells() const { return cells_; }
  int64_t mean() const { return sum_ / kCells; }
  // How much the cells differ from their mean.
  int64_t energy() const { return energy_; }
  // A flat picture, such as black, does not show which frame it is.
  bool is_flat() const { return energy_ < distance_of(8); }
  // How much of its energy the other picture does not explain at any brightness and contrast. So a fade, a
  // flash or a wrong range is no evidence. It is at least distance_of(1), which is rounding.
  int64_t residual(const Print& other) const;
  // The plain sum of squared differences.
  int64_t distance(const Print& other) const;

 private:
  int64_t dot(const Print& other) const;

  Cells cells_{};
  int32_t sum_ = 0;
  int32_t energy_ = 0;
};

// Makes fingerprints of the kernel's sums for pictures of one format.
class Averager {
 public:
  explicit Averager(const Format& format);
  Print print(std::span<const uint64_t> sums) const;

 private:
  std::array<uint64_t, Print::kCells> units_{};  // What each cell would sum to if its mean were 4096.
};

// Whether a residual leaves under a quarter of the picture unexplained, as even a starved encode's does.
inline bool resembles(const Print& picture, int64_t residual) {
  return !picture.is_flat() && 4 * residual < picture.energy();
}

// Evidence is the logarithm of a ratio of residuals. One bit is a factor of two.
inline constexpr int64_t kBit = 256;
// A change of pairing needs this much. One frame gives less than twice as much, so it cannot move alone.
inline constexpr int64_t kProof = 8 * kBit;
// An encode that is short has lost frames somewhere, so less is needed to place them before its last few.
inline constexpr int64_t kProofAtEnd = 3 * kBit / 2;
inline constexpr int64_t kNearEnd = 4;
inline constexpr int64_t kMostEvidence = 10 * kBit;

// The logarithm of a positive number to base 2, in that unit, with straight lines between powers of two.
int64_t log_of(int64_t value);
// How clearly the second residual is the smaller. Up to a factor of about 1.6 is no evidence, since the
// frames of a starved encode lag, and so match their neighbours somewhat better.
int64_t evidence(int64_t residual, int64_t better);

// Adds up whether an encode changes as its reference does, which a fixed difference between them cannot hide.
class Motion {
 public:
  // The misfit of changes that have nothing in common.
  static constexpr int64_t kUnrelated = 1 << 16;

  void add(const Print& reference_before, const Print& reference, const Print& before,
           const Print& distorted);
  // Whether the reference moves clearly, and the encode moves otherwise.
  bool differs() const {
    return is_clear() && 4 * distorted_ > reference_ && 5 * apart_ > 3 * (reference_ + distorted_);
  }
  bool agrees() const { return is_clear() && 4 * apart_ < reference_ + distorted_; }
  // Whether the reference moves clearly.
  bool is_clear() const { return reference_ > steps_ * Print::distance_of(4); }
  int64_t misfit() const { return apart_ * kUnrelated / (reference_ + distorted_ + 1); }
  // The energy of the difference between the two videos' changes.
  int64_t apart() const { return apart_; }

 private:
  int64_t steps_ = 0;
  int64_t reference_ = 0;
  int64_t distorted_ = 0;
  int64_t apart_ = 0;
};

// Consecutive frames of a video. It takes 208 bytes for each.
struct Track {
  int64_t size() const { return std::ssize(prints); }
  void add_time(std::optional<double> seconds);
  void add(const Print& print, std::optional<double> seconds) {
    prints.push_back(print);
    add_time(seconds);
  }
  Track part(int64_t first, int64_t end) const;

  std::deque<Print> prints;
  std::deque<int64_t> times;  // In microseconds, ascending. Empty if the video has no clock.
};

}  // namespace isobit::align
