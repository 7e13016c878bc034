#include "codec/codec.h"

#include <algorithm>

#include "codec/motion.h"
#include "codec/stream.h"

namespace isobit::codec {

Format base_format(const Format& proxy) {
  const Colour colour = proxy.colour.is_rgb() ? Colour{.transfer = proxy.colour.transfer} : proxy.colour;
  return {proxy.width, proxy.height, Chroma::k420, 8, colour};
}

size_t working_memory(const Format& proxy, bool refined) {
  constexpr size_t kTablesAndFits = 2 << 20;
  const size_t frames = group_frames(proxy);
  const size_t area = size_t{kMacroblock} * kMacroblock * Macroblocks(proxy).count();
  // A group holds each sample, and about 3 bytes for each that is coded: few of the base's, and all of the
  // refinement's.
  size_t total = kTablesAndFits + area * 3 / 2 * (5 + 2 * frames);
  for (int plane = 0; refined && plane < proxy.planes(); ++plane)
    total += (area >> (proxy.shift_x(plane) + proxy.shift_y(plane))) * (12 + 4 * frames);
  return total;
}

Supply read_from(std::span<const std::byte> bytes) {
  return [bytes](std::span<std::byte> to) mutable {
    const size_t size = std::min(to.size(), bytes.size());
    std::copy_n(bytes.begin(), size, to.begin());
    bytes = bytes.subspan(size);
    return size;
  };
}

}  // namespace isobit::codec
