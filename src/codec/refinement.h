// The lossless layer. It predicts each sample of the proxy from its neighbours, the previous frame and the
// base.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/frame.h"
#include "codec/entropy.h"
#include "codec/grid.h"
#include "codec/motion.h"
#include "codec/weights.h"

namespace isobit::codec {

inline constexpr std::string_view kRefinementMagic = "ISBR";
inline constexpr int kRefinementContexts = 133;

// The header's number for the proxy's planes.
int layout_of(const Format& proxy);

// Codes one plane through the frames of a piece.
class RefinedPlane {
 public:
  RefinedPlane(const Format& proxy, int plane);

  // `base` and `motion` are those of the same frame's base. A frame's planes are coded in order.
  void encode(const Picture& proxy, const Picture& base, std::span<const Motion> motion, ValueWriter& writer);
  void decode(const Frame& proxy, const Picture& base, std::span<const Motion> motion, ValueReader& reader);

 private:
  // Samples less half their range, so that every depth multiplies as signed 16-bit numbers.
  using Samples = Grid<int16_t>;
  using Taps = std::array<const int16_t*, kTaps>;

  // Reduces the value modulo the range of samples.
  int wrap(int value) const { return ((value + half_) & (2 * half_ - 1)) - half_; }
  void begin_frame(const Picture& proxy, const Picture& base, std::span<const Motion> motion);
  void load(Samples& to, const Picture& proxy, int plane) const;
  void draw_guide(const Picture& proxy, const Picture& base);
  Taps taps(int y) const;
  Weights fit_weights();
  void prepare_row(const Weights& weights, int y);
  template <class Code>
  void code_samples(const Weights& weights, Code code);

  Format format_;
  int plane_;
  int width_;
  int height_;
  int half_;
  Samples current_;        // Its margin holds the guide's.
  Samples guide_;          // The base, or with RGB the plane before.
  Samples moved_;          // The previous frame, compensated.
  Grid<uint16_t> errors_;  // The coded values, in a margin of zeros.
  Grid<uint16_t> previous_errors_;
  WeightFit fit_;
  // For one row, these hold the terms that do not depend on the row itself.
  std::vector<int32_t> sums_;
  std::vector<uint32_t> activities_;
  std::vector<uint8_t> still_above_;
  std::vector<uint8_t> flat_above_;
};

std::vector<RefinedPlane> make_refined_planes(const Format& proxy);

}  // namespace isobit::codec
