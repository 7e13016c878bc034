// Runs a PixelStage on vectors, a row at a time. Included once for each target.
#if defined(ISOBIT_KERNELS_PIXEL_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ISOBIT_KERNELS_PIXEL_ROWS_INL_H
#undef ISOBIT_KERNELS_PIXEL_ROWS_INL_H
#else
#define ISOBIT_KERNELS_PIXEL_ROWS_INL_H
#endif

#include "base/picture.h"
#include "kernels/parts/float_ring.h"
#include "kernels/stages/lookup-inl.h"
#include "kernels/stages/stage.h"

#if ISOBIT_HAS_VECTORS
HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE::staged {

// One row of a picture's three planes as floats, with the chroma interpolated between rows.
class CodeLines {
 public:
  CodeLines(const Format& format, const std::array<int, 2>& chroma_limits, Scratch& scratch)
      : limits_(chroma_limits) {
    const FloatRing ring(scratch, 3, format.width);
    lines_ = {ring[0], ring[1], ring[2]};
    for (float* line : {lines_[1], lines_[2]})
      std::fill_n(line - 1, format.width + 2, static_cast<float>(2 << format.depth));
  }

  const std::array<float*, 3>& lines() const { return lines_; }
  void fill(const Picture& picture, int y) const {
    picture.format.depth > 8 ? fill_from<uint16_t>(picture, y) : fill_from<uint8_t>(picture, y);
  }

 private:
  // The last vector overlaps the one before it, since nothing past the width may be read.
  template <class Value>
  static HWY_INLINE void make_line(int width, float* to, const Value& value) {
    if (width < kLanes<float>) {
      const hn::CappedTag<int32_t, 1> one;
      for (int x = 0; x < width; ++x) to[x] = static_cast<float>(hn::GetLane(value(one, x)));
      return;
    }
    const int last = width - kLanes<float>;
    for (int x = 0; x < last; x += kLanes<float>)
      hn::StoreU(hn::ConvertTo(kTag<float>, value(kTag<int32_t>, x)), kTag<float>, to + x);
    hn::StoreU(hn::ConvertTo(kTag<float>, value(kTag<int32_t>, last)), kTag<float>, to + last);
  }

  template <class D, class Sample>
  static HWY_INLINE hn::Vec<D> widen(D tag, const Sample* from) {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<Sample, D>(), from));
  }

  template <class Sample>
  HWY_NOINLINE HWY_FLATTEN void fill_from(const Picture& picture, int y) const {
    const Sample* luma = picture.luma().row<Sample>(y);
    make_line(picture.format.width, lines_[0],
              [luma](auto tag, int x) HWY_ATTR { return widen(tag, luma + x); });
    for (int plane = 1; plane < picture.format.planes(); ++plane) {
      const Plane& rows = picture.planes[plane];
      const int shift = picture.format.shift_y(plane);
      const Sample* near = rows.row<Sample>(y >> shift);
      const Sample* far = rows.row<Sample>(further_chroma(y, shift, rows.height));
      float* line = lines_[plane];
      make_line(rows.width, line, [near, far, limits = limits_](auto tag, int x) HWY_ATTR {
        const auto most = hn::Clamp(widen(tag, near + x), hn::Set(tag, limits[0]), hn::Set(tag, limits[1]));
        const auto rest = hn::Clamp(widen(tag, far + x), hn::Set(tag, limits[0]), hn::Set(tag, limits[1]));
        return hn::Add(hn::Add(most, most), hn::Add(most, rest));
      });
      line[-1] = line[0];
      line[rows.width] = line[rows.width - 1];
    }
  }

  std::array<int, 2> limits_;
  std::array<float*, 3> lines_{};
};

