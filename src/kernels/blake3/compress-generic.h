// BLAKE3's compression function. See parts/roots-generic.h on such files.

// The next chaining value. `tail` is the counter's low and high words, the block's length and the flags.
// Words gives the type Word, which has + and ^, and constant(c) and rotate_right<bits>(a).
template <class Words, class Word = typename Words::Word>
[[gnu::always_inline]] inline std::array<Word, 8> compress(const std::array<Word, 8>& value,
                                                           const std::array<Word, 16>& block,
                                                           const std::array<Word, 4>& tail) {
  std::array<Word, 16> v{};
  for (int i = 0; i < 8; ++i) v[i] = value[i];
  for (int i = 0; i < 4; ++i) v[8 + i] = Words::constant(kIv[i]);
  for (int i = 0; i < 4; ++i) v[12 + i] = tail[i];
#pragma GCC unroll 7
  for (int round = 0; round < 7; ++round) {
    // The four columns of the state, then its four diagonals.
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) {
      const int slant = i / 4;
      Word& a = v[i % 4];
      Word& b = v[4 + (i + slant) % 4];
      Word& c = v[8 + (i + 2 * slant) % 4];
      Word& d = v[12 + (i + 3 * slant) % 4];
      a = a + block[kSchedule[round][size_t{2} * i]] + b;
      d = Words::template rotate_right<16>(d ^ a);
      c = c + d;
      b = Words::template rotate_right<12>(b ^ c);
      a = a + block[kSchedule[round][size_t{2} * i + 1]] + b;
      d = Words::template rotate_right<8>(d ^ a);
      c = c + d;
      b = Words::template rotate_right<7>(b ^ c);
    }
  }
  std::array<Word, 8> next{};
  for (int i = 0; i < 8; ++i) next[i] = v[i] ^ v[8 + i];
  return next;
}
