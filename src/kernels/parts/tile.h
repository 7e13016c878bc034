// A workgroup's tile of a separable filter with mirrored borders.
//
// The tile has a column for each thread: 8 of margin on each side, and the rest outputs. The vertical pass
// gives each thread its column. The horizontal pass gives it a run of 8 outputs in one of the 8 rows.
#pragma once

#include <vector>

#include "kernels/parts/stack.h"
#include "kernels/schedule.h"

namespace isobit::kernels {

using Line = std::vector<wave::U32>;

// isobit::mirror for positions up to `size` outside the line. Those further out give some valid index.
wave::U32 mirrored(wave::U32 position, wave::U32 size);

struct Tile {
  static constexpr int kRows = 8;
  static constexpr int kRun = 8;
  static constexpr int kMargin = 8;

  static wave::Extent grid(int threads, const Stack& planes, uint32_t count);

  // Declares the planes' width and height as the next arguments. They must be at least the radius, or 1.
  Tile(int thread_count, int filter_radius);

  int threads;
  int radius;
  wave::U32 width;
  wave::U32 height;
  wave::U32 left;  // Of the first output.
  wave::U32 top;
  // This thread's run, and how many of its outputs lie inside the picture.
  wave::U32 row;
  wave::U32 run;
  wave::U32 inside;
};

// A tile's samples in local memory, with the rows above and below that its filter reads.
class TileSamples {
 public:
  TileSamples(const Tile& tile, int sample_bytes);

  // A barrier must follow.
  void fetch(const StackArgument& stack, wave::U32 plane) const;
  // This thread's column. Element radius + i is of row i. The loads wait for a Pacer's zero.
  Line column(wave::U32 zero = 0) const;

 private:
  const Tile& tile_;
  uint32_t sample_bytes_;
  uint32_t rows_;
  wave::Memory memory_;
};

// One word for each position of a tile, on its way from the vertical pass to the horizontal one.
class TileWords {
 public:
  explicit TileWords(const Tile& tile);

  // Takes this thread's column of kRows. A barrier must follow.
  void put(const Line& column) const;
  // This thread's run with both margins. Element kMargin + i is of output i; unused ones cost nothing.
  Line window(wave::U32 zero = 0) const;

 private:
  const Tile& tile_;
  // Groups of four words alternate between two halves of a row, so neither pass has bank conflicts.
  uint32_t half_;
  uint32_t pitch_;
  wave::Memory memory_;
};

}  // namespace isobit::kernels
