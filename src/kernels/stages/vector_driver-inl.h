// Runs stages on vectors, a row at a time. Included once for each target, after hwy/foreach_target.h.
#if defined(ISOBIT_KERNELS_VECTOR_DRIVER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_VECTOR_DRIVER_INL_H
#undef ISOBIT_KERNELS_VECTOR_DRIVER_INL_H
#else
#define ISOBIT_KERNELS_VECTOR_DRIVER_INL_H
#endif

#include "kernels/parts/floats-inl.h"
#include "kernels/rgb/rows-inl.h"
#include "kernels/stages/lookup-inl.h"
#include "kernels/stages/pixel_rows-inl.h"
#include "kernels/stages/plain_driver.h"
#include "kernels/stages/row_pipeline.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE::staged {

HWY_INLINE Floats whole_part(Floats a) { return Floats(Lanewise<int32_t>(a)); }
HWY_INLINE Floats clipped(Floats a, float bound) { return min(max(a, -bound), bound); }
HWY_INLINE Floats lesser(Floats a, Floats b) { return min(a, b); }
HWY_INLINE Floats greater(Floats a, Floats b) { return max(a, b); }
HWY_INLINE Floats exact_root(Floats a) { return hn::Sqrt(a.v); }

#undef ISOBIT_LAMBDA
#define ISOBIT_LAMBDA HWY_ATTR
#include "kernels/stages/filters-generic.h"

// The exact sum of the nearest integers to values from 0 to 2^31, or of their squares.
template <bool kSquares>
class FixedSum {
 public:
  // Initialise an array of these with braces: on Arm, its implicit constructor lacks the target's attributes.
  HWY_INLINE FixedSum() : pairs_(hn::Zero(kTag<uint64_t>)), odd_(pairs_) {}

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

// As rgb::halved().
struct HalvedLight : Stage {
  static constexpr int kInputs = 3;
  static constexpr int kColumns = 3;
  static constexpr int kOutputs = 3;
  static constexpr int kStep = 2;
  static constexpr bool kRoundsUp = true;
  static constexpr Border kBorder = {true, true};

  template <class F, class In>
  HWY_INLINE std::array<F, 3> down(const In& in) const {
    return {in(0, 0) + in(0, 1), in(1, 0) + in(1, 1), in(2, 0) + in(2, 1)};
  }

  template <class F, class In>
  HWY_INLINE std::array<F, 3> across(const In& in) const {
    const auto mean = [&](int i) HWY_ATTR { return rgb::mean_of_columns(in(i, 0), in(i, 1)); };
    return {mean(0), mean(1), mean(2)};
  }
};

// One stage at work on one picture.
template <class S>
class StageRows {
 public:
  // So many rows are smoothed down at once, since a wide filter's rows do not stay in the cache.
  static constexpr int kBatch = S::kMade == Columns::kSmoothed ? 4 : 1;

  StageRows(const S& stage, const Image& input, const Reduction& reduction, Sums sums, Scratch& scratch)
      : stage_(stage), input_(input), reduction_(reduction), sums_(sums) {
    const int more = stage.radius > FloatRing::kBefore ? FloatRing::kBefore : 0;
    const FloatRing ring(scratch, S::kColumns, more + input.width);
    for (int i = 0; i < S::kColumns; ++i) columns_[i] = ring[i] + more;
    if constexpr (S::kHalves > 0) {
      const FloatRing rows(scratch, S::kHalves + 1, input.width);
      for (int i = 0; i <= S::kHalves; ++i) doubled_[i] = rows[i];
    }
    if constexpr (S::kMade == Columns::kSmoothed) {
      const FloatRing rows(scratch, kBatch * S::kColumns, input.width);
      for (int i = 0; i < kBatch * S::kColumns; ++i) tall_[i / kBatch][i % kBatch] = rows[i];
      gains_ = FloatRing(scratch, 1, input.width)[0];
      for (int x = 0; x < input.width; ++x)
        gains_[x] = stage.edge_gains[edge_index(x, input.width, stage.radius)];
    }
  }

  void operator()(int y, const float* const* in, float* const* out) {
    const bool counts = y >= reduction_.margin_y && y < output_size<S>(input_.height) - reduction_.margin_y;
    if (!counts && S::kOutputs == 0) return;
    if constexpr (S::kPeak == Peak::kReads)
      stage_.parameters[0] = kernels::from_bits(static_cast<uint32_t>(sums_[reduction_.peak_word]));
    if constexpr (S::kMade == Columns::kSmoothed) {
      for (int plane = 0; plane < S::kColumns; ++plane) {
        if (y % kBatch == 0) smooth_down(plane, in);
        smooth_across(plane, y);
      }
    } else if constexpr (S::kMade == Columns::kGathered) {
      for (int plane = 0; plane < S::kWindows; ++plane) gather(plane, in + plane);
    } else if constexpr (S::kColumns > 0) {
      filter_down(in);
    }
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
    for (float* column : columns) mirror_ends(column);
  }

  HWY_INLINE void mirror_ends(float* line) const {
    for (int k = 1; k <= stage_.radius; ++k) {
      for (const int x : {-k, input_.width - 1 + k}) line[x] = line[S::kBorder.fold(x, input_.width)];
    }
  }

