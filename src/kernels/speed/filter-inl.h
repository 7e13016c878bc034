// SpEED's decimation in vectors: only the rows that survive it are read. Included once for each target.
#if defined(ISOBIT_KERNELS_SPEED_FILTER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_SPEED_FILTER_INL_H
#undef ISOBIT_KERNELS_SPEED_FILTER_INL_H
#else
#define ISOBIT_KERNELS_SPEED_FILTER_INL_H
#endif

#include <algorithm>
#include <array>
#include <numeric>

#include <hwy/cache_control.h>

#include "base/integer.h"
#include "kernels/speed/host.h"
#include "kernels/vector-inl.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE::speed_lanes {

using namespace speed;
using F32 = Vector<float>;
using I32 = Vector<int32_t>;

inline constexpr int kWidth = kLanes<float>;

HWY_INLINE F32 all(float value) { return hn::Set(kTag<float>, value); }
HWY_INLINE F32 load(const float* from) { return hn::LoadU(kTag<float>, from); }
HWY_INLINE void store(F32 value, float* to) { hn::StoreU(value, kTag<float>, to); }
HWY_INLINE F32 settled(F32 value) { return hn::IfThenZeroElse(hn::Abs(value) < all(kLeastSettled), value); }

// Zeroed, with room for a vector from any of them.
template <class T>
T* take_zeroed(Scratch& scratch, int count) {
  T* values = scratch.take<T>(count + kWidth);
  std::fill_n(values, count + kWidth, T{0});
  return values;
}

// body(x) for vectors that cover a row of at least one. The last may overlap the one before.
template <class Body>
HWY_INLINE void for_vectors(int width, Body body) {
  for (int x = 0; x < width; x += kWidth) body(std::min(x, width - kWidth));
}

// The sums of kPixels neighbours each, from `samples` on.
template <int kPixels, class Sample>
HWY_INLINE I32 load_sums(const Sample* samples) {
  if constexpr (kPixels == 1) {
    return hn::PromoteTo(kTag<int32_t>, hn::LoadU(hn::Rebind<Sample, hn::ScalableTag<int32_t>>(), samples));
  } else {
    const auto pairs = as<uint32_t>(load_samples(samples));
    return as<int32_t>(hn::ShiftRight<16>(pairs) + (pairs & hn::Set(kTag<uint32_t>, 0xffff)));
  }
}

// A step of a filter down the columns: after[x] = before[x] + tap * row[x]. The two do not overlap.
struct Step {
  HWY_INLINE void add(F32 row, int x) const { store(load(before + x) + all(tap) * row, after + x); }

  const float* before;
  float tap;
  float* after;
};

// Takes a step with a row of the means of a signal's kPixels x kPixels blocks. They are exact.
template <int kPixels, class Sample>
void read_levels(const Signal& signal, int y, int width, Step step) {
  const int depth = signal.picture->format.depth;
  const F32 unit = all(power_of_two(8 - depth) / (kPixels * kPixels));
  const auto reader = [&](const Picture& picture) HWY_ATTR {
    const Plane& plane = picture.planes[signal.plane];
    const auto* first = plane.row<Sample>(kPixels * y);
    const auto* last = plane.row<Sample>(kPixels * y + kPixels - 1);
    // The rows that the next row of outputs reads.
    const ptrdiff_t ahead =
        kPixels * (y + kStep + 1) <= plane.height ? kPixels * kStep * plane.pitch / sizeof(Sample) : 0;
    return [=](int x) HWY_ATTR {
      hwy::Prefetch(first + ahead + kPixels * x);
      const I32 sums = load_sums<kPixels>(first + kPixels * x);
      if (kPixels == 1) return sums;
      hwy::Prefetch(last + ahead + kPixels * x);
      return sums + load_sums<kPixels>(last + kPixels * x);
    };
  };
  const auto own = reader(*signal.picture);
  const auto write = [&](const auto& base) HWY_ATTR {
    for_vectors(width,
                [&](int x) HWY_ATTR { step.add(hn::ConvertTo(kTag<float>, own(x) - base(x)) * unit, x); });
  };
  if (signal.subtracted != nullptr) return write(reader(*signal.subtracted));
  const I32 grey = hn::Set(kTag<int32_t>, kPixels * kPixels << (depth - 1));
  write([&](int /*x*/) HWY_ATTR { return grey; });
}

