// Each source row is filtered across once, into a ring that the pass down reads.
#include <algorithm>
#include <array>
#include <utility>

#include "base/integer.h"
#include "kernels/conform/mixing.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/conform/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
#if ISOBIT_HAS_VECTORS
namespace {

constexpr int kStep = kLanes<int32_t>;
constexpr auto kWords = kTag<int32_t>;

// Reducing takes 8 taps of one output at a time, and 4 outputs together.
constexpr hn::Full128<int16_t> kTaps;
constexpr hn::Full128<int32_t> kFour;
constexpr int kTapStep = 8;

// Filters rows across. Gathers would serve every ratio, at several times the cost.
class RowFilter {
 public:
  RowFilter(const Mixing::Axis& axis, int depth, int shift, Scratch& scratch)
      : axis_(axis),
        depth_(depth),
        shift_(shift),
        pitch_(axis.first.size()),
        taps_(round_up(axis.taps, kTapStep)),
        centred_(scratch.take<int16_t>(axis.inputs + kPadding)) {
    std::fill_n(centred_ + axis.inputs, kPadding, 0);
    if (!axis.reduces) {
      pairs_ = scratch.take<int32_t>(axis.inputs + kStep);
      return;
    }
    weights_ = scratch.take<int16_t>(pitch_ * taps_);
    int16_t* next = weights_;
    for (int x = 0; x < static_cast<int>(pitch_); x += 4) {
      for (int from = 0; from < taps_; from += kTapStep) {
        for (int output = x; output < x + 4; ++output) {
          for (int tap = from; tap < from + kTapStep; ++tap)
            *next++ = static_cast<int16_t>(tap < axis.taps ? axis.weight(output, tap) : 0);
        }
      }
    }
  }

  // A line that is only copied comes out `extra_bits` higher.
  void filter(const Plane& plane, int y, int32_t* out, int extra_bits = 0) {
    depth_ > 8 ? filter(plane.row<uint16_t>(y), out, extra_bits)
               : filter(plane.row<uint8_t>(y), out, extra_bits);
  }

 private:
  static constexpr int kPadding = std::max(kStep + 1, kTapStep);

  template <class Sample>
  void filter(const Sample* HWY_RESTRICT samples, int32_t* HWY_RESTRICT out, int extra_bits) {
    const int middle = 1 << (depth_ - 1);
    if (axis_.copies) {
      const int bits = Mixing::kWeightBits - shift_ + extra_bits;
      for (int x = 0, count = axis_.outputs; x < count; ++x) out[x] = (samples[x] - middle) << bits;
      return;
    }
    int16_t* HWY_RESTRICT centred = centred_;
    for (int x = 0, count = axis_.inputs; x < count; ++x)
      centred[x] = static_cast<int16_t>(samples[x] - middle);
    axis_.reduces ? reduce(out) : enlarge(out);
  }

  // A vector of outputs starts within one vector of inputs, so a shuffle finds each one's pair of taps.
  void enlarge(int32_t* HWY_RESTRICT out) {
    const int16_t* HWY_RESTRICT in = centred_;
    int32_t* HWY_RESTRICT pairs = pairs_;
    for (int x = 0, count = axis_.inputs + kStep; x < count; ++x)
      pairs[x] = static_cast<uint16_t>(in[x]) | in[x + 1] * 65536;
    const int32_t* first = axis_.first.data();
    const int16_t* weights = axis_.weights.data();
    const int shift = shift_;
    const int taps = axis_.taps;
    for (size_t x = 0, pitch = pitch_; x < pitch; x += kStep) {
      // Outputs in the padding start at 0.
      const auto places = hn::IndicesFromVec(
          kWords, hn::Max(hn::LoadU(kWords, first + x) - hn::Set(kWords, first[x]), hn::Zero(kWords)));
      auto sum = hn::Set(kWords, 1 << (shift - 1));
      for (int tap = 0; tap < taps; tap += 2) {
        sum += dot_pairs(as<int16_t>(hn::TableLookupLanes(hn::LoadU(kWords, pairs + first[x] + tap), places)),
                         hn::LoadU(kTag<int16_t>, weights + tap * pitch + 2 * x));
      }
      hn::Store(hn::ShiftRightSame(sum, shift), kWords, out + x);
    }
  }

  void reduce(int32_t* HWY_RESTRICT out) const {
    const int32_t* first = axis_.first.data();
    const int16_t* in = centred_;
    const int16_t* weights = weights_;
    const int shift = shift_;
    const int taps = taps_;
    const auto add = [&](auto sum, int at) {
      auto odd = hn::Zero(kFour);
      const auto even = hn::ReorderWidenMulAccumulate(
          kFour, hn::LoadU(kTaps, in + at), hn::Load(kTaps, std::exchange(weights, weights + kTapStep)), sum,
          odd);
      return hn::RearrangeToOddPlusEven(even, odd);
    };
    const auto fold = [](auto a, auto b) { return hn::ConcatEven(kFour, b, a) + hn::ConcatOdd(kFour, b, a); };
    for (size_t x = 0, pitch = pitch_; x < pitch; x += 4) {
      auto a = hn::Zero(kFour);
      auto b = a;
      auto c = a;
      auto d = a;
      for (int tap = 0; tap < taps; tap += kTapStep) {
        a = add(a, first[x] + tap);
        b = add(b, first[x + 1] + tap);
        c = add(c, first[x + 2] + tap);
        d = add(d, first[x + 3] + tap);
      }
      const auto sums = fold(fold(a, b), fold(c, d)) + hn::Set(kFour, 1 << (shift - 1));
      hn::Store(hn::ShiftRightSame(sums, shift), kFour, out + x);
    }
  }

