// Alpha is coded without loss, as runs of equal values along the 16 rows of a slice. It is read on the host.
#include "base/integer.h"
#include "kernels/prores/codewords.h"

namespace isobit::kernels::prores {
namespace {

// Whether any of a slice's samples from `first` to `last`, counted along its rows, is inside the frame.
bool shows(const Packet& packet, const Slice& slice, int first, int last) {
  const int width = 16 * slice.macroblocks;
  const int shown = first % width < packet.format.width - slice.left ? first : round_up(first, width);
  return shown <= last && slice.top + shown / width * packet.row_step() < packet.format.height;
}

// Gives each run's value at 16 bits and its first and last sample, for as long as `take` returns true.
template <class Take>
bool for_each_run(const Packet& packet, const Slice& slice, Take take) {
  BitReader bits(packet, slice, 3);
  const uint32_t full = (1U << packet.alpha_bits) - 1;
  const int count = 256 * slice.macroblocks;
  uint32_t value = full;
  for (int at = 0; at < count;) {
    if (bits.take(1) != 0) {
      value += bits.take(packet.alpha_bits);
    } else {
      const uint32_t code = bits.take(packet.alpha_bits == 16 ? 7 : 4);
      value += code % 2 == 0 ? code / 2 + 1 : -(code / 2 + 1);
    }
    if (bits.damaged) break;
    uint32_t repeats = 0;
    if (bits.take(1) == 0) {
      repeats = bits.take(4);
      if (repeats == 0) repeats = bits.take(11);
    }
    const int last = std::min(at + static_cast<int>(repeats), count - 1);
    if (!take((value & full) * (0xffff / full), at, last)) return false;
    at = last + 1;
  }
  return true;
}

}  // namespace

bool is_opaque(const Packet& packet) {
  return packet.alpha_bits == 0 || std::ranges::all_of(packet.slices, [&](const Slice& slice) {
           return for_each_run(packet, slice, [&](uint32_t value, int first, int last) {
             return value >= 0xff00 || !shows(packet, slice, first, last);
           });
         });
}

Frame decode_alpha(const Packet& packet) {
  const Format& format = packet.format;
  Frame alpha = FramePool({format.width, format.height, Chroma::k400, format.depth}).take();
  const auto row = [&](int y) { return reinterpret_cast<uint16_t*>(alpha.writable_row(0, y)); };
  // What a slice leaves out is opaque.
  for (int y = 0; y < format.height; ++y)
    std::fill_n(row(y), format.width, static_cast<uint16_t>(format.max_sample()));
  for (const Slice& slice : packet.slices) {
    const int width = 16 * slice.macroblocks;
    for_each_run(packet, slice, [&](uint32_t value, int first, int last) {
      for (int at = first; at <= last; ++at) {
        const int x = slice.left + at % width;
        const int y = slice.top + at / width * packet.row_step();
        if (x < format.width && y < format.height)
          row(y)[x] = static_cast<uint16_t>(value >> (16 - format.depth));
      }
      return true;
    });
  }
  return alpha;
}

}  // namespace isobit::kernels::prores
