// Each lane hashes a different chunk, or a different parent.
#include <algorithm>
#include <array>
#include <cstring>

#include "kernels/blake3/definition.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/blake3/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/parts/quads-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
using namespace blake3;
#if ISOBIT_HAS_VECTORS

#include "kernels/blake3/compress-generic.h"

constexpr size_t kWays = kLanes<uint32_t>;

struct VectorWords {
  using Word = Vector<uint32_t>;
  static HWY_INLINE Word constant(uint32_t value) { return hn::Set(kTag<uint32_t>, value); }
  template <int kBits>
  static HWY_INLINE Word rotate_right(Word a) {
    if constexpr (kBits % 8 != 0 || HWY_TARGET == HWY_AVX3) {
      return hn::RotateRight<kBits>(a);
    } else {
      alignas(16) static constexpr std::array<uint32_t, 4> kBytes = {
          std::rotr(0x03020100U, kBits), std::rotr(0x07060504U, kBits), std::rotr(0x0b0a0908U, kBits),
          std::rotr(0x0f0e0d0cU, kBits)};
      return hn::TableLookupBytes(a, hn::LoadDup128(kTag<uint32_t>, kBytes.data()));
    }
  }
};
using Word = VectorWords::Word;

// Node 4j + i is at nodes[i][j], which is where a transposition takes lane 4j + i from.
using Nodes = std::array<std::array<const uint8_t*, kQuads>, 4>;

HWY_INLINE std::array<Word, 16> load_block(const Nodes& nodes, ptrdiff_t offset) {
  std::array<Word, 16> block{};
  for (ptrdiff_t quad = 0; quad < 4; ++quad) {
    std::array<Word, 4> words{};
    for (int i = 0; i < 4; ++i)
      words[i] = as<uint32_t>(load_parts<kQuads>(kTag<uint8_t>, nodes[i].data(), offset + 16 * quad));
    transpose_quads<uint32_t>(words);
    for (int i = 0; i < 4; ++i) block[4 * quad + i] = words[i];
  }
  return block;
}

// Up to kWays whole chunks, or parents, in a row. `values` may overlap them.
void hash_ways(const std::byte* bytes, bool parents, uint64_t counter, std::span<Blake3Digest> values) {
  const uint32_t size = parents ? kBlockBytes : kChunkBytes;
  Nodes nodes;
  HWY_ALIGN std::array<std::array<uint32_t, kWays>, 8> words{};
  for (size_t way = 0; way < kWays; ++way) {
    nodes[way % 4][way / 4] =
        reinterpret_cast<const uint8_t*>(bytes) + std::min(way, values.size() - 1) * size;
    words[0][way] = parents ? 0 : static_cast<uint32_t>(counter + way);
    words[1][way] = parents ? 0 : static_cast<uint32_t>((counter + way) >> 32);
  }
  std::array<Word, 8> value{};
  for (int i = 0; i < 8; ++i) value[i] = VectorWords::constant(kIv[i]);
  for (uint32_t at = 0; at < size; at += kBlockBytes) {
    const uint32_t flags =
        parents ? kParent : (at == 0 ? kChunkStart : 0) | (at + kBlockBytes == size ? kChunkEnd : 0);
    // So many streams defeat the processor's own prefetching.
    for (size_t way = 0; way < kWays; ++way) __builtin_prefetch(nodes[way % 4][way / 4] + at + 256);
    value = compress<VectorWords>(
        value, load_block(nodes, at),
        {hn::Load(kTag<uint32_t>, words[0].data()), hn::Load(kTag<uint32_t>, words[1].data()),
         VectorWords::constant(kBlockBytes), VectorWords::constant(flags)});
  }
  for (int i = 0; i < 8; ++i) hn::Store(value[i], kTag<uint32_t>, words[i].data());
  for (size_t way = 0; way < values.size(); ++way) {
    for (size_t i = 0; i < 8; ++i) std::memcpy(&values[way][4 * i], &words[i][way], 4);
  }
}

void hash_nodes(const std::byte* bytes, bool parents, uint64_t counter, std::span<Blake3Digest> values) {
  for (size_t i = 0; i < values.size(); i += kWays) {
    hash_ways(bytes + i * (parents ? kBlockBytes : kChunkBytes), parents, counter + i,
              values.subspan(i, std::min(kWays, values.size() - i)));
  }
}

#else
void hash_nodes(const std::byte* bytes, bool parents, uint64_t counter, std::span<Blake3Digest> values) {
  const auto* children = reinterpret_cast<const Blake3Digest*>(bytes);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = parents ? parent(children[2 * i], children[2 * i + 1], false)
                        : leaf({{bytes + i * kChunkBytes, kChunkBytes}, counter + i, false});
  }
}
#endif
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace isobit::kernels {

HWY_EXPORT(hash_nodes);

// Pairing neighbours, with an odd one left for the next level, builds the definition's tree.
Blake3Digest Blake3::join_leaves(std::span<Blake3Digest> leaves, bool is_root) {
  while (leaves.size() > 2) {
    const size_t pairs = leaves.size() / 2;
    HWY_DYNAMIC_DISPATCH(hash_nodes)(std::as_bytes(leaves).data(), true, 0, leaves.first(pairs));
    if (leaves.size() % 2 != 0) leaves[pairs] = leaves.back();
    leaves = leaves.first(leaves.size() - pairs);
  }
  return blake3::join(leaves, is_root);
}

void Blake3::simd(size_t item, Scratch& scratch) {
  const Tree& tree = parts_[item];
  const size_t count = blake3::count_parts(tree, 1);
  const size_t whole = count == 1 ? 0 : tree.bytes.size() / blake3::kChunkBytes;
  const std::span leaves(scratch.take<Blake3Digest>(count), count);
  HWY_DYNAMIC_DISPATCH(hash_nodes)(tree.bytes.data(), false, tree.first_chunk, leaves.first(whole));
  if (whole < count) leaves.back() = blake3::leaf(blake3::part(tree, 1, whole));
  values_[item] = join_leaves(leaves, tree.is_root);
}

}  // namespace isobit::kernels
#endif
