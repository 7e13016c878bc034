// One pass down the frame. Each level keeps rings of rows, and feeds the next as soon as it can. The
// reference's rows and windows serve every distorted video.
#include <algorithm>
#include <array>
#include <vector>

#include "kernels/parts/float_ring.h"
#include "kernels/ssim/ssim.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ssim/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/parts/twins-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
#if ISOBIT_HAS_VECTORS
namespace {

#include "kernels/ssim/arithmetic-generic.h"

constexpr int kStep = kLanes<float>;
constexpr int kWindow = Ssim::kWindow;
constexpr int kRadius = Ssim::kPyramidRadius;

using Taps = std::array<const float*, kWindow>;

// Level 0 of one picture.
class BoxMeans {
 public:
  BoxMeans(const Ssim& kernel, const Format& format, Scratch& scratch)
      : box_(kernel.factor(format)),
        width_(kernel.width(format, 0)),
        weight_(kernel.box_weight(format)),
        columns_(take(scratch, format.width + 2 * box_ + 2 * kStep)) {}

  template <class Sample>
  void row(const Plane& luma, int j, float* out) const {
    const int lead = box_ / 2;
    const int width = luma.width;
    int32_t* HWY_RESTRICT sums = columns_ + lead;
    for (int k = 0; k < box_; ++k) {
      const auto* HWY_RESTRICT samples = luma.row<Sample>(Ssim::reflect(box_ * j - lead + k, luma.height));
      if (k == 0) {
        for (int x = 0; x < width; ++x) sums[x] = samples[x];
      } else {
        for (int x = 0; x < width; ++x) sums[x] += samples[x];
      }
    }
    for (int x = -lead; x < 0; ++x) sums[x] = sums[Ssim::reflect(x, width)];
    for (int x = width; x < box_ * width_ - lead; ++x) sums[x] = sums[Ssim::reflect(x, width)];
    add_across();
    for (int i = 0; i < width_; ++i) out[i] = static_cast<float>(columns_[i]) * weight_;
  }

 private:
  static int32_t* take(Scratch& scratch, int count) {
    auto* row = scratch.take<int32_t>(count);
    std::fill_n(row, count, 0);
    return row;
  }

  // In place: by pairs while the box is even, and then one box at a time.
  void add_across() const {
    int32_t* row = columns_;
    int box = box_;
    for (; box % 2 == 0; box /= 2) {
      for (int i = 0, end = width_ * box / 2; i < end; i += kStep) {
        const auto lower = hn::Load(kTag<int32_t>, row + 2 * i);
        const auto upper = hn::Load(kTag<int32_t>, row + 2 * i + kStep);
        hn::Store(hn::ConcatEven(kTag<int32_t>, upper, lower) + hn::ConcatOdd(kTag<int32_t>, upper, lower),
                  kTag<int32_t>, row + i);
      }
    }
    if (box == 1) return;
    for (int i = 0, end = width_; i < end; ++i) {
      int32_t sum = 0;
      for (int k = 0; k < box; ++k) sum += row[box * i + k];
      row[i] = sum;
    }
  }

  int box_;
  int width_;
  float weight_;
  int32_t* columns_;
};

HWY_NOINLINE void apply_window(const Taps taps, int count, float* out) {
  for (int x = 0; x < count; x += TwoVectors::kFloats) {
    window([&](int k) HWY_ATTR { return TwoVectors::load(taps[k] + x); }).store(out + x);
  }
}

// The window of one product: across as its rows come, and then down.
class Windowed {
 public:
  Windowed(Scratch& scratch, int count)
      : count_(count), rows_(scratch, kWindow, count), out_(FloatRing(scratch, 1, count)[0]) {}

  void push(int y, const float* row) const {
    Taps taps{};
    for (int k = 0; k < kWindow; ++k) taps[k] = row + k;
    apply_window(taps, count_, rows_[y]);
    if (y < kWindow - 1) return;
    for (int k = 0; k < kWindow; ++k) taps[k] = rows_[y + 1 + k];
    apply_window(taps, count_, out_);
  }
  // Of the window that ends at the latest row.
  const float* out() const { return out_; }

