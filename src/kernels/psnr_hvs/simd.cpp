// Each 16-bit lane takes one block of a row of blocks.
#include <algorithm>

#include "kernels/psnr_hvs/psnr_hvs.h"
#include "kernels/psnr_hvs/weights.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/psnr_hvs/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/parts/floats-inl.h"
#include "kernels/parts/pairs-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
#if ISOBIT_HAS_VECTORS
namespace {

using Shorts = Vector<int16_t>;
using Ints = Vector<int32_t>;

constexpr int kBlocks = kLanes<int16_t>;
constexpr int kStep = PsnrHvs::kStep;

HWY_INLINE Shorts halved(Shorts v) { return hn::ShiftRight<1>(v - hn::ShiftRight<15>(v)); }
HWY_INLINE Shorts scaled(Shorts v, int m) {
  return hn::MulFixedPoint15(v, hn::Set(kTag<int16_t>, static_cast<int16_t>(m)));
}

#include "kernels/psnr_hvs/block-generic.h"

// Interleaves the lower (0) or upper (1) lanes of each 128 bits, as lanes of type T.
template <class T, class V>
HWY_INLINE V zip(int half, V a, V b) {
  const auto zipped = half == 0 ? hn::InterleaveLower(kTag<T>, as<T>(a), as<T>(b))
                                : hn::InterleaveUpper(kTag<T>, as<T>(a), as<T>(b));
  return hn::BitCast(hn::DFromV<V>(), zipped);
}

// Half of the blocks, in the order that zip() leaves.
HWY_INLINE Ints widen(int half, Shorts v) {
  return hn::ShiftRight<16>(as<int32_t>(zip<int16_t>(half, v, v)));
}
HWY_INLINE Floats to_floats(Ints v) { return hn::ConvertTo(kTag<float>, v); }

// Each 128 bits take one row of a block: of the block at `samples`, then of every eighth.
template <class Tag, class Sample>
HWY_INLINE hn::Vec<Tag> load_rows(Tag tag, const Sample* samples) {
  constexpr size_t kCount = hn::MaxLanes(Tag());
  if constexpr (kCount > 8) {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_rows(half, samples + kStep * kCount / 2), load_rows(half, samples));
  } else if constexpr (sizeof(Sample) == 1) {
    return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<uint8_t, Tag>(), samples));
  } else {
    return hn::BitCast(tag, hn::LoadU(hn::Rebind<uint16_t, Tag>(), samples));
  }
}

// Gives columns[x] the sample x of one row of each block.
template <class Sample>
HWY_INLINE void load_transposed(const Sample* samples, Shorts* columns) {
  Shorts pairs[8];
  Shorts quads[8];
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) {
    const Sample* first = samples + kStep * (i & 6);
    pairs[i] = zip<int16_t>(i & 1, load_rows(kTag<int16_t>, first), load_rows(kTag<int16_t>, first + kStep));
  }
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) {
    const int first = (i & 4) + (i >> 1 & 1);
    quads[i] = zip<int32_t>(i & 1, pairs[first], pairs[first + 2]);
  }
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) columns[i] = zip<int64_t>(i & 1, quads[i / 2], quads[i / 2 + 4]);
}

template <class Sample>
void load_blocks(const Plane& plane, int left, int top, int count, Shorts* block) {
  for (int y = 0; y < 8; ++y) {
    const Sample* row = plane.row<Sample>(top + y) + left;
    Sample padded[kStep * kBlocks + 1];
    if (count < kBlocks) {
      std::fill(std::copy_n(row, kStep * count + 1, padded), std::end(padded), 0);
      row = padded;
    }
    load_transposed(row, block + 8 * y);
  }
}

// By half.
struct Analysis {
  Spectrum<Floats> spectra[2];
  Floats energies[2];
};