template <int kPixels>
void read_row(const Signal& signal, int y, int width, Step step) {
  (signal.picture->format.depth > 8 ? read_levels<kPixels, uint16_t>
                                    : read_levels<kPixels, uint8_t>)(signal, y, width, step);
}

// A row of the prescaled plane is made whole if that needs no gathering. If not, it holds only the columns
// that the filter reads, each output's in turn.
class Decimator {
 public:
  Decimator(const Geometry& geometry, Scratch& scratch)
      : geometry_(geometry),
        taps_(static_cast<int>(geometry.antialias.size())),
        gathers_(geometry.resized && !geometry.halved),
        width_(gathers_ ? round_up(geometry.x.decimated() * taps_, kWidth) : geometry.x.scaled),
        columns_(scratch.take<int32_t>(geometry.x.decimated() * taps_)),
        sums_{scratch.take<float>(width_), scratch.take<float>(width_)} {
    const int count = geometry.x.decimated() * taps_;
    for (int i = 0; i < count; ++i)
      columns_[i] = mirror(i / taps_ * kStep + i % taps_ - taps_ / 2, geometry.x.scaled);
    if (gathers_) prepare_gathers(count, scratch);
    zeros_ = take_zeroed<float>(scratch, std::max(width_, source_width_));
  }

  // Writes rows of the decimated plane, `pitch` floats apart.
  HWY_NOINLINE void run(const Signal& signal, float* out, int pitch) const {
    const float* taps = geometry_.antialias.data();
    for (int y = 0; y < geometry_.y.decimated(); ++y) {
      const float* sums = zeros_;
      for (int i = 0; i < taps_; ++i) {
        add_row(signal, mirror(y * kStep + i - taps_ / 2, geometry_.y.scaled), {sums, taps[i], sums_[i % 2]});
        sums = sums_[i % 2];
      }
      for (int x = 0; x < geometry_.x.decimated(); ++x) {
        float sum = 0;
        for (int i = 0; i < taps_; ++i) sum += taps[i] * sums[columns_[x * taps_ + i]];
        out[y * pitch + x] = settle(sum);
      }
    }
  }

 private:
  void prepare_gathers(int count, Scratch& scratch) {
    indices_ = scratch.take<int32_t>(width_ * geometry_.support);
    weights_ = scratch.take<float>(width_ * geometry_.support);
    for (int k = 0; k < geometry_.support; ++k) {
      for (int i = 0; i < width_; ++i) {
        const Tap& source = geometry_.x.sources[columns_[std::min(i, count - 1)] * geometry_.support + k];
        indices_[k * width_ + i] = source.index;
        weights_[k * width_ + i] = source.weight;
        source_width_ = std::max(source_width_, source.index + 1);
      }
    }
    std::iota(columns_, columns_ + count, 0);
    levels_ = scratch.take<float>(source_width_ * geometry_.support);
  }

  void add_row(const Signal& signal, int y, Step step) const {
    if (!gathers_) return (geometry_.halved ? read_row<2> : read_row<1>)(signal, y, width_, step);
    const int support = geometry_.support;
    const Tap* rows = &geometry_.y.sources[y * support];
    for (int j = 0; j < support; ++j)
      read_row<1>(signal, rows[j].index, source_width_, {zeros_, 1, levels_ + j * source_width_});
    for (int x = 0; x < width_; x += kWidth) {
      F32 sum = all(0);
      F32 total = all(0);
      for (int j = 0; j < support; ++j) {
        for (int k = 0; k < support; ++k) {
          const F32 weight = load(weights_ + k * width_ + x) * all(rows[j].weight);
          const I32 index = hn::LoadU(kTag<int32_t>, indices_ + k * width_ + x);
          sum += hn::GatherIndex(kTag<float>, levels_ + j * source_width_, index) * weight;
          total += weight;
        }
      }
      step.add(geometry_.normalised ? sum / total : sum, x);
    }
  }

  const Geometry& geometry_;
  int taps_;
  bool gathers_;
  int width_;
  int32_t* columns_;  // Where each output's taps lie in a row.
  std::array<float*, 2> sums_;
  float* zeros_ = nullptr;
  // For gathering: the sources of each column of a row, and the rows that they lie in.
  int32_t* indices_ = nullptr;
  float* weights_ = nullptr;
  int source_width_ = kWidth;  // No plane is narrower than 20.
  float* levels_ = nullptr;
};

}  // namespace isobit::kernels::HWY_NAMESPACE::speed_lanes
HWY_AFTER_NAMESPACE();
#endif

#endif
