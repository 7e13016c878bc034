// Each scale is swept once, in tiles. The reference's share of a tile is worked out first, and then serves
// every distorted video while it is in the cache. The sweep also writes the next scale's pictures.
#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "kernels/vif/vif.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/vif/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vif/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
#if ISOBIT_HAS_VECTORS
namespace {

// A row of a tile as the filters leave it: in each block, one phase after another.
struct Line {
  Words load(int x, int phase = 0) const { return hn::Load(kTag<int32_t>, &values[index(x, phase)]); }
  void store(int x, int phase, Words words) { hn::Store(words, kTag<int32_t>, &values[index(x, phase)]); }

  // The odd lanes of load(), in the even lanes. It reads one value further.
  Words load_odd(int x, int phase) const { return hn::LoadU(kTag<int32_t>, &values[index(x, phase) + 1]); }

  static size_t index(size_t x, size_t phase) { return x + phase * kLanes<int32_t>; }

  HWY_ALIGN std::array<int32_t, kTileWidth + 1> values;
};

// A bit for each block of a row or a tile.
using BlockSet = uint64_t;
static_assert(kTileBlocks <= 64);

// Only pixels that are not flat have logarithms, and a covariance. Smooth pictures have few of them.
struct Texture {
  int pixels = 0;
  BlockSet blocks = 0;  // Those that have any.
};

// The variances of the reference and the distorted picture, and their covariance.
struct Moments {
  Line a;
  Line b;
  Line c;
};

struct Workspace {
  // Of the reference, kept for the whole tile.
  std::array<Block, kTileBlocks> ref;
  std::array<Line, kTileHeight> ref_means;
  std::array<Line, kTileHeight> ref_variances;  // 0 where flat.
  std::array<Texture, kTileHeight> textures;

