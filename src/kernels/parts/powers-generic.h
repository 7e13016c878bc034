// Logarithms and powers from unfused additions and multiplications alone, so that every lane type gives the
// same bits. F is float, wave::F32 or Floats. Include floats.h or floats-inl.h, which include this one.

// c[0] z^N + c[1] z^(N - 1) + ... + c[N - 1] z.
template <class F, size_t N>
ISOBIT_GENERIC F polynomial(F z, const std::array<float, N>& c) {
  F sum = z * c[0];
#pragma GCC unroll 8
  for (size_t k = 1; k < N; ++k) sum = (sum + c[k]) * z;
  return sum;
}

// log2 t for a normal t > 0, from a polynomial for log2(1 + z), where 1 + z is from `least` to twice that.
template <class F, size_t N>
ISOBIT_GENERIC F log2_by(F t, const std::array<float, N>& c, float least = 1) {
  const auto bits = bits_of(t);
  const auto field = (bits + (0x3f800000U - std::bit_cast<uint32_t>(least))) >> 23U;
  // The exponent's field goes into the last places of 2^23.
  const F exponent = from_bits(field | 0x4b000000U) - (0x1p23F + 127);
  return exponent + polynomial(from_bits(bits - field * 0x800000U + 0x3f800000U) - 1.0F, c);
}

// It is within 3e-7 relative, and exact at powers of two. Its polynomial, like exp2_of's, interpolates at the
// Chebyshev nodes.
template <class F>
ISOBIT_GENERIC F log2_of(F t) {
  return log2_by(t,
                 std::array{0.123109685F, -0.20586188F, 0.216078226F, -0.239169881F, 0.287903261F,
                            -0.360693268F, 0.480910753F, -0.721347468F, 1.442695F},
                 0.70710678F);
}

// It is within 2e-7 relative, and exact at whole numbers. The argument is clamped to -125 ... 127.
template <class F>
ISOBIT_GENERIC F exp2_of(F v) {
  const F held = min(max(v, F(-125.0F)), F(127.0F));
  // The sum has the nearest whole number in its last places.
  const F shifted = held + 0x1.8p23F;
  const F part = 1.0F + polynomial(held - (shifted - 0x1.8p23F),
                                   std::array{0.000154531629F, 0.00133908634F, 0.00961808256F, 0.0555035711F,
                                              0.240226508F, 0.693147188F});
  return from_bits(bits_of(part) + bits_of(shifted) * 0x800000U);
}

// t^p for a normal t > 0, within 3e-7 (1 + |log2 of the result|) relative.
template <class F>
ISOBIT_GENERIC F pow_of(F t, F p) {
  return exp2_of(p * log2_of(t));
}
