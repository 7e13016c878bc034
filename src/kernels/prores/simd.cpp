// Each codeword waits for the one before it, so several components are read in turn, in one loop. A vector
// then holds the same coefficient of neighbouring blocks, which is the order in which they are coded.
#include <array>
#include <utility>

#include "kernels/prores/codewords.h"
#include "kernels/prores/quick_tables.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/prores/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/parts/quads-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::prores::HWY_NAMESPACE {
#if ISOBIT_HAS_VECTORS
namespace {

using namespace kernels::HWY_NAMESPACE;

#include "kernels/prores/transform-generic.h"

using Words = Vector<int16_t>;
// Initialise these with braces: on Arm, the implicit constructor of an array lacks the target's attributes.
using Lines = std::array<Words, 8>;

// The sums of the even blocks, or those of the odd ones. A pair has two inputs of a block side by side.
template <bool kOdd>
struct WeighPairs {
  static HWY_INLINE Vector<uint32_t> dot(Words pairs, int32_t s, int32_t t) {
    return as<uint32_t>(dot_pairs(pairs, as<int16_t>(hn::Set(kTag<int32_t>, t * 0x10000 + (s & 0xffff)))));
  }

  HWY_INLINE Vector<uint32_t> operator()(int i, int32_t s, int j, int32_t t) const {
    const Words pairs = kOdd ? hn::OddEven(f[j], as<int16_t>(hn::ShiftRight<16>(as<uint32_t>(f[i]))))
                             : hn::OddEven(as<int16_t>(hn::ShiftLeft<16>(as<uint32_t>(f[j]))), f[i]);
    if (std::max({s, -s, t, -t}) <= INT16_MAX) return dot(pairs, s, t);
    return dot(pairs, s / 2, t / 2) + dot(pairs, s - s / 2, t - t / 2);
  }

  const Lines& f;
};

// Each result is the low 16 bits of its shifted sum.
template <int kDepth, bool kRows>
HWY_INLINE Lines transform_lines(const Lines& f) {
  constexpr Transform kTransform = transform_at(kDepth);
  constexpr Pass kPass = kRows ? kTransform.rows : kTransform.columns;
  const auto bias = hn::Set(kTag<uint32_t>, kPass.bias);
  const auto even = eight_sums(kTransform.cosines, bias, WeighPairs<false>{f});
  const auto odd = eight_sums(kTransform.cosines, bias, WeighPairs<true>{f});
  Lines result{};
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) {
    auto high = as<int32_t>(odd[i]);
    if constexpr (kPass.shift < 16) high = hn::ShiftLeft<16 - kPass.shift>(high);
    if constexpr (kPass.shift > 16) high = hn::ShiftRight<kPass.shift - 16>(high);
    result[i] =
        hn::OddEven(as<int16_t>(high), as<int16_t>(hn::ShiftRight<kPass.shift>(as<int32_t>(even[i]))));
  }
  return result;
}

template <int kDepth>
HWY_INLINE Lines transform_row(const Lines& f) {
  Lines row = transform_lines<kDepth, true>(f);
  if constexpr (transform_at(kDepth).has_shortcut) {
    const auto is_flat = (f[1] | f[2] | f[3] | f[4] | f[5] | f[6] | f[7]) == hn::Zero(kTag<int16_t>);
    const Words half = f[0] - hn::ShiftRight<1>(f[0]);
#pragma GCC unroll 8
    for (Words& value : row) value = hn::IfThenElse(is_flat, half, value);
  }
  return row;
}

