// Walks the headers of a frame, of its pictures and of their slices.
#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/integer.h"
#include "kernels/prores/prores.h"

namespace isobit::kernels::prores {
namespace {

// Some bytes of a packet. Whatever is asked of it beyond its end is damage.
struct Region {
  void require(size_t count) const {
    if (count > size) throw InputError("{} is cut short", name);
  }
  uint32_t number(size_t at, size_t count) const {
    require(at + count);
    uint32_t value = 0;
    for (size_t i = 0; i < count; ++i) value = value << 8 | data[at + i];
    return value;
  }
  // Removes its first bytes, and returns them.
  Region cut(size_t count, const char* part) {
    require(count);
    data += count;
    size -= count;
    return {data - count, count, part};
  }

  const uint8_t* data;
  size_t size;
  const char* name;
};

void read_frame_header(Region header, Packet& packet) {
  const Region fixed = header.cut(20, header.name);
  if (const uint32_t version = fixed.number(2, 2); version > 1)
    throw InputError("version {} of ProRes is not known", version);
  packet.format.width = static_cast<int>(fixed.number(8, 2));
  packet.format.height = static_cast<int>(fixed.number(10, 2));
  if (packet.format.width == 0 || packet.format.height == 0) throw InputError("the frame has no size");
  packet.format.chroma = fixed.data[12] >> 6 == 3 ? Chroma::k444 : Chroma::k422;
  const int order = fixed.data[12] >> 2 & 3;
  packet.fields = order == 0 ? Fields::kProgressive : order == 1 ? Fields::kTopFirst : Fields::kBottomFirst;
  std::copy_n(fixed.data + 14, 3, packet.colour.begin());
  packet.alpha_bits = 8 * (fixed.data[17] & 15);
  if (packet.alpha_bits > 16) throw InputError("its kind of alpha is not known");
  auto& [luma, chroma] = packet.weights;
  luma.fill(4);
  if ((fixed.data[19] & 2) != 0) std::copy_n(header.cut(64, "").data, 64, luma.begin());
  chroma = luma;
  if ((fixed.data[19] & 1) != 0) std::copy_n(header.cut(64, "").data, 64, chroma.begin());
}

void read_slice_header(Region bytes, const Packet& packet, Slice& slice) {
  const Region header = bytes.cut(bytes.number(0, 1) >> 3, "a slice's header");
  const int index = std::clamp(static_cast<int>(header.number(1, 1)), 1, 224);
  slice.scale = index <= 128 ? index : 4 * (index - 96);
  const auto pass = [&](size_t count) {
    return static_cast<uint32_t>(bytes.cut(count, "").data - packet.bytes);
  };
  slice.starts[0] = pass(header.number(2, 2));
  slice.starts[1] = pass(header.number(4, 2));
  slice.starts[2] = pass(header.size >= 8 ? header.number(6, 2) : bytes.size);
  slice.starts[3] = pass(bytes.size);
  slice.starts[4] = pass(0);
}

// A picture is the whole frame, or the field that starts at row `top`.
void read_picture(Region picture, int top, Packet& packet) {
  const uint32_t layout = picture.cut(picture.number(0, 1) >> 3, "a picture's header").number(7, 1);
  if ((layout & ~0x30U) != 0) throw InputError("its size of slices is not known");
  const unsigned widest = 1U << (layout >> 4);
  const unsigned across = ceil_div(packet.format.width, 16);
  const int row_height = 16 * packet.row_step();
  const int rows = ceil_div(packet.format.height, row_height);
  const size_t count = size_t{across / widest + std::popcount(across % widest)} * rows;
  Region sizes = picture.cut(2 * count, "");
  for (int row = 0; row < rows; ++row) {
    for (unsigned column = 0; column < across;) {
      const unsigned macroblocks = std::min(widest, std::bit_floor(across - column));
      Slice slice{
          {}, 0, static_cast<int>(16 * column), top + row * row_height, static_cast<int>(macroblocks)};
      read_slice_header(picture.cut(sizes.cut(2, "").number(0, 2), "a slice"), packet, slice);
      packet.slices.push_back(slice);
      column += macroblocks;
    }
  }
}

}  // namespace

Packet parse(std::span<const std::byte> bytes, int depth) {
  Packet packet;
  packet.bytes = reinterpret_cast<const uint8_t*>(bytes.data());
  packet.format.depth = depth;
  Region rest{packet.bytes, bytes.size(), "the frame"};
  constexpr uint32_t kMark = 0x69637066;  // "icpf"
  if (rest.cut(8, "").number(4, 4) != kMark) throw InputError("it does not start as a frame of ProRes does");
  read_frame_header(rest.cut(rest.number(0, 2), "the frame's header"), packet);
  for (int field = 0; field < packet.row_step(); ++field) {
    read_picture(rest.cut(rest.number(1, 4), "a picture"),
                 packet.fields == Fields::kBottomFirst ? 1 - field : field, packet);
  }
  return packet;
}

}  // namespace isobit::kernels::prores
