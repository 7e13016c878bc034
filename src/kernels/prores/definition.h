// The tables of ProRes, and where the blocks of a slice lie.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "kernels/prores/prores.h"

namespace isobit::kernels::prores {

inline constexpr int kMostBlocks = 32;  // In one component of a slice.
inline constexpr uint32_t kLongestCodeword = 31;

// A codeword with up to `limit` leading zeros is a Rice code, and any other an exponential Golomb code.
struct Codebook {
  constexpr uint32_t length(uint32_t zeros) const {
    return zeros <= limit ? zeros + 1 + rice : 2 * zeros + golomb - limit;
  }
  // The value is the codeword, read as a number, plus this. The sum wraps.
  constexpr uint32_t offset(uint32_t zeros) const {
    return zeros <= limit ? (zeros - 1) << rice : ((limit + 1) << rice) - (1U << golomb);
  }

  uint32_t limit;
  uint32_t rice;
  uint32_t golomb;
};

// The previous value of its kind chooses a codebook, and the last one serves all larger values. A level is a
// magnitude less 1.
inline constexpr Codebook kFirstDcBook = {0, 5, 6};
inline constexpr std::array<Codebook, 6> kDcBooks = {
    {{0, 0, 1}, {0, 1, 2}, {0, 1, 2}, {1, 2, 3}, {1, 2, 3}, {0, 3, 4}}};
// clang-format off
inline constexpr std::array<Codebook, 16> kRunBooks = {{
    {2, 0, 1}, {2, 0, 1}, {1, 0, 1}, {1, 0, 1}, {0, 0, 1}, {1, 1, 2}, {1, 1, 2}, {1, 1, 2},
    {1, 1, 2}, {0, 1, 2}, {0, 1, 2}, {0, 1, 2}, {0, 1, 2}, {0, 1, 2}, {0, 1, 2}, {0, 2, 3}}};
// clang-format on
inline constexpr std::array<Codebook, 9> kLevelBooks = {
    {{2, 0, 2}, {1, 0, 1}, {2, 0, 1}, {0, 0, 1}, {0, 1, 2}, {0, 1, 2}, {0, 1, 2}, {0, 1, 2}, {0, 2, 3}}};
// These stand for the previous values at the start of a component.
inline constexpr uint32_t kStartDc = 5, kStartRun = 4, kStartLevel = 1;

template <size_t kCount>
constexpr const Codebook& book_after(const std::array<Codebook, kCount>& books, uint32_t previous) {
  return books[std::min<size_t>(previous, kCount - 1)];
}

// The place in the scan of each frequency of a progressive frame. An interlaced frame uses the transpose.
inline constexpr std::array<std::array<uint8_t, 8>, 8> kScan = {{{0, 1, 4, 5, 16, 17, 21, 22},
                                                                 {2, 3, 6, 7, 18, 20, 23, 28},
                                                                 {8, 9, 12, 13, 19, 24, 27, 29},
                                                                 {10, 11, 14, 15, 25, 26, 30, 31},
                                                                 {32, 33, 37, 38, 45, 46, 53, 54},
                                                                 {34, 36, 39, 44, 47, 52, 55, 60},
                                                                 {35, 40, 43, 48, 51, 56, 59, 61},
                                                                 {41, 42, 49, 50, 57, 58, 62, 63}}};

constexpr int scan(Fields fields, int v, int u) {
  return fields == Fields::kProgressive ? kScan[v][u] : kScan[u][v];
}

// One pass of the inverse transform adds `bias` to its sums, and shifts them right.
struct Pass {
  int32_t bias;
  int shift;
};

struct Transform {
  std::array<int32_t, 8> cosines;  // From index 1.
  Pass rows;
  Pass columns;
  bool has_shortcut;  // Whether a row with only its first coefficient is halved instead, rounding up.
  int highest;
};

inline constexpr int kGrey = 8192;  // It is added to the first row between the passes.
inline constexpr int kLowest = 4;

constexpr Transform transform_at(int depth) {
  if (depth == 10)
    return {{0, 22725, 21407, 19265, 16384, 12873, 8867, 4520}, {16384, 15}, {131072, 18}, false, 1019};
  return {{0, 45451, 42813, 38531, 32767, 25746, 17734, 9041}, {32768, 16}, {65534, 17}, true, 4091};
}

// The samples of one component of a slice.
struct Tile {
  static constexpr int kPitch = 128;

  // Luma's blocks go across each macroblock first, and chroma's go down first.
  static constexpr int corner(int plane, int block) {
    return plane == 0 ? block / 4 * 16 + block % 2 * 8 + block / 2 % 2 * 8 * kPitch
                      : block / 2 * 8 + block % 2 * 8 * kPitch;
  }

  // Samples that fall outside the frame are dropped.
  void place(const Packet& packet, const Slice& slice, int plane, const Frame& frame) const {
    const int left = slice.left >> packet.format.shift_x(plane);
    const int width = std::min(4 * packet.blocks(slice, plane), packet.format.plane_width(plane) - left);
    for (int row = 0, y = slice.top; row < 16 && y < packet.format.height; ++row, y += packet.row_step())
      std::memcpy(frame.writable_row(plane, y) + 2 * left, &samples[row * kPitch], 2 * width);
  }

  alignas(kAlignment) std::array<int16_t, 16 * kPitch> samples;
};

}  // namespace isobit::kernels::prores
