// A workgroup takes 32 blocks of one slice: a component, or both chroma components of 4:2:2. It scatters
// their coefficients into local memory, and then each thread transforms a block in its registers.
#include <array>

#include "kernels/prores/definition.h"
#include "kernels/prores/wave_parts.h"

namespace isobit::kernels::prores {
namespace {

using namespace wave;

#include "kernels/prores/transform-generic.h"

using Values = std::array<I32, 8>;

// Local memory has a row of 16-bit values for each place in the scan, and a column for each thread.
constexpr uint32_t kRowBytes = 2 * kMostBlocks;

I32 narrowed(I32 value) { return value << 16 >> 16; }

Values transform_values(const Values& f, const Transform& transform, const Pass& pass) {
  const auto weigh = [&](int i, int32_t s, int j, int32_t t) { return f[i] * s + f[j] * t; };
  Values sums = eight_sums(transform.cosines, I32(pass.bias), weigh);
  for (I32& sum : sums) sum = sum >> pass.shift;
  return sums;
}

// The threads from `first_thread` on, `threads` in all, share the component.
void scatter(const Memory& rounds, const Component& component, const Memory& tile, U32 first_thread,
             U32 threads) {
  for_range(1 + thread_id() - first_thread, rounds.load(4, component.first_round), threads, [&](U32 round) {
    for (const U32 word : rounds.load_words(4, component.first_round + round * kRoundStep)) {
      const U32 place = word >> 16;
      const U32 at = (place >> component.block_bits) * kRowBytes +
                     2 * (first_thread + (place & (component.blocks() - 1)));
      when(word != kNoCoefficient, [&] { tile.store(2, word, at); });
    }
  });
}

std::array<Values, 8> dequantise(const BatchArguments& batch, const Component& component,
                                 const Memory& tile) {
  const auto coefficient = [&](int v, int u) {
    return tile.load(2, 2 * thread_id(), kScan[v][u] * kRowBytes);
  };
  const U32 matrix = batch.table() + select(component.is_luma, U32(0), U32(64));
  std::array<std::array<U32, 8>, 8> coded;
  for (int i = 0; i < 64; ++i) coded[i / 8][i % 8] = coefficient(i / 8, i % 8) * component.scale();
  std::array<Values, 8> rows;
  for (uint32_t first = 0; first < 64; first += 16) {
    const std::vector<U32> weights = batch.input.load_words(4, matrix, first);
    for (uint32_t i = 0; i < 16; ++i) {
      const uint32_t v = (first + i) / 8, u = i % 8;
      const U32 value = select(component.is_field() != 0, coded[u][v], coded[v][u]);
      rows[v][u] = narrowed(I32(value * permute(weights[i / 4], 0, 0x4440 + i % 4)));
    }
  }
  return rows;
}

std::array<Values, 8> samples_of(std::array<Values, 8> rows, const Transform& transform) {
  for (int v = 0; v < 8; ++v) {
    const Values f = rows[v];
    rows[v] = transform_values(f, transform, transform.rows);
    for (I32& value : rows[v]) {
      if (transform.has_shortcut)
        value = select((f[1] | f[2] | f[3] | f[4] | f[5] | f[6] | f[7]) == 0, (f[0] + 1) >> 1, value);
      value = narrowed(v == 0 ? value + kGrey : value);
    }
  }
  for (int x = 0; x < 8; ++x) {
    Values column;
    for (int y = 0; y < 8; ++y) column[y] = rows[y][x];
    column = transform_values(column, transform, transform.columns);
    for (int y = 0; y < 8; ++y) rows[y][x] = clamp(column[y], I32(kLowest), I32(transform.highest));
  }
  return rows;
}

}  // namespace

void record_samples(int depth) {
  const BatchArguments batch;
  const Memory rounds = Memory::input();
  const Memory output = Memory::output();
  const U32 offset = argument();
  const U32 frame_bytes = argument();
  const U32 luma_pitch = argument();
  const U32 chroma_pitch = argument();
  const U32 width = argument();
  const U32 height = argument();
  const Memory tile = Memory::local(64 * kRowBytes);

  const U32 threads = U32(kMostBlocks) >> select(group_id(2) == 0, U32(0), batch.chroma_shift);
  const U32 block = thread_id() & (threads - 1);
  const U32 plane = group_id(2) + U32(thread_id() >= threads);
  const Component component(batch, group_id(0), plane);
  for (uint32_t at = 0; at < 64 * kRowBytes; at += 16 * kMostBlocks)
    tile.store_words(std::array<U32, 4>{0, 0, 0, 0}, 16 * thread_id(), at);
  barrier();
  scatter(rounds, component, tile, thread_id() - block, threads);
  barrier();

  // The blocks lie as Tile::corner has them. One that starts within the width ends within the pitch.
  const U32 left =
      component.left() + 8 * select(component.is_luma, (block >> 2) * 2 + (block & 1), block >> 1);
  const U32 row_step = 1 + component.is_field();
  const U32 top = component.top() + 8 * row_step * (select(component.is_luma, block >> 1, block) & 1);
  when(block < component.blocks() && left << component.shift < width, [&] {
    const std::array<Values, 8> rows = samples_of(dequantise(batch, component, tile), transform_at(depth));
    const U32 pitch = select(component.is_luma, luma_pitch, chroma_pitch);
    const U32 column = offset + group_id(1) * frame_bytes + 2 * left +
                       select(component.is_luma, U32(0), (luma_pitch + (plane - 1) * chroma_pitch) * height);
    for (uint32_t y = 0; y < 8; ++y) {
      std::array<U32, 4> words;
      for (size_t i = 0; i < 4; ++i) words[i] = permute(U32(rows[y][2 * i]), U32(rows[y][2 * i + 1]), 0x5410);
      const U32 row = top + y * row_step;
      when(row < height, [&] { output.store_words(words, column + row * pitch); });
    }
  });
}

}  // namespace isobit::kernels::prores
