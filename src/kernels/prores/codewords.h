// Reads the coefficients of one component of a slice, one codeword after another.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

#include "kernels/prores/definition.h"

namespace isobit::kernels::prores {

// The bits from a position on, in the top of a word. At least 57 of them are from the bytes.
[[gnu::always_inline]] inline uint64_t bits_at(const uint8_t* bytes, uint64_t position) {
  static_assert(std::endian::native == std::endian::little);
  uint64_t word = 0;
  std::memcpy(&word, bytes + position / 8, sizeof word);
  return __builtin_bswap64(word) << position % 8;
}

// It never moves past its end. A read that would do so marks it as damaged.
struct BitReader {
  BitReader(const Packet& packet, const Slice& slice, int component)
      : bytes(packet.bytes),
        position(uint64_t{8} * slice.starts[component]),
        end(uint64_t{8} * slice.starts[component + 1]) {}

  uint64_t left() const { return end - position; }
  // These two take up to 31 bits.
  uint32_t peek(uint64_t count) const { return bits_at(bytes, position) >> 1 >> (63 - count); }
  uint32_t take(uint32_t count) {
    if (count > kLongestCodeword || count > left()) {
      damaged = true;
      return 0;
    }
    const uint32_t value = peek(count);
    position += count;
    return value;
  }
  uint32_t read(const Codebook& book) {
    const uint32_t zeros = std::countl_zero(bits_at(bytes, position));
    return take(book.length(zeros)) + book.offset(zeros);
  }
  // Whether only padding is left. FFmpeg looks for it in what remains of a window of 32 bits after the last
  // level's codeword and sign, and so does every body.
  bool is_spent(uint64_t level_length) const {
    return left() < 32 && peek(std::min(left(), 31 - level_length)) == 0;
  }

  const uint8_t* bytes;
  uint64_t position;
  uint64_t end;
  bool damaged = false;
};

// Coefficient k, in scan order, of block b is at k * blocks + b. Only the low 16 bits of each matter.
using Coefficients = std::array<int16_t, 64 * kMostBlocks>;

inline void read_dc(BitReader& bits, int blocks, int16_t* coefficients) {
  uint32_t code = bits.read(kFirstDcBook);
  uint32_t value = code % 2 == 0 ? code / 2 : -((code + 1) / 2);
  coefficients[0] = static_cast<int16_t>(value);
  code = kStartDc;
  uint32_t sign = 0;  // It has all bits set while the values fall.
  for (int block = 1; block < blocks; ++block) {
    code = bits.read(book_after(kDcBooks, code));
    sign = code == 0 ? 0 : sign ^ -(code % 2);
    value += ((code + 1) / 2 ^ sign) - sign;
    coefficients[block] = static_cast<int16_t>(value);
  }
}

// Returns false if the component is damaged.
bool read_component(const Packet& packet, const Slice& slice, int plane, Coefficients& coefficients);

}  // namespace isobit::kernels::prores
