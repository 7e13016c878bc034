// SSIMULACRA 2's arithmetic at one pixel, for all three bodies. Include it inside a namespace, after
// ssimulacra2.h and floats.h or floats-inl.h.

template <class F>
using Triple = std::array<F, 3>;

// Catmull-Rom chroma halfway between b and c, for columns. Even columns lie on a chroma sample.
template <class F>
ISOBIT_GENERIC F chroma_between(F a, F b, F c, F d) {
  return (b + c) * (9.0F / 16) - (a + d) * (1.0F / 16);
}

// The same a quarter of the way from b to c, for rows, which all lie so.
template <class F>
ISOBIT_GENERIC F chroma_beside(F a, F b, F c, F d) {
  return (b * (111.0F / 128) + c * (29.0F / 128)) - (a * (9.0F / 128) + d * (3.0F / 128));
}

// R'G'B' from luma and chroma that have lost their offsets. `by` has the gains of a Decoding.
template <class F, class Gains>
ISOBIT_GENERIC Triple<F> video_to_rgb(F luma, F cb, F cr, const Gains& by) {
  const F grey = luma * by.luma_gain;
  return {grey + cr * by.red_cr, grey - (cb * by.green_cb + cr * by.green_cr), grey + cb * by.blue_cb};
}

// Colours outside the gamut keep their sign.
template <class F>
ISOBIT_GENERIC F video_to_linear(F t) {
  return from_bits(bits_of(power_2_4(at_least(abs(t), 0x1p-20F))) | (bits_of(t) & 0x80000000U));
}

// The original's rational form of the sRGB curve.
template <class F>
ISOBIT_GENERIC F srgb_to_linear(F t) {
  const F p = (((t * 8.210152774e-1F + 7.961564959e-1F) * t + 1.624820318e-1F) * t + 1.043637593e-2F) * t +
              2.200248328e-4F;
  const F q = (((t * 6.521209011e-3F - 5.512498495e-2F) * t + 4.987528350e-1F) * t + 1.076976492F) * t +
              2.631846970e-1F;
  return select(t > 0.04045F, p * reciprocal(q), t * (1 / 12.92F));
}

template <class F>
ISOBIT_GENERIC Triple<F> mixed(const Triple<F>& light, const std::array<float, 9>& by) {
  return {(light[0] * by[0] + light[1] * by[1]) + light[2] * by[2],
          (light[0] * by[3] + light[1] * by[4]) + light[2] * by[5],
          (light[0] * by[6] + light[1] * by[7]) + light[2] * by[8]};
}

// Of a 2x2 cell, from the sums of its columns.
template <class F>
ISOBIT_GENERIC F mean_of_columns(F left, F right) {
  return (left + right) * 0.25F;
}

// The light that each kind of cone absorbs, by JPEG XL's matrix and bias.
template <class F>
ISOBIT_GENERIC Triple<F> absorbed(const Triple<F>& rgb) {
  constexpr float kBias = 0.00379307335F;
  const F blue = rgb[2] * 0.078F + kBias;
  return {at_least(rgb[0] * 0.30F + (rgb[1] * 0.622F + blue), 0.0F),
          at_least(rgb[0] * 0.23F + (rgb[1] * 0.692F + blue), 0.0F),
          at_least(rgb[0] * 0.243422687F + (rgb[1] * 0.204767451F + (rgb[2] * 0.551809847F + kBias)), 0.0F)};
}

// X, Y and B, shifted to be positive, from the cube roots of absorbed().
template <class F>
ISOBIT_GENERIC Triple<F> opponents(const Triple<F>& roots) {
  constexpr float kRootOfBias = 0.155954197F;
  const F grey = (roots[0] + roots[1]) * 0.5F;
  return {(roots[0] - roots[1]) * 7.0F + 0.42F, grey + (0.01F - kRootOfBias), (roots[2] - grey) + 0.55F};
}

template <class F>
ISOBIT_GENERIC Triple<F> to_xyb(const Triple<F>& rgb) {
  const Triple<F> light = absorbed(rgb);
  return opponents<F>({cube_root(light[0]), cube_root(light[1]), cube_root(light[2])});
}

