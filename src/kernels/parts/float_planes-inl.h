// Rows of floats for SIMD bodies. Included once for each target, after hwy/highway.h.
#if defined(ISOBIT_KERNELS_FLOAT_PLANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_FLOAT_PLANES_INL_H
#undef ISOBIT_KERNELS_FLOAT_PLANES_INL_H
#else
#define ISOBIT_KERNELS_FLOAT_PLANES_INL_H
#endif

#include <algorithm>

#include "base/memory.h"
#include "kernels/parts/float_planes.h"
#include "kernels/parts/floats-inl.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE::float_planes {

inline constexpr int kStep = kLanes<float>;

HWY_INLINE Floats whole_part(Floats a) {
  return hn::ConvertTo(kTag<float>, hn::ConvertTo(kTag<int32_t>, a.v));
}

#include "kernels/parts/float_planes-generic.h"

// from[0], from[2], from[4] and so on.
HWY_INLINE Floats load_even(const float* from) {
  return hn::ConcatEven(kTag<float>, Floats::load(from + kStep).v, Floats::load(from).v);
}

// A zeroed row, with a cache line to spare before it and four after.
inline float* take_row(Scratch& scratch, int width) {
  constexpr int kLine = kAlignment / sizeof(float);
  float* row = scratch.take<float>(width + 5 * kLine);
  std::fill_n(row, width + 5 * kLine, 0.0F);
  return row + kLine;
}

inline void mirror_ends(float* row, int width, int radius) {
  for (int k = 1; k <= radius; ++k) {
    row[-k] = row[mirror(-k, width)];
    row[width - 1 + k] = row[mirror(width - 1 + k, width)];
  }
}

// One level of a pyramid. A row may be read in whole vectors.
class Rows {
 public:
  // The samples of a plane, centred. The lowest row yet asked for and the `window` - 1 above it stay valid.
  Rows(const Plane& plane, int depth, int window, Scratch& scratch)
      : Rows(plane.width, plane.height, window, scratch) {
    source_ = &plane;
    depth_ = depth;
    ready_ = 0;
  }
  // For the caller to write, in whole vectors.
  Rows(int width, int height, Scratch& scratch) : Rows(width, height, height, scratch) {}

  int width() const { return width_; }
  int height() const { return height_; }

  float* operator[](int y) {
    for (; ready_ <= y; ++ready_) depth_ > 8 ? convert<uint16_t>(ready_) : convert<uint8_t>(ready_);
    return place(y);
  }

 private:
  // The pitch is an odd count of cache lines, so that the rows of a window fall in different sets.
  Rows(int width, int height, int window, Scratch& scratch)
      : width_(width),
        height_(height),
        window_(window),
        ready_(height),
        pitch_(round_up(width, 16) | 16),
        data_(scratch.take<float>(pitch_ * window)) {}

  float* place(int y) const { return data_ + y % window_ * pitch_; }

  template <class Sample>
  void convert(int y) const {
    const auto* from = source_->row<Sample>(y);
    float* to = place(y);
    const float step = sample_step(depth_);
    const int width = width_;
    int x = 0;
    for (; x + kStep <= width; x += kStep) {
      const auto samples = hn::LoadU(hn::Rebind<Sample, hn::ScalableTag<float>>(), from + x);
      centred<Floats>(hn::ConvertTo(kTag<float>, hn::PromoteTo(kTag<int32_t>, samples)), step).store(to + x);
    }
    for (; x % kStep != 0 || x < width; ++x) to[x] = x < width ? kernels::centred<float>(from[x], step) : 0;
  }

  int width_;
  int height_;
  int window_;
  int ready_;  // The rows above this one have been converted.
  ptrdiff_t pitch_;
  float* data_;
  const Plane* source_ = nullptr;
  int depth_ = 0;
};

// The exact sum of the nearest integers to values from 0 to 2^31.
class FixedSum {
 public:
  HWY_INLINE FixedSum() : pairs_(hn::Zero(kTag<uint64_t>)), odd_(pairs_) {}

  // Only the first `count` lanes, if that is not all of them.
  HWY_INLINE void add(Floats values, int count) {
    if (count < kStep) values = hn::IfThenElseZero(hn::FirstN(kTag<float>, count), values.v);
    const auto terms = as<uint64_t>(nearest(values));
    pairs_ = hn::Add(pairs_, terms);
    odd_ = hn::Add(odd_, hn::ShiftRight<32>(terms));
  }
  HWY_INLINE uint64_t get() const {
    const auto even = hn::Sub(pairs_, hn::ShiftLeft<32>(odd_));
    return sum_lanes(hn::Add(even, odd_));
  }

 private:
  Vector<uint64_t> pairs_;  // Even lanes, plus odd ones times 2^32; it wraps.
  Vector<uint64_t> odd_;
};

}  // namespace isobit::kernels::HWY_NAMESPACE::float_planes
HWY_AFTER_NAMESPACE();
#endif

#endif
