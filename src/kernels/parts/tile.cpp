#include "kernels/parts/tile.h"

#include "base/integer.h"

namespace isobit::kernels {

using namespace wave;

U32 mirrored(U32 position, U32 size) {
  const I32 last = I32(size) - 1;
  const I32 folded = abs(I32(position));
  return U32(min(abs(min(folded, 2 * last - folded)), last));
}

Extent Tile::grid(int threads, const Stack& planes, uint32_t count) {
  return {ceil_div<uint32_t>(planes.width, threads - 2 * kMargin), ceil_div<uint32_t>(planes.height, kRows),
          count};
}

Tile::Tile(int thread_count, int filter_radius)
    : threads(thread_count),
      radius(filter_radius),
      width(argument()),
      height(argument()),
      left(group_id(0) * (threads - 2 * kMargin)),
      top(group_id(1) * kRows),
      row(thread_id() / (threads / kRun)) {
  // The margins leave each row's last two threads without a run.
  const U32 place = thread_id() % (threads / kRun);
  run = min(place, U32(threads / kRun - 3));
  inside =
      select(place == run && top + row < height, U32(clamp(I32(width - left - run * kRun), 0, kRun)), U32(0));
}

TileSamples::TileSamples(const Tile& tile, int sample_bytes)
    : tile_(tile),
      sample_bytes_(sample_bytes),
      rows_(Tile::kRows + 2 * tile.radius),
      memory_(Memory::local(rows_ * tile.threads * sample_bytes)) {}

void TileSamples::fetch(const StackArgument& stack, U32 plane) const {
  // Each thread moves 8 samples of every eighth row. Only rows are mirrored here.
  const U32 x = tile_.left - Tile::kMargin + thread_id() % (tile_.threads / 8) * 8;
  const U32 from = U32(clamp(I32(x), 0, I32((tile_.width - 1) & ~7U))) * sample_bytes_;
  std::vector<Line> chunks;
  for (uint32_t first = 0; first < rows_; first += 8) {
    const U32 row = first + 8 <= rows_ ? tile_.row + first : min(tile_.row + first, U32(rows_ - 1));
    const U32 y = mirrored(tile_.top + row - tile_.radius, tile_.height);
    chunks.push_back(stack.memory.load_words(2 * sample_bytes_, stack.row(plane, y) + from));
  }
  for (uint32_t first = 0; first < rows_; first += 8) {
    const auto store = [&] {
      memory_.store_words(chunks[first / 8], thread_id() * (8 * sample_bytes_),
                          first * tile_.threads * sample_bytes_);
    };
    first + 8 <= rows_ ? store() : when(tile_.row < rows_ - first, store);
  }
}

Line TileSamples::column(U32 zero) const {
  const U32 start = tile_.left - Tile::kMargin;
  const U32 x = min(mirrored(start + thread_id(), tile_.width) - start, U32(tile_.threads - 1)) | zero;
  Line samples;
  for (uint32_t row = 0; row < rows_; ++row) {
    samples.push_back(memory_.load(sample_bytes_, x * sample_bytes_, row * tile_.threads * sample_bytes_));
  }
  return samples;
}

TileWords::TileWords(const Tile& tile)
    : tile_(tile),
      half_(2 * tile.threads + 64),
      pitch_(4 * tile.threads + 64),
      memory_(Memory::local(Tile::kRows * pitch_)) {}

void TileWords::put(const Line& column) const {
  const U32 x = thread_id();
  const U32 offset = (x >> 3) * 16 + (x & 3) * 4 + (x >> 2 & 1) * half_;
  for (int row = 0; row < Tile::kRows; ++row) memory_.store(4, column[row], offset, row * pitch_);
}

Line TileWords::window(U32 zero) const {
  const U32 start = (tile_.row * pitch_ + tile_.run * 16) | zero;
  Line words;
  for (uint32_t group = 0; group < (Tile::kRun + 2 * Tile::kMargin) / 4; ++group) {
    const Line four = memory_.load_words(4, start, group / 2 * 16 + group % 2 * half_);
    words.insert(words.end(), four.begin(), four.end());
  }
  return words;
}

}  // namespace isobit::kernels