// One pass over at(-4) to at(4). Columns go first, and the picture is 0 outside.
template <class At>
ISOBIT_GENERIC auto blur(At at) {
  auto sum = (at(-4) + at(4)) * Ssimulacra2::kTaps[4];
#pragma GCC unroll 3
  for (int k = 3; k > 0; --k) sum = sum + (at(-k) + at(k)) * Ssimulacra2::kTaps[k];
  return sum + at(0) * Ssimulacra2::kTaps[0];
}

// What is blurred, where x is the reference. Working on the difference loses less to rounding than the usual
// five moments do, and saves a blur. The edge maps need only the first two.
enum Quantity { kReference, kDifference, kEnergy, kSquaredDifference, kQuantities };

constexpr int quantities(Ssimulacra2::Maps maps) {
  return maps == Ssimulacra2::Maps::kAll ? kQuantities : kEnergy;
}

template <class F>
ISOBIT_GENERIC F quantity(int which, F x, F y) {
  if (which == kReference) return x;
  if (which == kEnergy) return x * x + y * y;
  return which == kDifference ? y - x : (y - x) * (y - x);
}

// A multiple of 2^-31, whose fourth power cannot be subnormal.
template <class F>
ISOBIT_GENERIC F coarsened(F value) {
  return (value + 0x1p-7F) - 0x1p-7F;
}

// 1 - SSIM, without its usual divisor for luminance. The arguments are the blurred quantities.
template <class F>
ISOBIT_GENERIC F structure_error(F reference, F difference, F energy, F squared_difference) {
  const F mean_x = coarsened(reference);
  const F shift = coarsened(difference);
  const F mean_y = mean_x + shift;
  const F variances = (energy - mean_x * mean_x) - mean_y * mean_y;
  const F q = (squared_difference - shift * shift) * reciprocal(variances + 0.0009F);
  return at_least(coarsened(q + shift * shift * (1.0F - q)), 0.0F);
}

// Positive for added edges, and negative for lost ones.
template <class F>
ISOBIT_GENERIC F edge_error(F x, F difference, F blurred_x, F blurred_difference) {
  const F detail = x - blurred_x;
  return coarsened((abs(detail + (difference - blurred_difference)) - abs(detail)) *
                   reciprocal(1.0F + abs(detail)));
}

template <class F>
using RunSums = std::array<F, Ssimulacra2::kSums>;

template <class F>
ISOBIT_GENERIC void add_error(RunSums<F>& run, int map, F error) {
  const F square = error * error;
  run[map] = run[map] + error;
  run[Ssimulacra2::kFourthPowers + map] = run[Ssimulacra2::kFourthPowers + map] + square * square;
}

// Adds one pixel to its column's run. blurred(which) gives a Quantity after both passes.
template <class F, class Blurred>
ISOBIT_GENERIC void add_pixel(RunSums<F>& run, Ssimulacra2::Maps maps, F x, F difference, Blurred blurred) {
  const F blurred_x = blurred(kReference);
  const F blurred_difference = blurred(kDifference);
  const F edge = edge_error(x, difference, blurred_x, blurred_difference);
  const F added = at_least(edge, 0.0F);
  add_error(run, Ssimulacra2::kAddedEdges, added);
  add_error(run, Ssimulacra2::kLostEdges, added - edge);
  if (maps != Ssimulacra2::Maps::kAll) return;
  add_error(run, Ssimulacra2::kStructure,
            structure_error(blurred_x, blurred_difference, blurred(kEnergy), blurred(kSquaredDifference)));
}

// A run's sum in units of 2^-14, 2^-38 and 2^-62. Each step is exact. I is the 32-bit integer that goes with
// F.
template <class I, class F>
ISOBIT_GENERIC std::array<I, Ssimulacra2::kLimbs> limbs(F sum) {
  const F first = select(sum < 1024.0F, sum * 0x1p14F, F(0x1p24F));
  const F second = (first - F(I(first))) * 0x1p24F;
  return {I(first), I(second), I((second - F(I(second))) * 0x1p24F)};
}