  // Of the picture in hand.
  HalfPlane means;
  HalfPlane shrunk;
  WordPlane squares;
  WordPlane products;
};

// A picture at one scale, and the memory for the next, which has room for whole tiles.
struct Level {
  Plane plane;
  uint16_t* next;
  int next_pitch;  // In samples.
};

// What a centred second moment starts from to become a covariance: minus the rounded high word of the
// product of two unsigned means, and kUncentre.
HWY_INLINE Words less_means(const Line& first, const Line& second, int x, int phase) {
  const auto negated = [](Words p, Words q) HWY_ATTR {
    return hn::Set(kTag<uint64_t>, 0x800000007fffffff) - hn::MulEven(as<uint32_t>(p), as<uint32_t>(q));
  };
  return high_halves<int32_t>(negated(first.load(x, phase), second.load(x, phase)),
                              negated(first.load_odd(x, phase), second.load_odd(x, phase)));
}

// It takes two blocks at a time, and so may pass the span by one.
template <int kScale>
HWY_NOINLINE void find_means(const HalfPlane& plane, int y, int span, Line& means) {
  for (int x = 0; x < span; x += 2 * kBlock) {
    const auto [left, right] =
        filter<kScale>(std::array{quad_of(kUncentre), quad_of(kUncentre)},
                       [&](size_t block, int i) { return plane.pairs(x, y, i) + block * kStep; });
#pragma GCC unroll 4
    for (int phase = 0; phase < 4; ++phase) {
      means.store(x, phase, left[phase]);
      means.store(x + kBlock, phase, right[phase]);
    }
  }
}

// Of the block that starts at x.
template <int kScale>
HWY_INLINE Quad covariances(const WordPlane& plane, int x, int y, const Line& first_means,
                            const Line& second_means) {
  Quad start = quad_of(0);
#pragma GCC unroll 4
  for (int phase = 0; phase < 4; ++phase) start[phase] = less_means(first_means, second_means, x, phase);
  auto [high, low] = filter<kScale>(std::array{start, quad_of(kLowStart)}, [&](size_t half, int i) {
    return (half == 0 ? plane.high : plane.low).pairs(x, y, i);
  });
#pragma GCC unroll 4
  for (int phase = 0; phase < 4; ++phase) high[phase] += carry(low[phase]);
  return high;
}

template <int kScale>
HWY_NOINLINE void find_variances(const WordPlane& plane, int y, int span, const Line& means, Line& out) {
  for (int x = 0; x < span; x += kBlock) {
    const Quad variances = covariances<kScale>(plane, x, y, means, means);
#pragma GCC unroll 4
    for (int phase = 0; phase < 4; ++phase) out.store(x, phase, variances[phase]);
  }
}

// Packs the moments of a row's textured blocks together, and counts them. `packed.b` comes with the whole
// row. A pixel that adds nothing to the numerator gets a covariance of 0.
template <int kScale>
HWY_NOINLINE int pack_moments(const Workspace& work, int y, const Line& means, Moments& packed) {
  const Words zero = hn::Zero(kTag<int32_t>);
  int count = 0;
  for (BlockSet left = work.textures[y].blocks; left != 0; left &= left - 1, count += kBlock) {
    const int x = std::countr_zero(left) * kBlock;
    const Quad c = covariances<kScale>(work.products, x, y, work.ref_means[y], means);
#pragma GCC unroll 4
    for (int phase = 0; phase < 4; ++phase) {
      const Words a = work.ref_variances[y].load(x, phase);
      const Words b = packed.b.load(x, phase);
      packed.a.store(count, phase, a);
      packed.b.store(count, phase, b);
      packed.c.store(count, phase, hn::IfThenElseZero(hn::Min(a, b) > zero, hn::Max(c[phase], zero)));
    }
  }
  return count;
}

// Finishes the tile's part of the next scale's picture.
template <int kScale>
HWY_NOINLINE void write_next_scale(const HalfPlane& shrunk, Tile tile, const Level& level) {
  for (int y = 0; y < tile.height / 2; ++y) {
    uint16_t* row = level.next + static_cast<ptrdiff_t>(tile.top / 2 + y) * level.next_pitch + tile.left / 2;
    for (int x = 0; x < tile.span(); x += kBlock) {
      const auto [sums] = filter<kScale + 1>(std::array<Quad, 1>{quad_of(kUncentre + kRound)},
                                             [&](size_t /*line*/, int i) { return shrunk.pairs(x, y, i); });
      hn::Store(high_halves<uint16_t>(sums[0], sums[2]), kTag<uint16_t>, row + x / 2);
    }
  }
}

// Zeroes the pixels between the tile's width and its span.
void clear_excess(Line& line, const Tile& tile) {
  const int inside = tile.width % kBlock;
  if (inside == 0) return;
  const int x = tile.width - inside;
  for (int phase = 0; phase < 4; ++phase) {
    const auto kept = hn::FirstN(kTag<int32_t>, (inside + 3 - phase) / 4);
    line.store(x, phase, hn::IfThenElseZero(kept, line.load(x, phase)));
  }
}

// Zeroes the variances of flat pixels, and packs the textured blocks together.
Texture drop_flat(Line& variances, int span, Line& packed) {
  const Words zero = hn::Zero(kTag<int32_t>);
  Words pixels = zero;
  BlockSet blocks = 0;
  for (int x = 0, count = 0; x < span; x += kBlock) {
    Words own = zero;
#pragma GCC unroll 4
    for (int phase = 0; phase < 4; ++phase) {
      const Words a = variances.load(x, phase);
      const Words kept = hn::VecFromMask(kTag<int32_t>, a > hn::Set(kTag<int32_t>, vif::kNoise - 1));
      variances.store(x, phase, a & kept);
      packed.store(count, phase, a & kept);
      own += kept;
    }
    pixels -= own;
    const bool any = !hn::AllFalse(kTag<int32_t>, own < zero);
    blocks |= BlockSet{any} << x / kBlock;
    count += int{any} * kBlock;
  }
  return {static_cast<int>(total(as<uint32_t>(pixels))), blocks};
}

// The sum of the distorted variances b over the flat pixels, where they are positive.
uint64_t sum_flat(const Line& a, const Line& b, int span) {
  const Words zero = hn::Zero(kTag<int32_t>);
  // A lane of `wrapped` may overflow. With the sum of the high halves, it still tells that of the low ones.
  auto wrapped = hn::Zero(kTag<uint32_t>);
  auto high = wrapped;
  for (int x = 0; x < span; x += kLanes<int32_t>) {
    const auto flat = as<uint32_t>(hn::IfThenElseZero(a.load(x) == zero, hn::Max(b.load(x), zero)));
    wrapped += flat;
    high += hn::ShiftRight<16>(flat);
  }
  return (total(high) << 16) + total(wrapped - hn::ShiftLeft<16>(high));
}

// The sweep over one scale.
template <int kScale, class Sample>
class Sweep {
 public:
  Sweep(const Vif& kernel, int depth, Workspace& work) : kernel_(kernel), depth_(depth), work_(work) {}

  // The first level is the reference's.
  void run(std::span<const Level> levels, Sums sums) {
    const Plane& plane = levels[0].plane;
    for (int top = 0; top < plane.height; top += kTileHeight) {
      for (int left = 0; left < plane.width; left += kTileWidth) {
        const Tile tile{left, top, std::min(kTileWidth, plane.width - left),
                        std::min(kTileHeight, plane.height - top)};
        const Shared shared = add_reference(levels[0], tile);
        for (size_t video = 0; video + 1 < levels.size(); ++video) {
          const Sums own = sums.subspan(video * kernel_.words());
          own[kernel_.index(kScale, Vif::kFlatCount)] += shared.flat_count;
          own[kernel_.index(kScale, Vif::kDenominator)] += shared.denominator;
          add_distorted(levels[video + 1], tile, shared.textured, own);
        }
      }
    }
  }

 private:
  static constexpr bool kDeep = sizeof(Sample) > 1;
  static constexpr int kRadius = vif::kFilters[kScale].radius;