  // With a zero border, the pipeline keeps zeros on both sides of each row.
  HWY_NOINLINE HWY_FLATTEN void smooth_down(int plane, const float* const* in) const {
    const auto taps = stage_.taps;
    const ptrdiff_t width = input_.width;
    const std::array<float*, kBatch> tall = tall_[plane];
    for (ptrdiff_t x = 0; x < width; x += kLanes<float>) {
      const FourVectors sums = correlate_pairs(taps, [&](int dy) HWY_ATTR {
        const auto at = [&](int row)
                            HWY_ATTR { return Floats::load(in[(dy + row) * S::kInputs + plane] + x); };
        return FourVectors({at(0), at(1)}, {at(2), at(3)});
      });
      sums.first.first.store(tall[0] + x);
      sums.first.second.store(tall[1] + x);
      sums.second.first.store(tall[2] + x);
      sums.second.second.store(tall[3] + x);
    }
  }

  HWY_NOINLINE HWY_FLATTEN void smooth_across(int plane, int y) const {
    const auto taps = stage_.taps;
    const ptrdiff_t width = input_.width;
    float* tall = tall_[plane][y % kBatch];
    float* out = columns_[plane];
    if constexpr (!S::kBorder.is_zero) mirror_ends(tall);
    const float* gains = gains_;
    const Floats gain = stage_.edge_gains[edge_index(y, input_.height, S::kRadius)];
    for (ptrdiff_t x = 0; x < width; x += kLanes<float>) {
      const Floats sum = correlate_pairs(taps, [&](int dx) HWY_ATTR { return Floats::load(tall + x + dx); });
      (S::kBorder.is_zero ? sum * (Floats::load(gains + x) * gain) : sum).store(out + x);
    }
  }

  HWY_NOINLINE HWY_FLATTEN void gather(int plane, const float* const* in) const {
    const auto columns = columns_;
    const ptrdiff_t width = input_.width;
    for (ptrdiff_t x = 0; x < width; x += kLanes<float>) {
      std::array<Floats, S::kColumns> values;
#pragma GCC unroll 7
      for (int i = 0; i < S::kColumns; ++i)
        values[i] = plane == 0 ? Floats(0.0F) : Floats::load(columns[i] + x);
      values = stage_.gather(
          plane, values, [&](int dx, int dy) HWY_ATTR { return Floats::load(in[dy * S::kInputs] + x + dx); });
#pragma GCC unroll 7
      for (int i = 0; i < S::kColumns; ++i) values[i].store(columns[i] + x);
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
    std::array<FixedSum<S::kSquaresTerms>, S::kTerms> sums{};
    [[maybe_unused]] Floats peak = 0.0F;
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
      if constexpr (S::kPeak == Peak::kFinds) peak = max(peak, select(counted, values[0], 0.0F));
      position = position + static_cast<float>(kLanes<float>);
    }
#pragma GCC unroll 16
    for (int i = 0; i < S::kTerms; ++i) sums_[reduction_.word + i] += sums[i].get();
    if constexpr (S::kPeak == Peak::kFinds) {
      uint64_t& word = sums_[reduction_.peak_word];
      word = std::max<uint64_t>(word, kernels::bits_of(hn::GetLane(hn::MaxOfLanes(kTag<float>, peak.v))));
    }
  }

  S stage_;
  Image input_;
  Reduction reduction_;
  Sums sums_;
  std::array<float*, S::kColumns> columns_{};
  std::array<float*, S::kHalves + 1> doubled_{};  // The last is a line that is doubled only in height.
  std::array<std::array<float*, kBatch>, S::kColumns> tall_{};  // Lines that are smoothed only in height.
  float* gains_ = nullptr;                                      // By position in a row.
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

  // As a template, it is compiled only for the metrics that call it.
  template <class Halving = HalvedLight>
  std::array<Images, 2> light(Side side, const RgbDecoding& decoding) {
    const Format& format = inputs_.reference.format;
    rgb::Decoder decoder(picture_of(side, inputs_, video_), decoding, scratch_);
    const auto decode = [decoder](int y, const float* const* /*in*/, float* const* out) mutable {
      decoder.row(y, {out[0], out[1], out[2]});
    };
    const Images full =
        planes_of(pipeline_.add({decode, format.width, format.height, 3}), 3, format.width, format.height);
    return {full, run(Halving{{"halved", 1}}, full)};
  }

  Image resized(Side side, int plane, const Resizing& resizing) {
    const auto resize = [&resizing, &picture = picture_of(side, inputs_, video_), plane](
                            int y, const float* const* /*in*/, float* const* out) {
      resizing.make_row(picture, plane, y, *out);
    };
    return {pipeline_.add({resize, resizing.width, resizing.height, 1}), 0, resizing.width, resizing.height};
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
    const int source =
        pipeline_.add({StageRows<S>(stage, inputs[0], reduction, sums_, scratch_),
                       output_size<S>(inputs[0].width), output_size<S>(inputs[0].height), S::kOutputs,
                       Images(inputs.begin(), halves), S::kStep, stage.radius + StageRows<S>::kBatch - 1,
                       S::kBorder, Images(halves, inputs.end()), S::kPeak == Peak::kReads});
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