 private:
  int count_;
  FloatRing rows_;
  float* out_;
};

void sum_row(const Moments<const float*> in, int count, uint64_t* sums) {
  // A row's sum needs more than 32 bits, so it is kept modulo 2^32 and as a sum of upper halves.
  const auto zero = hn::Zero(kTag<uint32_t>);
  std::array<FloatBits, Ssim::kTerms> wrapped = {zero, zero, zero, zero};
  std::array<FloatBits, Ssim::kTerms> upper = wrapped;
  for (int i = 0; i < count; i += kStep) {
    const auto terms =
        deficits<Floats>({Floats::load(in.x + i), Floats::load(in.xx + i), Floats::load(in.y + i),
                          Floats::load(in.yy + i), Floats::load(in.xy + i)});
    const auto inside = hn::FirstN(kTag<uint32_t>, std::min(count - i, kStep));
#pragma GCC unroll 4
    for (int term = 0; term < Ssim::kTerms; ++term) {
      const FloatBits biased = FloatBits(as<uint32_t>(nearest(terms[term]))) + Ssim::kBias;
      const FloatBits counted = hn::IfThenElseZero(inside, biased.v);
      wrapped[term] = wrapped[term] + counted;
      upper[term] = upper[term] + (counted >> 16);
    }
  }
  for (int term = 0; term < Ssim::kTerms; ++term) {
    sums[term] += (total(upper[term].v) << 16) + total((wrapped[term] - upper[term] * 65536).v);
  }
}

// Picture 0 is the reference.
class Level {
 public:
  Level(int width, int height, size_t pictures, uint64_t* sums, size_t words, Level* next, Scratch& scratch)
      : width_(width),
        height_(height),
        sums_(sums),
        words_(words),
        next_(next),
        spare_(FloatRing(scratch, 1, width)[0]) {
    const int count = width - kWindow + 1;
    for (size_t i = 0; i < pictures; ++i) {
      samples_.emplace_back(scratch, next != nullptr ? 2 * kRadius + 1 : 1, width);
      means_.emplace_back(scratch, count);
      squares_.emplace_back(scratch, count);
      if (i > 0) products_.emplace_back(scratch, count);
    }
  }

  float* row(size_t picture, int y) const { return samples_[picture][y]; }

  // Takes row y of every picture, once it has been written.
  void push(int y) {
    for (size_t i = 0; i < samples_.size(); ++i) {
      means_[i].push(y, row(i, y));
      squares_[i].push(y, times(row(i, y), row(i, y)));
      if (i == 0) continue;
      products_[i - 1].push(y, times(row(0, y), row(i, y)));
      if (y < kWindow - 1) continue;
      sum_row(
          {means_[0].out(), squares_[0].out(), means_[i].out(), squares_[i].out(), products_[i - 1].out()},
          width_ - kWindow + 1, sums_ + (i - 1) * words_);
    }
    if (next_ == nullptr) return;
    for (; 2 * fed_ < height_ && std::min(2 * fed_ + kRadius, height_ - 1) <= y; ++fed_) {
      for (size_t i = 0; i < samples_.size(); ++i) halve(samples_[i], next_->row(i, fed_));
      next_->push(fed_);
    }
  }

 private:
  const float* times(const float* a, const float* b) const {
    float* out = spare_;
    for (int x = 0, end = width_; x < end; x += kStep)
      (Floats::load(a + x) * Floats::load(b + x)).store(out + x);
    return out;
  }

  void halve(const FloatRing& samples, float* out) const {
    std::array<const float*, 2 * kRadius + 1> rows{};
    for (int k = -kRadius; k <= kRadius; ++k)
      rows[kRadius + k] = samples[Ssim::reflect(2 * fed_ + k, height_)];
    float* line = spare_;
    const int width = width_;
    for (int x = 0; x < width; x += kStep) {
      low_pass([&](int k) HWY_ATTR { return Floats::load(rows[kRadius + k] + x); }).store(line + x);
    }
    for (int k = 0; k < kRadius; ++k) {
      line[-1 - k] = line[k];
      line[width + k] = line[width - 1 - k];
    }
    for (int x = 0; x < width; x += 2 * kStep) {
      const auto across = [&](const float* centre) HWY_ATTR {
        return low_pass([&](int k) HWY_ATTR { return Floats::load(centre + k); }).v;
      };
      hn::Store(hn::ConcatEven(kTag<float>, across(line + x + kStep), across(line + x)), kTag<float>,
                out + x / 2);
    }
  }

  int width_;
  int height_;
  uint64_t* sums_;
  size_t words_;
  Level* next_;
  int fed_ = 0;  // How many rows the next level has had.
  float* spare_;
  std::vector<FloatRing> samples_;
  std::vector<Windowed> means_;
  std::vector<Windowed> squares_;
  std::vector<Windowed> products_;
};

}  // namespace

void on_vectors(const Ssim& kernel, const Inputs& inputs, Sums sums, Scratch& scratch) {
  const Format& format = inputs.reference.format;
  const size_t pictures = 1 + inputs.distorted.size();
  std::vector<Level> levels;
  levels.reserve(kernel.levels());
  for (int level = kernel.levels() - 1; level >= 0; --level) {
    levels.emplace_back(kernel.width(format, level), kernel.height(format, level), pictures,
                        sums.data() + level * Ssim::kTerms, kernel.words(format),
                        levels.empty() ? nullptr : &levels.back(), scratch);
  }
  const BoxMeans boxes(kernel, format, scratch);
  const auto reduce = format.depth > 8 ? &BoxMeans::row<uint16_t> : &BoxMeans::row<uint8_t>;
  for (int y = 0; y < kernel.height(format, 0); ++y) {
    for (size_t i = 0; i < pictures; ++i) {
      (boxes.*reduce)((i == 0 ? inputs.reference : inputs.distorted[i - 1]).luma(), y,
                      levels.back().row(i, y));
    }
    levels.back().push(y);
  }
}

#endif
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define ISOBIT_KERNEL Ssim
#include "kernels/simd_body-inl.h"