HWY_INLINE void measure_quarter(const Shorts* block, int quarter, Analysis& analysis) {
  const Shorts* corner = block + 32 * (quarter / 2) + 4 * (quarter % 2);
  Shorts sum = hn::Zero(kTag<int16_t>);  // Below 2^16, as an unsigned number.
  PairSum squares[2];
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) {
    const Shorts* pair = corner + 8 * (i / 2) + 2 * (i % 2);
    sum += pair[0] + pair[1];
    for (int half = 0; half < 2; ++half) {
      const Shorts zipped = zip<int16_t>(half, pair[0], pair[1]);
      squares[half].add(zipped, zipped);
    }
  }
  for (int half = 0; half < 2; ++half) {
    const Ints wide = as<int32_t>(zip<int16_t>(half, sum, hn::Zero(kTag<int16_t>)));
    analysis.spectra[half].quarter_sums[quarter] = to_floats(wide);
    analysis.spectra[half].quarter_spreads[quarter] =
        to_floats(hn::ShiftLeft<4>(squares[half].get()) - wide * wide);
  }
}

// The blocks are overwritten.
HWY_NOINLINE void analyse(Shorts* HWY_RESTRICT block, const psnr_hvs::Weights& weights, Analysis& analysis) {
  for (int quarter = 0; quarter < 4; ++quarter) measure_quarter(block, quarter, analysis);
  transform_block(block);
  for (int i = 0; i < 64; ++i) {
    for (int half = 0; half < 2; ++half)
      analysis.spectra[half].coefficients[i] = to_floats(widen(half, block[i]));
  }
#pragma GCC unroll 1
  for (int half = 0; half < 2; ++half)
    analysis.energies[half] = masking_energy(analysis.spectra[half], weights);
}

// Adds the first `count` blocks to a plane's two sums.
HWY_NOINLINE void add_errors(const Analysis& ref, const Analysis& dis, const psnr_hvs::Weights& weights,
                             int count, uint64_t* sums) {
  Ints coarse_sum = hn::Zero(kTag<int32_t>);
  Ints fine_sum = coarse_sum;
#pragma GCC unroll 1
  for (int half = 0; half < 2; ++half) {
    const Floats energy = max(ref.energies[half], dis.energies[half]);
    const FloatMask counts = to_floats(widen(half, hn::Iota(kTag<int16_t>, 0))) < static_cast<float>(count);
    const Floats error =
        select(counts, visible_error(ref.spectra[half], dis.spectra[half], energy, weights), 0.0F);
    const Ints coarse = hn::ConvertTo(kTag<int32_t>, (error * (1 / PsnrHvs::kCoarseUnit)).v);
    coarse_sum += coarse;
    fine_sum += nearest((error - to_floats(coarse) * PsnrHvs::kCoarseUnit) * (1 / PsnrHvs::kFineUnit));
  }
  sums[0] += total(as<uint32_t>(coarse_sum));
  sums[1] += total(as<uint32_t>(fine_sum));
}

void add_plane(const Inputs& inputs, int plane, Sums sums) {
  const Format& format = inputs.reference.format;
  const psnr_hvs::Weights& weights = psnr_hvs::kWeights[plane];
  const auto load = format.depth > 8 ? load_blocks<uint16_t> : load_blocks<uint8_t>;
  const int across = PsnrHvs::blocks_across(format, plane);
  Shorts block[64];
  Analysis ref;
  Analysis dis;
  for (int top = 0; top < kStep * PsnrHvs::blocks_down(format, plane); top += kStep) {
    for (int first = 0; first < across; first += kBlocks) {
      const int count = std::min(kBlocks, across - first);
      load(inputs.reference.planes[plane], kStep * first, top, count, block);
      analyse(block, weights, ref);
      for (size_t video = 0; video < inputs.distorted.size(); ++video) {
        load(inputs.distorted[video].planes[plane], kStep * first, top, count, block);
        analyse(block, weights, dis);
        add_errors(ref, dis, weights, count, &sums[video * PsnrHvs::kWords + 2 * plane]);
      }
    }
  }
}

}  // namespace

void on_vectors(const PsnrHvs& /*kernel*/, const Inputs& inputs, Sums sums, Scratch& /*scratch*/) {
  for (int plane = 0; plane < 3; ++plane) add_plane(inputs, plane, sums);
}

#endif
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define ISOBIT_KERNEL PsnrHvs
#include "kernels/simd_body-inl.h"