// A vector may have more lanes than the component has blocks. Those lanes read other coefficients, and their
// samples go to a part of the tile that is not placed.
template <int kDepth>
void transform_component(const Packet& packet, const Slice& slice, int plane, const int16_t* coefficients,
                         Tile& tile) {
  const int blocks = packet.blocks(slice, plane);
  std::array<int16_t, 64> steps;
  for (int i = 0; i < 64; ++i)
    steps[i] = static_cast<int16_t>(packet.weights[plane > 0 ? 1 : 0][i] * slice.scale);
  for (int first = 0; first < blocks; first += kLanes<int16_t>) {
    std::array<Lines, 8> values{};
    for (int v = 0; v < 8; ++v) {
      Lines f{};
#pragma GCC unroll 8
      for (int u = 0; u < 8; ++u) {
        f[u] = hn::LoadU(kTag<int16_t>, coefficients + scan(packet.fields, v, u) * blocks + first) *
               hn::Set(kTag<int16_t>, steps[8 * v + u]);
      }
      values[v] = transform_row<kDepth>(f);
    }
    for (int x = 0; x < 8; ++x) {
      Lines column{};
#pragma GCC unroll 8
      for (int y = 0; y < 8; ++y) column[y] = values[y][x];
      column[0] = column[0] + hn::Set(kTag<int16_t>, kGrey);
      column = transform_lines<kDepth, false>(column);
#pragma GCC unroll 8
      for (int y = 0; y < 8; ++y) {
        values[y][x] = hn::Min(hn::Max(column[y], hn::Set(kTag<int16_t>, kLowest)),
                               hn::Set(kTag<int16_t>, transform_at(kDepth).highest));
      }
    }
    // In any plane, eight blocks are 32 samples wide.
    std::array<int16_t*, kQuads> corners;
    for (int quad = 0; quad < kQuads; ++quad) corners[quad] = &tile.samples[4 * first + 32 * quad];
    for (int y = 0; y < 8; ++y) {
      Lines row = values[y];
      transpose_quads<int16_t>(row);
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i)
        store_parts<kQuads>(row[i], kTag<int16_t>, corners.data(), Tile::corner(plane, i) + y * Tile::kPitch);
    }
  }
}

// Every processor with AVX2 has LZCNT, but Highway's targets leave it out, and BSR is slow on AMD's.
HWY_INLINE uint64_t count_zeros(uint64_t word) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  uint64_t zeros = 0;
  asm("lzcnt %1, %0" : "=r"(zeros) : "r"(word) : "cc");
  return zeros;
#else
  return std::countl_zero(word);
#endif
}

class SliceDecoder {
 public:
  SliceDecoder(const Packet& packet, std::span<const Slice> slices, int planes, const Frame& frame)
      : packet_(packet), slices_(slices), components_(slices.size() * planes), frame_(frame) {}

  bool run(const QuickTables& tables) {
    while (active_ < kTurns && begin(turns_[active_], buffers_[active_])) ++active_;
    while (active_ > 0 && sound_) {
      Turn& turn = turns_[read_until_one_stops<kTurns>(tables)];
      finish(turn);
      if (!begin(turn, *turn.coefficients)) turn = turns_[--active_];
    }
    return sound_;
  }

 private:
  static constexpr size_t kTurns = 4;

  struct Cursor {
    uint64_t position;
    int16_t* last;  // The coefficient that was read last.
    uint32_t run_row;
    uint32_t level_row;
  };

  // A component that is being read.
  struct Turn {
    Cursor cursor;
    uint64_t end;
    const int16_t* limit;
    const Slice* slice;
    int plane;
    Coefficients* coefficients;
  };

  // Luma comes first, so that the last components to run alone are short. Returns false if none is left.
  bool begin(Turn& turn, Coefficients& coefficients) {
    if (begun_ == components_) return false;
    const Slice& slice = slices_[begun_ % slices_.size()];
    const int plane = static_cast<int>(begun_++ / slices_.size());
    const int blocks = packet_.blocks(slice, plane);
    int16_t* const first = coefficients.data();
    std::fill_n(first, 64 * blocks, 0);
    BitReader bits(packet_, slice, plane);
    if (!slice.omits(plane)) read_dc(bits, blocks, first);
    sound_ &= !bits.damaged;
    const Cursor cursor = {bits.position, first + blocks - 1, QuickTables::run_row(kStartRun),
                           QuickTables::level_row(kStartLevel)};
    turn = {cursor, bits.end, first + 64 * blocks, &slice, plane, &coefficients};
    return true;
  }

