// The sums of a picture's first plane over a coarse grid of cells. Alignment compares frames by them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/integer.h"
#include "kernels/kernel.h"

namespace isobit::kernels {

// A row of sums has the reference's cells and then the distorted picture's, each from the top left.
class Fingerprint final : public Kernel {
 public:
  // The common sizes of 16:9 divide by these, so a rendition's cells cover what its source's do.
  static constexpr uint32_t kAcross = 16;
  static constexpr uint32_t kDown = 6;
  static constexpr uint32_t kCells = kAcross * kDown;

  // The columns or rows of a cell. U is an unsigned integer or wave::U32.
  template <class U>
  struct Span {
    U first;
    U end;
  };
  // No cell is empty, so those of a tiny picture overlap.
  template <class U>
  static Span<U> span(U index, U length, uint32_t cells) {
    using std::max;
    const U first = index * length / cells;
    return {first, max(U((index + 1U) * length / cells), U(first + 1U))};
  }
  // A cell sums one row in so many, from its first, and so at most 60 rows. The step is odd so that both
  // fields of an interlaced picture count.
  static uint32_t row_step(const Format& format) { return static_cast<uint32_t>(format.height) / 180 | 1; }
  // How many samples a cell sums.
  static uint32_t samples(const Format& format, uint32_t cell) {
    const Span columns = span<uint32_t>(cell % kAcross, format.width, kAcross);
    const Span rows = span<uint32_t>(cell / kAcross, format.height, kDown);
    return (columns.end - columns.first) * ceil_div(rows.end - rows.first, row_step(format));
  }
  // Writes the kCells sums of one picture, with vectors.
  static void sum_cells(const Picture& picture, Sums cells, Scratch& scratch);

  std::string_view name() const override { return "fingerprint"; }
  Needs needs() const override { return {}; }
  std::optional<std::string> refusal(const Format& /*format*/) const override { return std::nullopt; }
  size_t words(const Format& /*format*/) const override { return size_t{2} * kCells; }
  void reference(const Inputs& inputs, Sums sums) const override;
  void simd(const Inputs& inputs, Sums sums, Scratch& scratch) const override;
  void wave(Schedule& schedule) const override;
};

}  // namespace isobit::kernels
