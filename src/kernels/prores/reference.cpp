#include "kernels/prores/codewords.h"

namespace isobit::kernels::prores {
namespace {

#include "kernels/prores/transform-generic.h"

using Line = std::array<int16_t, 8>;

Line transform_line(const Line& f, const Transform& transform, const Pass& pass) {
  const auto weigh = [&](int i, uint32_t s, int j, uint32_t t) { return s * f[i] + t * f[j]; };
  const std::array<uint32_t, 8> sums = eight_sums<uint32_t>(transform.cosines, pass.bias, weigh);
  Line result;
  for (int i = 0; i < 8; ++i) result[i] = static_cast<int16_t>(static_cast<int32_t>(sums[i]) >> pass.shift);
  return result;
}

void transform_block(std::array<Line, 8> rows, const Transform& transform, int16_t* corner) {
  for (Line& row : rows) {
    if (transform.has_shortcut && row == Line{row[0]}) {
      row.fill(static_cast<int16_t>((row[0] + 1) >> 1));
    } else {
      row = transform_line(row, transform, transform.rows);
    }
  }
  for (int16_t& value : rows[0]) value = static_cast<int16_t>(value + kGrey);
  for (int x = 0; x < 8; ++x) {
    Line column;
    for (int y = 0; y < 8; ++y) column[y] = rows[y][x];
    column = transform_line(column, transform, transform.columns);
    for (int y = 0; y < 8; ++y)
      corner[y * Tile::kPitch + x] =
          static_cast<int16_t>(std::clamp<int>(column[y], kLowest, transform.highest));
  }
}

}  // namespace

bool read_component(const Packet& packet, const Slice& slice, int plane, Coefficients& coefficients) {
  coefficients.fill(0);
  if (slice.omits(plane)) return true;
  const uint32_t blocks = packet.blocks(slice, plane);
  BitReader bits(packet, slice, plane);
  read_dc(bits, static_cast<int>(blocks), coefficients.data());
  uint32_t place = blocks - 1, run = kStartRun, level = kStartLevel;
  for (uint64_t level_length = 0; !bits.damaged && !bits.is_spent(level_length);) {
    run = bits.read(book_after(kRunBooks, run));
    place += run + 1;
    if (place >= 64 * blocks) return false;
    const uint64_t start = bits.position;
    level = bits.read(book_after(kLevelBooks, level));
    level_length = bits.position - start;
    coefficients[place] = static_cast<int16_t>(bits.take(1) != 0 ? -(level + 1) : level + 1);
  }
  return !bits.damaged;
}

bool reference(const Packet& packet, std::span<const Slice> slices, int planes, const Frame& frame) {
  const Transform transform = transform_at(packet.format.depth);
  Coefficients coefficients;
  Tile tile;
  for (const Slice& slice : slices) {
    for (int plane = 0; plane < planes; ++plane) {
      if (!read_component(packet, slice, plane, coefficients)) return false;
      const int blocks = packet.blocks(slice, plane);
      for (int block = 0; block < blocks; ++block) {
        std::array<Line, 8> rows;
        for (int v = 0; v < 8; ++v) {
          for (int u = 0; u < 8; ++u) {
            const int64_t step = packet.weights[plane > 0 ? 1 : 0][8 * v + u] * slice.scale;
            rows[v][u] =
                static_cast<int16_t>(coefficients[scan(packet.fields, v, u) * blocks + block] * step);
          }
        }
        transform_block(rows, transform, &tile.samples[Tile::corner(plane, block)]);
      }
      tile.place(packet, slice, plane, frame);
    }
  }
  return true;
}

}  // namespace isobit::kernels::prores