  struct Shared {
    uint64_t flat_count = 0;
    uint64_t denominator = 0;
    BlockSet textured = 0;
  };

  // Takes a tile through its first passes. A distorted picture also makes its products with the reference,
  // for the blocks that are `textured`. Each of those reads two blocks of the first pass.
  void filter_down(const Level& level, const Tile& tile, bool is_reference, BlockSet textured = 0) {
    const TileReader<Sample> reader(level.plane, depth_, tile, kReach<kScale>);
    const int pairs = tile.pairs();
    Block distorted;
    for (int block = 0; block < tile.blocks(); ++block) {
      Block& samples = is_reference ? work_.ref[block] : distorted;
      reader.read(block, samples);
      filter_samples_down<kScale>(samples, block, pairs, work_.means, work_.shrunk);
      filter_products_down<kScale, kDeep>(samples, samples, block, pairs, work_.squares);
      if (((textured | textured << 1) >> block & 1) == 0) continue;
      filter_products_down<kScale, kDeep>(work_.ref[block], samples, block, pairs, work_.products);
    }
    if constexpr (kScale + 1 < Vif::kScales) write_next_scale<kScale>(work_.shrunk, tile, level);
  }

  Shared add_reference(const Level& level, const Tile& tile) {
    filter_down(level, tile, true);
    const int span = tile.span();
    Shared shared;
    Line packed;
    for (int y = 0; y < tile.height; ++y) {
      prefetch_next_tile<Sample>(level.plane, tile, kRadius, y);
      Line& means = work_.ref_means[y];
      Line& a = work_.ref_variances[y];
      find_means<kScale>(work_.means, y, span, means);
      find_variances<kScale>(work_.squares, y, span, means, a);
      clear_excess(a, tile);
      const auto [pixels, blocks] = work_.textures[y] = drop_flat(a, span, packed);
      shared.flat_count += tile.width - pixels;
      shared.textured |= blocks;
      if (pixels > 0)
        shared.denominator += sum_denominator(packed.values.data(), std::popcount(blocks) * kBlock);
    }
    return shared;
  }

  void add_distorted(const Level& level, const Tile& tile, BlockSet textured, Sums sums) {
    filter_down(level, tile, false, textured);
    const int span = tile.span();
    Line means;
    Moments moments;
    auto& [a, b, c] = moments;
    for (int y = 0; y < tile.height; ++y) {
      prefetch_next_tile<Sample>(level.plane, tile, kRadius, y);
      find_means<kScale>(work_.means, y, span, means);
      find_variances<kScale>(work_.squares, y, span, means, b);
      clear_excess(b, tile);
      const int pixels = work_.textures[y].pixels;
      if (pixels < tile.width)
        sums[kernel_.index(kScale, Vif::kFlatVariance)] += sum_flat(work_.ref_variances[y], b, span);
      if (pixels == 0) continue;
      const int count = pack_moments<kScale>(work_, y, means, moments);
      add_numerators(a.values.data(), b.values.data(), c.values.data(), count, kernel_.gain_limits(),
                     &sums[kernel_.index(kScale, Vif::kNumerator)]);
    }
  }

  const Vif& kernel_;
  int depth_;
  Workspace& work_;
};

// Sweeps kScale and those after it.
template <int kScale, class Sample>
void add_scales(const Vif& kernel, std::span<Level> levels, int depth, Sums sums, Workspace& work,
                Scratch& scratch) {
  constexpr bool kLast = kScale + 1 == Vif::kScales;
  if constexpr (!kLast) {
    for (Level& level : levels) {
      level.next_pitch = round_up(level.plane.width, kBlock) / 2;
      level.next = scratch.take<uint16_t>(static_cast<size_t>(level.next_pitch) * (level.plane.height / 2));
    }
  }
  Sweep<kScale, Sample>(kernel, depth, work).run(levels, sums);
  if constexpr (!kLast) {
    for (Level& level : levels) {
      level.plane = {reinterpret_cast<const std::byte*>(level.next), level.next_pitch * ptrdiff_t{2},
                     level.plane.width / 2, level.plane.height / 2};
    }
    add_scales<kScale + 1, uint16_t>(kernel, levels, 16, sums, work, scratch);
  }
}

}  // namespace

void on_vectors(const Vif& kernel, const Inputs& inputs, Sums sums, Scratch& scratch) {
  const size_t pictures = 1 + inputs.distorted.size();
  const std::span levels(scratch.take<Level>(pictures), pictures);
  levels[0].plane = inputs.reference.luma();
  for (size_t i = 1; i < pictures; ++i) levels[i].plane = inputs.distorted[i - 1].luma();
  const int depth = inputs.reference.format.depth;
  const auto add = depth > 8 ? add_scales<0, uint16_t> : add_scales<0, uint8_t>;
  add(kernel, levels, depth, sums, *scratch.take<Workspace>(1), scratch);
}

#endif
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define ISOBIT_KERNEL Vif
#include "kernels/simd_body-inl.h"