  const Mixing::Axis& axis_;
  int depth_;
  int shift_;
  size_t pitch_;
  int taps_;  // Padded.
  int16_t* centred_;
  int32_t* pairs_ = nullptr;    // To enlarge: each sample with the next.
  int16_t* weights_ = nullptr;  // To reduce: in the order of their use.
};

class Resampler {
 public:
  Resampler(const Mixing& mixing, const Mixing::Term& term, const Picture& source, int source_top,
            Scratch& scratch)
      : down_(term.down),
        copies_(term.across.copies && term.down.copies),
        top_(source_top),
        plane_(source.planes[term.plane]),
        across_(term.across, source.format.depth, mixing.across_shift(), scratch),
        pitch_(term.across.first.size()),
        ring_(scratch.take<int32_t>(pitch_ * term.down.taps)) {}

  // Rows are asked for in rising order.
  void resample_row(int y, int32_t* out) {
    if (copies_) return across_.filter(plane_, y - top_, out, Mixing::kWeightBits);
    const int first = down_.first[y];
    const int end = std::min(first + down_.taps, down_.inputs);
    for (next_ = std::max(next_, first); next_ < end; ++next_)
      across_.filter(plane_, next_ - top_, ring_row(next_));
    // Two rows at a time. A tap past the end has no weight.
    for (int at = first; at < end; at += 2) {
      const auto upper_weight = hn::Set(kWords, down_.weight(y, at - first));
      const auto lower_weight = hn::Set(kWords, down_.weight(y, at - first + 1));
      const int32_t* upper = ring_row(at);
      const int32_t* lower = ring_row(std::min(at + 1, end - 1));
      for (size_t x = 0, pitch = pitch_; x < pitch; x += kStep) {
        const auto sum =
            hn::Load(kWords, upper + x) * upper_weight + hn::Load(kWords, lower + x) * lower_weight;
        hn::Store(at == first ? sum : sum + hn::Load(kWords, out + x), kWords, out + x);
      }
    }
  }

 private:
  int32_t* ring_row(int y) const { return ring_ + y % down_.taps * pitch_; }

  const Mixing::Axis& down_;
  bool copies_;
  int top_;
  const Plane& plane_;
  RowFilter across_;
  size_t pitch_;
  int32_t* ring_;
  int next_ = 0;
};

// `values` has a row of `pitch` for each term.
template <size_t kTerms, class Sample>
void write_row(const Mixing& mixing, const Mixing::Mix& mix, const int32_t* values, size_t pitch,
               Sample* out) {
  const int width = mix.terms[0].across.outputs;
  const int shift = mixing.level_shift() - 32;
  const auto largest = hn::Set(kWords, mixing.to().max_sample());
  const hn::Rebind<Sample, hn::ScalableTag<int32_t>> samples;
  const auto offset = hn::Set(kTag<int64_t>, mix.offset);
  std::array<int32_t, kTerms> gains{};
  for (size_t i = 0; i < kTerms; ++i) gains[i] = mix.terms[i].gain;
  for (int x = 0; x < width; x += kStep) {
    auto even = offset;
    auto odd = even;
    for (size_t i = 0; i < kTerms; ++i) {
      const auto value = hn::Load(kWords, values + i * pitch + x);
      const auto gain = hn::Set(kWords, gains[i]);
      even += hn::MulEven(value, gain);
      odd += hn::MulEven(hn::DupOdd(value), gain);
    }
    const auto level =
        hn::ShiftRightSame(hn::OddEven(as<int32_t>(odd), hn::DupOdd(as<int32_t>(even))), shift);
    // Demoting raises negative levels to 0.
    hn::StoreU(hn::DemoteTo(samples, hn::Min(level, largest)), samples, out + x);
  }
  std::fill(out + width, out + round_up(width, kStep), 0);
}

template <class Sample>
auto row_writer(size_t terms) {
  return std::array{write_row<1, Sample>, write_row<2, Sample>, write_row<3, Sample>}.at(terms - 1);
}

}  // namespace

void run_conform(const Mixing& mixing, const Picture& source, int source_top, const Mixing::Strip& strip,
                 Scratch& scratch) {
  const Format& to = mixing.to();
  for (int plane = 0; plane < std::ssize(mixing.mixes()); ++plane) {
    const Mixing::Mix& mix = mixing.mixes()[plane];
    const size_t pitch = mix.terms[0].across.first.size();
    auto* values = scratch.take<int32_t>(pitch * mix.terms.size());
    std::vector<Resampler> resamplers;
    for (const Mixing::Term& term : mix.terms)
      resamplers.emplace_back(mixing, term, source, source_top, scratch);
    const Mixing::Rows& rows = strip[plane];
    for (int y = rows.top; y < rows.end; ++y) {
      for (size_t i = 0; i < resamplers.size(); ++i) resamplers[i].resample_row(y, values + i * pitch);
      std::byte* row = rows.data + (y - rows.top) * rows.pitch;
      if (to.depth > 8) {
        row_writer<uint16_t>(mix.terms.size())(mixing, mix, values, pitch, reinterpret_cast<uint16_t*>(row));
      } else {
        row_writer<uint8_t>(mix.terms.size())(mixing, mix, values, pitch, reinterpret_cast<uint8_t*>(row));
      }
    }
  }
}

#else
void run_conform(const Mixing& mixing, const Picture& source, int source_top, const Mixing::Strip& strip,
                 Scratch& /*scratch*/) {
  mixing.reference(source, source_top, strip);
}
#endif
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::kernels {

HWY_EXPORT(run_conform);

void Mixing::simd(const Picture& source, int source_top, const Strip& strip, Scratch& scratch) const {
  HWY_DYNAMIC_DISPATCH(run_conform)(*this, source, source_top, strip, scratch);
}

}  // namespace isobit::kernels
#endif
