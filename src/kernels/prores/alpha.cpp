// Alpha is coded without loss, as runs of equal values along the 16 rows of a slice. No kernel reads a
// video's alpha, so it is only looked through.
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

bool is_slice_opaque(const Packet& packet, const Slice& slice) {
  BitReader bits(packet, slice, 3);
  const uint32_t full = (1U << packet.alpha_bits) - 1;
  const int unseen_bits = std::max(packet.alpha_bits - packet.format.depth, 0);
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
    if ((~value & full) >> unseen_bits != 0 && shows(packet, slice, at, last)) return false;
    at = last + 1;
  }
  return true;
}

}  // namespace

bool is_opaque(const Packet& packet) {
  return packet.alpha_bits == 0 || std::ranges::all_of(packet.slices, [&](const Slice& slice) {
           return is_slice_opaque(packet, slice);
         });
}

}  // namespace isobit::kernels::prores
