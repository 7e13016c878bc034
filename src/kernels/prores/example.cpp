#include "kernels/prores/example.h"

#include <bit>
#include <random>

#include "base/integer.h"
#include "kernels/prores/definition.h"

namespace isobit::kernels::prores {
namespace {

struct BitWriter {
  void put(uint64_t value, uint32_t count) {
    for (; count-- > 0; ++length) {
      if (length % 8 == 0) bytes += '\0';
      bytes.back() = static_cast<char>(bytes.back() | (value >> count & 1) << (7 - length % 8));
    }
  }
  void put(uint32_t value, const Codebook& book) {
    uint32_t zeros = 0;
    while ((value - book.offset(zeros)) >> (book.length(zeros) - zeros - 1) != 1) ++zeros;
    put(value - book.offset(zeros), book.length(zeros));
  }

  std::string bytes;
  size_t length = 0;
};

std::string field(size_t value, uint32_t bytes) {
  BitWriter bits;
  bits.put(value, 8 * bytes);
  return bits.bytes;
}

class ExampleWriter {
 public:
  ExampleWriter(const Example& example, uint32_t seed) : example_(example), random_(seed) {}

  std::string frame() {
    const uint32_t matrices = below(4);
    const int form = (example_.chroma == Chroma::k444 ? 0xc0 : 0x80) | static_cast<int>(example_.fields) << 2;
    std::string header = field(0, 6) + field(example_.width, 2) + field(example_.height, 2) + field(form, 1) +
                         field(0x010101, 4) + field(matrices, 3);
    for (int i = 0; i < 64 * std::popcount(matrices); ++i) header += field(1 + small(8) % 255, 1);
    std::string bytes = "icpf" + field(2 + header.size(), 2) + header + picture();
    if (example_.fields != Fields::kProgressive) bytes += picture();
    return field(4 + bytes.size(), 4) + bytes;
  }

 private:
  uint32_t below(uint32_t end) { return random_() % end; }
  // Every length of up to so many bits is as likely.
  uint32_t small(uint32_t bits) { return below(1U << below(bits + 1)); }

  std::string picture() {
    const int rows = ceil_div(example_.height, example_.fields == Fields::kProgressive ? 16 : 32);
    std::string sizes, slices;
    for (int row = 0; row < rows; ++row) {
      for (unsigned left = ceil_div(example_.width, 16); left > 0;) {
        const unsigned macroblocks = std::min(1U << example_.slice_bits, std::bit_floor(left));
        const std::string bytes = slice(macroblocks);
        sizes += field(bytes.size(), 2);
        slices += bytes;
        left -= macroblocks;
      }
    }
    return field(8 << 3, 1) + field(8 + sizes.size() + slices.size(), 4) + field(sizes.size() / 2, 2) +
           field(example_.slice_bits << 4, 1) + sizes + slices;
  }

  std::string slice(uint32_t macroblocks) {
    const bool has_chroma = below(8) != 0;
    std::array<std::string, 3> parts = {component(4 * macroblocks)};
    for (int plane = 1; plane < 3 && has_chroma; ++plane)
      parts[plane] = component((example_.chroma == Chroma::k444 ? 4 : 2) * macroblocks);
    std::string header = field(small(8), 1) + field(parts[0].size(), 2) + field(parts[1].size(), 2);
    if (below(2) == 0) header += field(parts[2].size(), 2);
    return field((1 + header.size()) << 3, 1) + header + parts[0] + parts[1] + parts[2];
  }

  std::string component(uint32_t blocks) {
    const uint32_t level_bits = below(15), run_bits = below(12);
    BitWriter bits;
    bits.put(small(level_bits), kFirstDcBook);
    for (uint32_t block = 1, code = kStartDc; block < blocks; ++block) {
      const Codebook& book = book_after(kDcBooks, code);
      bits.put(code = small(level_bits), book);
    }
    for (uint32_t place = blocks - 1, run = kStartRun, level = kStartLevel;;) {
      const Codebook& run_book = book_after(kRunBooks, run);
      const Codebook& level_book = book_after(kLevelBooks, level);
      run = small(run_bits);
      place += run + 1;
      if (place >= 64 * blocks) return bits.bytes + std::string(small(2), '\0');
      bits.put(run, run_book);
      bits.put(level = small(level_bits), level_book);
      bits.put(below(2), 1);
    }
  }

  Example example_;
  std::mt19937 random_;
};

}  // namespace

std::string write_example(const Example& example, uint32_t seed) {
  return ExampleWriter(example, seed).frame();
}

bool have_same_samples(const Frame& one, const Frame& other, int planes) {
  const Format& format = one.picture.format;
  for (int plane = 0; plane < planes; ++plane) {
    for (int y = 0; y < format.height; ++y) {
      const auto* row = one.picture.planes[plane].row<uint16_t>(y);
      if (!std::equal(row, row + format.plane_width(plane), other.picture.planes[plane].row<uint16_t>(y)))
        return false;
    }
  }
  return true;
}

}  // namespace isobit::kernels::prores
