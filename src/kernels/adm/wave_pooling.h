// ADM's sums of cubes in WAVE. A row's sum is rounded only when complete, so tiles add to sums of rows.
#pragma once

#include "kernels/adm/wave_options.h"
#include "kernels/adm/wave_tile.h"
#include "kernels/parts/stack.h"

namespace isobit::kernels::adm::device {

// round_shift() by a count below 32 that is known only at launch.
template <class T>
wave::Value<T> round_shift_by(wave::Value<T> value, wave::U32 bits) {
  return (value + wave::Value<T>(wave::U32(1) << bits >> 1)) >> (bits & 31);
}

// Every thread must reach each call. `slot` says where in a row of the stack the three bands' sums lie.
class Pooling {
 public:
  // Adds the arguments that the constructor declares. The stack has a row for each row of the region.
  static void pass(const Geometry& geometry, const Stack& row_sums, Arguments& arguments);

  Pooling(const Tile& tile, int scale);

  // At most once, and before the other.
  void add_reference(const Details& ref, wave::U32 plane, int slot) const;
  // Pools what is left of `signal` after `masker` has hidden some of it.
  void add_masked(const Details& signal, const Details& masker, const Parameters& options, wave::U32 plane,
                  int slot) const;

 private:
  using BandSums = std::array<wave::U64, Adm::kBands>;

  Run thresholds(const Details& masker, const Parameters& options) const;
  Run box_sums(const Run& shares) const;
  void add_to_rows(const BandSums& sums, wave::U32 plane, int slot) const;

  const Tile& tile_;
  Geometry fixed_;  // Only for the shifts that do not depend on the size.
  StackArgument row_sums_ = StackArgument::output();
  wave::U32 reference_shift_ = wave::argument();
  wave::U32 straight_shift_ = wave::argument();
  wave::U32 diagonal_shift_ = wave::argument();
  wave::Memory shares_;  // For each position of a run, a word of each thread.
  uint32_t partial_pitch_;
  wave::Memory partials_;  // For each band and row, the sum of each run.
};

}  // namespace isobit::kernels::adm::device
