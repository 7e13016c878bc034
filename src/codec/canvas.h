// A picture of the base, padded to whole macroblocks and laid out as one array of 8x8 blocks: luma on top,
// and below it Cb on the left and Cr on the right.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/picture.h"
#include "codec/motion.h"

namespace isobit::codec {

class Canvas {
 public:
  explicit Canvas(const Format& proxy);

  const Macroblocks& macroblocks() const { return macroblocks_; }
  int pitch() const { return kMacroblock * macroblocks_.across; }
  int blocks_across() const { return 2 * macroblocks_.across; }
  int blocks() const { return 6 * macroblocks_.count(); }

  uint8_t* corner(int plane) { return samples_.data() + offset(plane); }
  const uint8_t* block(int index) const {
    return samples_.data() + size_t{8} * (index / blocks_across() * pitch() + index % blocks_across());
  }
  Plane padded(int plane) const;
  // The picture leaves out the padding.
  Picture picture() const;

  // Makes the base's original from the proxy, and repeats its edges into the padding.
  void draw(const Picture& proxy);

 private:
  size_t offset(int plane) const;

  Format format_;
  Macroblocks macroblocks_;
  std::vector<uint8_t> samples_;
};

}  // namespace isobit::codec
