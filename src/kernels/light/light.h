// Takes a picture to another transfer, other primaries or another profile by way of its light, a pixel at a
// time. It works in place, on three planes of 16 bits. kernels/conform brings pictures to that form and back.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/schedule.h"

namespace isobit::kernels {

// Immutable, so one object serves many threads.
class Relighting {
 public:
  // Where the constants lie in table(). A matrix takes nine places, by rows, and the others three.
  enum Constant : uint8_t {
    kZeroIn = 0,
    kUnitIn = 3,
    kToSignals = 6,
    kLuminanceIn = 15,
    kMixing = 18,
    kLuminanceOut = 27,
    kFromSignals = 30,
    kSpanOut = 39,
    kZeroOut = 42,
    kConstants = 45
  };
  // The curves that follow them. The first two are of each channel.
  enum Curve : uint8_t { kToLight = 0, kToSignal = 3, kDisplayGain = 6, kSceneGain = 7, kCurves = 8 };

  // Which sides are HLG, whose light also depends on the pixel's luminance.
  struct Gains {
    bool in;
    bool out;
  };

  Relighting(const Colour& from, const Colour& to);

  // The form that it works on.
  static Format format(int width, int height, const Colour& colour) {
    return {width, height, Chroma::k444, 16, colour};
  }

  Gains gains() const { return gains_; }
  std::span<const float> table() const { return table_; }
  // Where each curve starts in table().
  const std::array<uint32_t, kCurves>& starts() const { return starts_; }

  // These convert `count` pixels, which is a multiple of 32.
  void reference(const std::array<uint16_t*, 3>& planes, size_t count) const;
  void simd(const std::array<uint16_t*, 3>& planes, size_t count) const;
  // The planes follow each other from the buffer's start, and table() lies at `table_offset`.
  Launch wave(BufferId planes, size_t count, BufferId table, uint32_t table_offset) const;

 private:
  Gains gains_;
  std::vector<float> table_;
  std::array<uint32_t, kCurves> starts_{};
};

}  // namespace isobit::kernels
