// Runs stages on vectors, a row at a time. Included once for each target, after hwy/foreach_target.h.
#if defined(ISOBIT_KERNELS_VECTOR_DRIVER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_VECTOR_DRIVER_INL_H
#undef ISOBIT_KERNELS_VECTOR_DRIVER_INL_H
#else
#define ISOBIT_KERNELS_VECTOR_DRIVER_INL_H
#endif

#include "kernels/parts/floats-inl.h"
#include "kernels/stages/lookup-inl.h"
#include "kernels/stages/pixel_rows-inl.h"
#include "kernels/stages/plain_driver.h"
#include "kernels/stages/row_pipeline.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE::staged {

HWY_INLINE Floats whole_part(Floats a) { return Floats(Lanewise<int32_t>(a)); }

#undef ISOBIT_LAMBDA
#define ISOBIT_LAMBDA HWY_ATTR
#include "kernels/stages/filters-generic.h"

// The exact sum of the nearest integers to values from 0 to 2^31, or of their squares.
template <bool kSquares>
class FixedSum {
 public:
  HWY_INLINE void clear() { pairs_ = odd_ = hn::Zero(kTag<uint64_t>); }

  HWY_INLINE void add(Floats values, FloatMask counted) {
    const auto terms = as<uint64_t>(nearest(hn::IfThenElseZero(counted, values.v)));
    const auto odd = hn::ShiftRight<32>(terms);
    pairs_ = hn::Add(pairs_, kSquares ? hn::MulEven(as<uint32_t>(terms), as<uint32_t>(terms)) : terms);
    odd_ = hn::Add(odd_, kSquares ? hn::MulEven(as<uint32_t>(odd), as<uint32_t>(odd)) : odd);
  }

  HWY_INLINE uint64_t get() const {
    return sum_lanes(hn::Add(kSquares ? pairs_ : hn::Sub(pairs_, hn::ShiftLeft<32>(odd_)), odd_));
  }

 private:
  Vector<uint64_t>
      pairs_;  // Without squares, it holds the even lanes plus the odd ones times 2^32, and wraps.
  Vector<uint64_t> odd_;
};

template <class Sample>
void convert_row(const Sample* from, int width, float step, float* to) {
  int x = 0;
  for (; x + kLanes<float> <= width; x += kLanes<float>) {
    const auto samples = hn::LoadU(hn::Rebind<Sample, hn::ScalableTag<float>>(), from + x);
    centred<Floats>(hn::ConvertTo(kTag<float>, hn::PromoteTo(kTag<int32_t>, samples)), step).store(to + x);
  }
  for (; x < width; ++x) to[x] = kernels::centred<float>(from[x], step);
}

// One stage at work on one picture.
template <class S>
class StageRows {
 public:
  StageRows(const S& stage, const Image& input, const Reduction& reduction, Sums sums, Scratch& scratch)
      : stage_(stage), input_(input), reduction_(reduction), sums_(sums.subspan(reduction.word)) {
    const FloatRing ring(scratch, S::kColumns, input.width);
    for (int i = 0; i < S::kColumns; ++i) columns_[i] = ring[i];
    if constexpr (S::kHalves > 0) {
      const FloatRing rows(scratch, S::kHalves + 1, input.width);
      for (int i = 0; i <= S::kHalves; ++i) doubled_[i] = rows[i];
    }
  }

  void operator()(int y, const float* const* in, float* const* out) const {
    const bool counts = y >= reduction_.margin_y && y < output_size<S>(input_.height) - reduction_.margin_y;
    if (!counts && S::kOutputs == 0) return;
    if constexpr (S::kColumns > 0) filter_down(in);
    if constexpr (S::kHalves > 0) double_halves(y, in + (stage_.radius + 1) * S::kInputs);
    filter_across(y, in, out, counts);
  }

 private:
  static HWY_INLINE Floats load(const float* from) {
    if constexpr (S::kStep == 1) return Floats::load(from);
    return hn::ConcatEven(kTag<float>, Floats::load(from + kLanes<float>).v, Floats::load(from).v);
  }

  HWY_NOINLINE HWY_FLATTEN void filter_down(const float* const* in) const {
    const auto columns = columns_;
    const int width = input_.width;
    for (int x = 0; x < width; x += kLanes<float>) {
      const auto values = stage_.template down<Floats>(
          [&](int plane, int dy) HWY_ATTR { return Floats::load(in[dy * S::kInputs + plane] + x); });
#pragma GCC unroll 7
      for (int i = 0; i < S::kColumns; ++i) values[i].store(columns[i] + x);
    }
    for (int k = 1; k <= stage_.radius; ++k) {
      for (const int x : {-k, width - 1 + k}) {
        const int inside = S::kBorder.fold(x, width);
        for (float* column : columns) column[x] = column[inside];
      }
    }
  }

  HWY_NOINLINE void double_halves(int y, const float* const* rows) const {
    const int width = ceil_div(input_.width, 2);
    float* line = doubled_.back();
    for (int i = 0; i < S::kHalves; ++i) {
      const std::array three = {rows[i], rows[S::kHalves + i], rows[2 * S::kHalves + i]};
      for (int x = 0; x < width; x += kLanes<float>) {
        const auto both = stage_.doubled(load(three[0] + x), load(three[1] + x), load(three[2] + x));
        (y % 2 == 0 ? both[0] : both[1]).store(line + x);
      }
      line[-1] = line[0];
      line[width] = line[width - 1];
      float* to = doubled_[i];
      for (ptrdiff_t x = 0; x < width; x += kLanes<float>) {
        const auto both = stage_.doubled(load(line + x - 1), load(line + x), load(line + x + 1));
        hn::StoreInterleaved2(both[0].v, both[1].v, kTag<float>, to + 2 * x);
      }
    }
  }

