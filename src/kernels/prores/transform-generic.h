// One dimension of the inverse transform. See parts/roots-generic.h on such files.

// A Sum wraps at 32 bits. weigh(i, s, j, t) is s times input i plus t times input j.
template <class Sum, class Weigh>
[[gnu::always_inline]] inline std::array<Sum, 8> eight_sums(const std::array<int32_t, 8>& w, Sum bias,
                                                            const Weigh& weigh) {
  const Sum a = weigh(0, w[4], 4, w[4]) + bias;
  const Sum b = weigh(0, w[4], 4, -w[4]) + bias;
  const Sum c = weigh(2, w[2], 6, w[6]);
  const Sum d = weigh(2, w[6], 6, -w[2]);
  const Sum e0 = a + c, e1 = b + d, e2 = b - d, e3 = a - c;
  const Sum o0 = weigh(1, w[1], 3, w[3]) + weigh(5, w[5], 7, w[7]);
  const Sum o1 = weigh(1, w[3], 3, -w[7]) + weigh(5, -w[1], 7, -w[5]);
  const Sum o2 = weigh(1, w[5], 3, -w[1]) + weigh(5, w[7], 7, w[3]);
  const Sum o3 = weigh(1, w[7], 3, -w[5]) + weigh(5, w[3], 7, -w[1]);
  return {e0 + o0, e1 + o1, e2 + o2, e3 + o3, e3 - o3, e2 - o2, e1 - o1, e0 - o0};
}
