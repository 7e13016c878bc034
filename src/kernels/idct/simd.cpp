// Each 128 bits of a vector hold a line of a different block.
#include <array>

#include "kernels/idct/idct.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/idct/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/parts/quads-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
#if ISOBIT_HAS_VECTORS

#include "kernels/idct/transform-generic.h"

using Lines = std::array<Vector<int16_t>, 8>;

struct Weigh {
  HWY_INLINE Vector<int16_t> operator()(Vector<int16_t> a, int s, Vector<int16_t> b, int t) const {
    const auto weights = as<int16_t>(hn::Set(kTag<int32_t>, t * 0x10000 + (s & 0xffff)));
    const auto half = hn::Set(kTag<int32_t>, 1 << 13);
    const auto low = dot_pairs(hn::InterleaveLower(kTag<int16_t>, a, b), weights) + half;
    const auto high = dot_pairs(hn::InterleaveUpper(kTag<int16_t>, a, b), weights) + half;
    return hn::ReorderDemote2To(kTag<int16_t>, hn::ShiftRight<14>(low), hn::ShiftRight<14>(high));
  }
};

// Blocks that wait to be transformed together.
struct Group {
  std::array<const int16_t*, kQuads> coefficients;
  std::array<uint8_t*, kQuads> corners;
};

void add_group(const Group& group, ptrdiff_t pitch) {
  Lines lines{};
  for (ptrdiff_t v = 0; v < 8; ++v)
    lines[v] = load_parts<kQuads>(kTag<int16_t>, group.coefficients.data(), 8 * v);
  transpose_quads<int16_t>(lines);
  lines = inverse_dct8(lines, Weigh());
  transpose_quads<int16_t>(lines);
  lines = inverse_dct8(lines, Weigh());

  const hn::Rebind<uint8_t, hn::ScalableTag<int16_t>> bytes;
  // All are read before any is written, since a block may be in the group twice.
  for (int y = 0; y < 8; ++y) {
    lines[y] = hn::MulFixedPoint15(lines[y], hn::Set(kTag<int16_t>, 1 << 10)) +
               hn::PromoteTo(kTag<int16_t>, load_parts<kQuads>(bytes, group.corners.data(), y * pitch));
  }
  for (int y = 0; y < 8; ++y)
    store_parts<kQuads>(hn::DemoteTo(bytes, lines[y]), bytes, group.corners.data(), y * pitch);
}

// What a block with F(0, 0) alone adds to each sample of a row, or with a sign of -1 what it takes.
HWY_INLINE hn::Vec<hn::Full64<uint8_t>> flat_change(const int16_t* coefficients, int sign) {
  const auto offset = static_cast<int16_t>(sign * InverseDct::flat_offset<int>(coefficients[0]));
  return hn::DemoteTo(hn::Full64<uint8_t>(), hn::Set(hn::Full128<int16_t>(), offset));
}

template <class Tag>
HWY_INLINE void change_rows(Tag tag, hn::Vec<Tag> up, hn::Vec<Tag> down, uint8_t* row, ptrdiff_t pitch) {
  for (int y = 0; y < 8; ++y, row += pitch)
    hn::StoreU(hn::SaturatedSub(hn::SaturatedAdd(hn::LoadU(tag, row), up), down), tag, row);
}

// One such block, or two side by side.
HWY_INLINE void add_flat(const int16_t* coefficients, bool two, uint8_t* corner, ptrdiff_t pitch) {
  const auto up = flat_change(coefficients, 1);
  const auto down = flat_change(coefficients, -1);
  if (!two) return change_rows(hn::Full64<uint8_t>(), up, down, corner, pitch);
  const hn::Full128<uint8_t> both;
  change_rows(both, hn::Combine(both, flat_change(coefficients + 64, 1), up),
              hn::Combine(both, flat_change(coefficients + 64, -1), down), corner, pitch);
}

// False without vectors.
bool add_blocks(const DctBlocks blocks, size_t first, size_t count) {
  Group group{};
  int waiting = 0;
  size_t column = first % blocks.across;
  ptrdiff_t row = blocks.corner(first - column) - blocks.samples;
  for (size_t block = first; block < first + count; ++block, ++column) {
    if (column == blocks.across) {
      column = 0;
      row += 8 * blocks.pitch;
    }
    uint8_t* corner = blocks.samples + row + 8 * column;
    const int16_t* coefficients = &blocks.coefficients[64 * block];
    if (blocks.ends[block] == 1) {
      const bool two = column + 1 < blocks.across && block + 1 < first + count && blocks.ends[block + 1] == 1;
      add_flat(coefficients, two, corner, blocks.pitch);
      block += two ? 1 : 0;
      column += two ? 1 : 0;
    } else if (blocks.ends[block] > 1) {
      group.coefficients[waiting] = coefficients;
      group.corners[waiting] = corner;
      waiting = (waiting + 1) % kQuads;
      if (waiting == 0) add_group(group, blocks.pitch);
    }
  }
  if (waiting == 0) return true;
  for (; waiting < kQuads; ++waiting) {
    group.coefficients[waiting] = group.coefficients[0];
    group.corners[waiting] = group.corners[0];
  }
  add_group(group, blocks.pitch);
  return true;
}

#else
bool add_blocks(DctBlocks /*blocks*/, size_t /*first*/, size_t /*count*/) { return false; }
#endif
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::kernels {

HWY_EXPORT(add_blocks);

void InverseDct::simd(size_t item, Scratch& /*scratch*/) {
  if (!HWY_DYNAMIC_DISPATCH(add_blocks)(blocks_, item * kItemBlocks, blocks_in(item))) reference(item);
}

}  // namespace isobit::kernels
#endif