  HWY_NOINLINE HWY_FLATTEN void filter_across(int y, const float* const* in, float* const* out,
                                              bool counts) const {
    const auto columns = columns_;
    const auto doubled = doubled_;
    const Lookup<S::kRecords> lookup(stage_.table);
    const float* parameters = stage_.parameters.data();
    const int width = output_size<S>(input_.width);
    const int margin = counts ? reduction_.margin_x : width;
    const Floats first = static_cast<float>(margin);
    const Floats end = static_cast<float>(width - margin);
    const int skipped = S::kOutputs == 0 ? margin : 0;
    std::array<FixedSum<S::kSquaresTerms>, S::kTerms> sums;
#pragma GCC unroll 16
    for (int i = 0; i < S::kTerms; ++i) sums[i].clear();
    Floats position = hn::Iota(kTag<float>, skipped);
    for (ptrdiff_t x = skipped; x < width - skipped; x += kLanes<float>) {
      const auto values = stage_.template across<Floats>(Across{
          [&](int column, int dx) HWY_ATTR { return load(columns[column] + S::kStep * x + dx); },
          [&](int plane) HWY_ATTR { return load(in[plane] + S::kStep * x); },
          [&](int i) HWY_ATTR { return Floats::load(doubled[i] + x); },
          [&](int i) HWY_ATTR { return Floats(parameters[i]); }, lookup, [&]() HWY_ATTR { return position; },
          [&]() HWY_ATTR { return Floats(static_cast<float>(y)); }});
#pragma GCC unroll 16
      for (int i = 0; i < S::kOutputs; ++i) values[i].store(out[i] + x);
      const FloatMask counted = hn::And(position >= first, position < end);
#pragma GCC unroll 16
      for (int i = 0; i < S::kTerms; ++i) sums[i].add(values[S::kOutputs + i], counted);
      position = position + static_cast<float>(kLanes<float>);
    }
#pragma GCC unroll 16
    for (int i = 0; i < S::kTerms; ++i) sums_[i] += sums[i].get();
  }

  S stage_;
  Image input_;
  Reduction reduction_;
  Sums sums_;
  std::array<float*, S::kColumns> columns_{};
  std::array<float*, S::kHalves + 1> doubled_{};  // The last is a line that is doubled only in height.
};

// It has PlainDriver's calls, but does the work only in finish().
class VectorDriver {
 public:
  VectorDriver(const Inputs& inputs, size_t video, Sums sums, Scratch& scratch)
      : inputs_(inputs), video_(video), sums_(sums), scratch_(scratch) {}

  Image samples(Side side, int plane = 0) {
    const Plane rows = picture_of(side, inputs_, video_).planes[plane];
    const auto convert = [rows, depth = inputs_.reference.format.depth](int y, const float* const* /*in*/,
                                                                        float* const* out) HWY_ATTR {
      depth > 8 ? convert_row(rows.row<uint16_t>(y), rows.width, sample_step(depth), *out)
                : convert_row(rows.row<uint8_t>(y), rows.width, sample_step(depth), *out);
    };
    return {pipeline_.add({convert, rows.width, rows.height, 1}), 0, rows.width, rows.height};
  }

  template <class S>
  Images read(const S& stage, Side side) {
    const Format& format = inputs_.reference.format;
    std::vector<const Picture*> frames;
    for (int back = 0; back <= stage.history; ++back)
      frames.push_back(&picture_of(side, inputs_, video_, back));
    const int source =
        pipeline_.add({PixelRows<S>(stage, frames, scratch_), format.width, format.height, S::kOutputs});
    return planes_of(source, S::kOutputs, format.width, format.height);
  }

  template <class S>
  Images run(const S& stage, const Images& inputs, const Reduction& reduction = {}) {
    const auto halves = inputs.begin() + S::kInputs;
    const int source = pipeline_.add({StageRows<S>(stage, inputs[0], reduction, sums_, scratch_),
                                      output_size<S>(inputs[0].width), output_size<S>(inputs[0].height),
                                      S::kOutputs, Images(inputs.begin(), halves), S::kStep, stage.radius,
                                      S::kBorder, Images(halves, inputs.end())});
    return outputs_of<S>(source, inputs);
  }

  void store(const Image& image, size_t offset) {
    const auto copy = [sums = sums_, offset, width = image.width](int y, const float* const* in,
                                                                  float* const* /*out*/) {
      std::memcpy(stored_row(sums, offset, width, y), *in, sizeof(float) * width);
    };
    pipeline_.add({copy, image.width, image.height, 0, {image}});
  }

  void finish() { pipeline_.run(scratch_); }

 private:
  const Inputs& inputs_;
  size_t video_;
  Sums sums_;
  Scratch& scratch_;
  RowPipeline pipeline_;
};

}  // namespace isobit::kernels::HWY_NAMESPACE::staged
HWY_AFTER_NAMESPACE();
#endif

#endif
