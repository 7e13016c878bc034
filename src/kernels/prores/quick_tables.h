// Tables with which the SIMD body reads a run or a level without a branch.
#pragma once

#include "kernels/prores/definition.h"

namespace isobit::kernels::prores {

// A codeword is looked up by its book and its count of leading zeros. The few that are too long for these
// tables have a length beyond any component, and are left to the reference's reader.
struct QuickTables {
  static constexpr uint32_t kRow = 65;  // A word has 0 to 64 leading zeros.
  static constexpr uint32_t kFirstLevelRow = kRunBooks.size() * kRow;
  static constexpr uint32_t kCodes = kFirstLevelRow + kLevelBooks.size() * kRow;
  static constexpr uint32_t kValues = 4096;
  // Within these limits a run has fewer zeros than BitReader::is_spent looks at after any level, and both
  // codewords fit the 57 bits of one load.
  static constexpr uint32_t kMostRunZeros = 11, kLongestLevel = 19;

  QuickTables() {
    lengths.fill(1 << 24);
    shifts.fill(63);
    for (uint32_t zeros = 0; zeros < kLongestLevel; ++zeros) {
      for (uint32_t i = 0; i < kRunBooks.size() && zeros <= kMostRunZeros; ++i) {
        add(i * kRow, zeros, kRunBooks[i].length(zeros), kRunBooks[i].offset(zeros) + 1);
      }
      for (uint32_t i = 0; i < kLevelBooks.size(); ++i) {
        const Codebook& book = kLevelBooks[i];
        if (book.length(zeros) <= kLongestLevel)
          add(kFirstLevelRow + i * kRow, zeros, book.length(zeros) + 1, 2 * book.offset(zeros));
      }
    }
    for (uint32_t value = 0; value < kValues; ++value) {
      const int magnitude = static_cast<int>(value / 2 + 1);
      run_rows[value] = run_row(value - 1);
      level_rows[value] = level_row(value / 2);
      coefficients[value] = static_cast<int16_t>(value % 2 == 0 ? magnitude : -magnitude);
    }
  }

  static uint16_t run_row(uint32_t run) { return (&book_after(kRunBooks, run) - kRunBooks.data()) * kRow; }
  static uint16_t level_row(uint32_t level) {
    return kFirstLevelRow + (&book_after(kLevelBooks, level) - kLevelBooks.data()) * kRow;
  }

  // These are by codeword. A run's value is the run plus 1. A level's codeword takes in the sign, which
  // becomes the lowest bit of its value.
  std::array<uint32_t, kCodes> lengths;
  std::array<uint32_t, kCodes> offsets{};
  std::array<uint8_t, kCodes> shifts;
  // These are by value.
  std::array<uint16_t, kValues> run_rows;
  std::array<uint16_t, kValues> level_rows;
  std::array<int16_t, kValues> coefficients;

 private:
  void add(uint32_t row, uint32_t zeros, uint32_t length, uint32_t offset) {
    if ((1U << (length - zeros)) + offset > kValues) return;
    lengths[row + zeros] = length;
    offsets[row + zeros] = offset;
    shifts[row + zeros] = 64 - length;
  }
};

}  // namespace isobit::kernels::prores
