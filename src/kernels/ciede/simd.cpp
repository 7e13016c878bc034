#include <algorithm>
#include <array>

#include "base/integer.h"
#include "kernels/ciede/ciede.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ciede/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/parts/twins-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
#if ISOBIT_HAS_VECTORS
namespace {

#include "kernels/ciede/difference-generic.h"

// The roots are chains of dependent steps, so four vectors go through them side by side.
using Pixels = FourVectors;
constexpr int kStep = Pixels::kFloats;

// A piece of a row, which stays in the first-level cache: Y, Cb and Cr, and then the members of a Lab.
constexpr int kPiece = 256;
struct alignas(kAlignment) Piece {
  float channels[4][kPiece];
};

// `left` is even. The last step is filled with a colour that is the same in every picture, and so adds
// nothing.
template <class Sample>
void read_piece(const Picture& picture, int left, int y, int count, Piece& piece) {
  const Format& format = picture.format;
  const float unit = Ciede::sample_unit(format);
  for (int plane = 0; plane < 3; ++plane) {
    const Sample* HWY_RESTRICT from =
        picture.planes[plane].row<Sample>(y >> format.shift_y(plane)) + (left >> format.shift_x(plane));
    float* HWY_RESTRICT to = piece.channels[plane];
    if (format.shift_x(plane) == 0) {
      for (int x = 0; x < count; ++x) to[x] = from[x] * unit;
    } else {
      for (int x = 0; x < (count + 1) / 2; ++x) to[2 * x] = to[2 * x + 1] = from[x] * unit;
    }
    std::fill(to + count, to + round_up(count, kStep), 0.0F);
  }
}

HWY_NOINLINE void convert_piece(int count, Piece& piece) {
  auto& [first, second, third, fourth] = piece.channels;
  for (int x = 0; x < count; x += kStep) {
    const Lab<Pixels> colour =
        to_lab(Pixels::load(first + x), Pixels::load(second + x), Pixels::load(third + x));
    colour.lightness.store(first + x);
    colour.a.store(second + x);
    colour.b.store(third + x);
    colour.chroma.store(fourth + x);
  }
}

HWY_INLINE Lab<Pixels> colour_at(const Piece& piece, int x) {
  const auto& [lightness, a, b, chroma] = piece.channels;
  return {Pixels::load(lightness + x), Pixels::load(a + x), Pixels::load(b + x), Pixels::load(chroma + x)};
}

uint64_t sum_differences(const Piece& ref, const Piece& dis, int count) {
  uint64_t sum = 0;
  for (int x = 0; x < count; x += kStep) {
    const Pixels units = difference(colour_at(ref, x), colour_at(dis, x)) * Ciede::kScale;
    // Each is below 2^30.
    sum += total(as<uint32_t>(nearest(units.first.first) + nearest(units.first.second) +
                              nearest(units.second.first) + nearest(units.second.second)));
  }
  return sum;
}

}  // namespace

void on_vectors(const Ciede& /*kernel*/, const Inputs& inputs, Sums sums, Scratch& /*scratch*/) {
  const Format& format = inputs.reference.format;
  const auto read = format.depth > 8 ? read_piece<uint16_t> : read_piece<uint8_t>;
  Piece ref;
  Piece dis;
  for (int y = 0; y < format.height; ++y) {
    for (int left = 0; left < format.width; left += kPiece) {
      const int count = std::min(kPiece, format.width - left);
      read(inputs.reference, left, y, count, ref);
      convert_piece(count, ref);
      for (size_t video = 0; video < inputs.distorted.size(); ++video) {
        read(inputs.distorted[video], left, y, count, dis);
        convert_piece(count, dis);
        sums[video] += sum_differences(ref, dis, count);
      }
    }
  }
}

#endif
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define ISOBIT_KERNEL Ciede
#include "kernels/simd_body-inl.h"
