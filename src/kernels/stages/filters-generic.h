// Samples and filters. F is float, wave::F32 or Floats. Include stage.h or vector_driver-inl.h.

// A sample in 8-bit levels, from -128 to just under 128. Exact.
template <class F>
ISOBIT_GENERIC F centred(F sample, F step) {
  return sample * step - 128.0F;
}

// Drops what is far below a filter's rounding error, so that no product of four such values is subnormal.
template <class F>
ISOBIT_GENERIC F flushed(F value) {
  return select(abs(value) < 0x1p-28F, F(0.0F), value);
}

// Rounds to a multiple of 2^-31, so that no later square is subnormal. No result is a negative zero.
template <class F>
ISOBIT_GENERIC F tidy(F value) {
  return (value + 0x1p-7F) - 0x1p-7F;
}

// A symmetric filter that is given from its centre outwards, where at(d) is the sample at a distance. It adds
// mirrored samples first, and goes from the outermost pair to the centre.
template <size_t N, class At>
ISOBIT_GENERIC auto correlate_pairs(const std::array<float, N>& taps, const At& at) {
  constexpr int kRadius = N - 1;
  auto sum = (at(-kRadius) + at(kRadius)) * taps[kRadius];
#pragma GCC unroll 16
  for (int d = kRadius - 1; d > 0; --d) sum = sum + (at(-d) + at(d)) * taps[d];
  return sum + at(0) * taps[0];
}

// Splits values into wide terms, for sums that need more than a term's 30 bits.
template <class F, size_t N>
ISOBIT_GENERIC std::array<F, 2 * N> wide_terms(const std::array<F, N>& values) {
  std::array<F, 2 * N> terms;
#pragma GCC unroll 4
  for (size_t i = 0; i < N; ++i) {
    terms[2 * i] = whole_part(values[i]);
    terms[2 * i + 1] = (values[i] - terms[2 * i]) * kWideFraction;
  }
  return terms;
}

// The sum of taps[k] * at(k), from the lowest k to the highest.
template <class At>
ISOBIT_GENERIC auto correlate(FloatTaps taps, const At& at) {
  auto sum = at(0) * taps[0];
  const auto count = static_cast<int>(taps.size());
#pragma GCC unroll 4
  for (int k = 1; k < count; ++k) sum = sum + at(k) * taps[k];
  return sum;
}

// The same for several values at once; at(k) gives an array.
template <class At>
ISOBIT_GENERIC auto correlate_each(FloatTaps taps, const At& at) {
  auto sums = at(0);
#pragma GCC unroll 7
  for (size_t i = 0; i < sums.size(); ++i) sums[i] = sums[i] * taps[0];
  for (int k = 1; k < static_cast<int>(taps.size()); ++k) {
    const auto values = at(k);
#pragma GCC unroll 7
    for (size_t i = 0; i < sums.size(); ++i) sums[i] = sums[i] + values[i] * taps[k];
  }
  return sums;
}

// A stage's first planes or columns, at one distance from the centre.
template <int kCount, class In>
ISOBIT_GENERIC auto each(const In& in, int distance) {
  std::array<decltype(in(0, 0)), kCount> values;
#pragma GCC unroll 7
  for (int i = 0; i < kCount; ++i) values[i] = in(i, distance);
  return values;
}

// Blurs some planes with a symmetric filter. With a step of 2 it also halves them.
template <int kPlanes, int kStride = 1>
struct Blur : Stage {
  static constexpr int kInputs = kPlanes;
  static constexpr int kColumns = kPlanes;
  static constexpr int kOutputs = kPlanes;
  static constexpr int kStep = kStride;

  template <class F, class In>
  ISOBIT_GENERIC std::array<F, kPlanes> down(const In& in) const {
    return correlate_each(taps, [&](int k) ISOBIT_LAMBDA { return each<kPlanes>(in, k - radius); });
  }

  template <class F, class In>
  ISOBIT_GENERIC std::array<F, kPlanes> across(const In& in) const {
    std::array<F, kPlanes> values = down<F>(in);
#pragma GCC unroll 7
    for (F& value : values) value = flushed(value);
    return values;
  }

  FloatTaps taps;
};
