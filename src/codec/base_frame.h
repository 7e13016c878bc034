// One frame of the base: its values in the stream, and the picture that they give.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "codec/canvas.h"
#include "codec/codec.h"
#include "codec/entropy.h"
#include "codec/motion.h"

namespace isobit::codec {

inline constexpr std::string_view kBaseMagic = "ISBB";
inline constexpr int kBaseContexts = 47;

// The coefficients' positions, 8v + u, in the order that they are coded.
inline constexpr std::array<uint8_t, 64> kScan = [] {
  std::array<uint8_t, 64> scan{};
  int next = 0;
  for (int diagonal = 0; diagonal < 15; ++diagonal) {
    for (int v = 0; v < 8; ++v)
      if (diagonal >= v && diagonal - v < 8) scan[next++] = 8 * v + diagonal - v;
  }
  return scan;
}();

// Holds what a frame takes from the one before, so one object serves a whole piece.
class BaseFrame {
 public:
  BaseFrame(const Format& proxy, int quantiser, plan::Operations& operations);

  // `motion` is all intra in a piece's first frame.
  void encode(const Canvas& original, std::span<const Motion> motion, ValueWriter& writer);
  void decode(ValueReader& reader);

  // The pictures of the latest frame, as a decoder sees them.
  const Canvas& decoded() const { return current_; }
  std::span<const Motion> motion() const { return motion_; }

 private:
  void write_motion(ValueWriter& writer) const;
  void read_motion(ValueReader& reader);
  void predict();
  int end_context(int block) const;
  int level_context(int block, int index) const;
  void add_residual();

  plan::Operations& operations_;
  int step_;  // Of coefficients at the inverse DCT's scale, which is 8 times the orthonormal.
  bool first_ = true;
  Canvas current_;
  Canvas previous_;
  std::vector<Motion> motion_;
  // Each of these has an entry for each block.
  std::vector<uint8_t> intra_;
  std::vector<uint8_t> ends_;          // The previous frame's, until each is replaced.
  std::vector<int16_t> coefficients_;  // Levels, until add_residual(). Arbitrary where the end is 0.
};

}  // namespace isobit::codec