  // Returns false, and leaves the position alone, unless a whole coefficient follows that the tables know.
  static HWY_INLINE bool step(const QuickTables& tables, const uint8_t* bytes, const Turn& turn, Cursor& at) {
    uint64_t bits = bits_at(bytes, at.position);
    const uint64_t run_code = at.run_row + count_zeros(bits);
    const uint32_t run = static_cast<uint32_t>(bits >> tables.shifts[run_code]) + tables.offsets[run_code];
    const uint64_t run_length = tables.lengths[run_code];
    bits <<= run_length % 64;
    const uint64_t level_code = at.level_row + count_zeros(bits);
    const uint32_t level =
        static_cast<uint32_t>(bits >> tables.shifts[level_code]) + tables.offsets[level_code];
    const uint64_t after = at.position + run_length + tables.lengths[level_code];
    if (HWY_UNLIKELY(after > turn.end)) return false;
    at.last += run;
    if (HWY_UNLIKELY(at.last >= turn.limit)) return false;
    *at.last = tables.coefficients[level];
    at.position = after;
    at.run_row = tables.run_rows[run];
    at.level_row = tables.level_rows[level];
    return true;
  }

  // Returns the turn that has stopped.
  template <size_t kCount>
  HWY_NOINLINE size_t read_until_one_stops(const QuickTables& tables) {
    if constexpr (kCount > 1) {
      if (active_ < kCount) return read_until_one_stops<kCount - 1>(tables);
    }
    const uint8_t* const bytes = packet_.bytes;
    std::array<Cursor, kCount> cursors;
#pragma GCC unroll 8
    for (size_t i = 0; i < kCount; ++i) cursors[i] = turns_[i].cursor;
    for (;;) {
#pragma GCC unroll 8
      for (size_t i = 0; i < kCount; ++i) {
        if (HWY_LIKELY(step(tables, bytes, turns_[i], cursors[i]))) continue;
#pragma GCC unroll 8
        for (size_t j = 0; j < kCount; ++j) turns_[j].cursor = cursors[j];
        return i;
      }
    }
  }

  // If it has stopped before anything but padding, the reference's reader starts it again.
  void finish(const Turn& turn) {
    const Slice& slice = *turn.slice;
    BitReader rest(packet_, slice, turn.plane);
    rest.position = turn.cursor.position;
    if (!rest.is_spent(0)) sound_ &= read_component(packet_, slice, turn.plane, *turn.coefficients);
    const auto transform = packet_.format.depth == 10 ? transform_component<10> : transform_component<12>;
    transform(packet_, slice, turn.plane, turn.coefficients->data(), tile_);
    tile_.place(packet_, slice, turn.plane, frame_);
  }

  // The spare ones keep a pointer within the array after a run that is too long.
  static constexpr size_t kSpares = QuickTables::kValues / (64 * kMostBlocks);

  alignas(kAlignment) std::array<Coefficients, kTurns + kSpares> buffers_{};
  Tile tile_;
  std::array<Turn, kTurns> turns_;
  const Packet& packet_;
  std::span<const Slice> slices_;
  size_t components_;
  const Frame& frame_;
  size_t begun_ = 0;
  size_t active_ = 0;
  bool sound_ = true;
};

}  // namespace

bool decode_slices(const Packet& packet, std::span<const Slice> slices, int planes, const Frame& frame) {
  static const QuickTables tables;
  return SliceDecoder(packet, slices, planes, frame).run(tables);
}

#else
bool decode_slices(const Packet& packet, std::span<const Slice> slices, int planes, const Frame& frame) {
  return reference(packet, slices, planes, frame);
}
#endif
}  // namespace isobit::kernels::prores::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::kernels::prores {

HWY_EXPORT(decode_slices);

bool simd(const Packet& packet, std::span<const Slice> slices, int planes, const Frame& frame) {
  return HWY_DYNAMIC_DISPATCH(decode_slices)(packet, slices, planes, frame);
}

}  // namespace isobit::kernels::prores
#endif