// Each output row converts that row of every frame again, since converted frames would take gigabytes.
template <class S>
class PixelRows {
 public:
  // The frames go back in time. A repeated one is converted once.
  PixelRows(const S& stage, const std::vector<const Picture*>& frames, Scratch& scratch)
      : stage_(stage), format_(frames[0]->format), codes_(format_, stage.chroma_limits, scratch) {
    const FloatRing ring(scratch, static_cast<int>(frames.size()) * S::kConverted, format_.width);
    for (const Picture* frame : frames) {
      const auto same = [&](const Plane& a, const Plane& b) {
        return a.data == b.data && a.pitch == b.pitch;
      };
      if (distinct_.empty() || !std::ranges::equal(frame->planes, distinct_.back()->planes, same))
        distinct_.push_back(frame);
      for (int i = 0; i < S::kConverted; ++i)
        rows_.push_back(ring[static_cast<int>(distinct_.size() - 1) * S::kConverted + i]);
    }
    targets_.resize(distinct_.size() * S::kConverted);
    for (int i = 0; i < std::ssize(targets_); ++i) targets_[i] = ring[i];
    const int shift = format_.shift_x(1);
    for (int lane = 0; lane < kLanes<float>; ++lane) {
      near_[lane] = shift + (lane >> shift);
      far_[lane] = near_[lane] + (lane % 2 == 0 ? -shift : shift);
    }
  }

  void operator()(int y, const float* const* /*in*/, float* const* out) const {
    for (size_t frame = 0; frame < distinct_.size(); ++frame) {
      codes_.fill(*distinct_[frame], y);
      convert(&targets_[frame * S::kConverted]);
    }
    combine(out);
  }

 private:
  HWY_NOINLINE HWY_FLATTEN void convert(float* const* out) const {
    const S& stage = stage_;
    const Lookup<S::kRecords> lookup(stage.table);
    const float* parameters = stage.parameters.data();
    const auto parameter = [&](int i) HWY_ATTR { return Floats(parameters[i]); };
    const auto near = hn::SetTableIndices(kTag<float>, near_.data());
    const auto far = hn::SetTableIndices(kTag<float>, far_.data());
    const auto lines = codes_.lines();
    const int shift = format_.shift_x(1);
    const int width = format_.width;
    for (int x = 0; x < width; x += kLanes<float>) {
      const auto chroma = [&](int plane) HWY_ATTR {
        const Floats line = Floats::load(lines[plane] + (x >> shift) - shift);
        return Floats(hn::TableLookupLanes(line.v, near)) * 3.0F + Floats(hn::TableLookupLanes(line.v, far));
      };
      const auto values = stage.template convert<Floats>({Floats::load(lines[0] + x), chroma(1), chroma(2)},
                                                         parameter, lookup);
#pragma GCC unroll 16
      for (int i = 0; i < S::kConverted; ++i) values[i].store(out[i] + x);
    }
  }

  HWY_NOINLINE HWY_FLATTEN void combine(float* const* out) const {
    const float* parameters = stage_.parameters.data();
    const float* const* rows = rows_.data();
    for (int x = 0; x < format_.width; x += kLanes<float>) {
      const auto values = stage_.template combine<Floats>(
          [&](int i, int back) HWY_ATTR { return Floats::load(rows[back * S::kConverted + i] + x); },
          [&](int i) HWY_ATTR { return Floats(parameters[i]); });
#pragma GCC unroll 16
      for (int i = 0; i < S::kOutputs; ++i) values[i].store(out[i] + x);
    }
  }

  S stage_;
  Format format_;
  CodeLines codes_;
  std::vector<const Picture*> distinct_;
  std::vector<float*> targets_;  // The converted rows of each distinct frame.
  std::vector<float*> rows_;     // Those of each frame.
  // Each lane's two chroma samples, within a vector of them.
  std::array<int32_t, kLanes<float>> near_{};
  std::array<int32_t, kLanes<float>> far_{};
};

}  // namespace isobit::kernels::HWY_NAMESPACE::staged
HWY_AFTER_NAMESPACE();
#endif

#endif
