// Codes a group's values, each in a context, with interleaved rANS and a static table for each context.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "codec/stream.h"

namespace isobit::codec {

inline constexpr uint32_t kMaxValue = 65535;
inline constexpr int kTokens = 64;
inline constexpr int kLanes = 32;
inline constexpr int kTableBits = 12;
inline constexpr uint32_t kTableSize = 1 << kTableBits;
inline constexpr uint32_t kLowestState = 1 << 16;

// A value below 16 is its own token. Above, each octave has four tokens, and the low bits are stored raw.
constexpr int token_of(uint32_t value) {
  if (value < 16) return value;
  const int raw_bits = std::bit_width(value) - 3;
  return 4 + 4 * raw_bits + (value >> raw_bits);
}

constexpr int raw_bits_of(int token) { return token < 16 ? 0 : token / 4 - 2; }

// 0, -1, 1, -2, ... as 0, 1, 2, 3, ...
constexpr uint32_t fold(int value) { return (static_cast<uint32_t>(value) << 1) ^ (value >> 31); }
constexpr int unfold(uint32_t value) { return static_cast<int>(value >> 1) ^ -static_cast<int>(value & 1); }

struct Table {
  std::array<uint16_t, kTokens> frequency{};
  std::array<uint16_t, kTokens> start{};
};

class ValueWriter {
 public:
  // There may be at most 1024 contexts.
  ValueWriter(int contexts, Sink sink) : contexts_(contexts), sink_(std::move(sink)) {}

  void put(int context, uint32_t value) {
    const int token = token_of(value);
    symbols_.push_back(static_cast<uint16_t>(context * kTokens + token));
    if (token >= 16) put_bits(value, raw_bits_of(token));
  }

  // Writes the values so far as a group.
  void end_group(int frames);

 private:
  void put_bits(uint32_t value, int count);

  int contexts_;
  Sink sink_;
  std::vector<uint16_t> symbols_;
  std::vector<std::byte> raw_;
  uint32_t bits_ = 0;
  int bit_count_ = 0;
};

class ValueReader {
 public:
  ValueReader(Decoder::Stream stream, int contexts, const Piece& piece);

  Input& input() { return input_; }

  // Each frame's values are read between these. They load and check groups as they begin and end.
  void begin_frame();
  void end_frame();

  // The value is at most kMaxValue.
  uint32_t get(int context) {
    const Lookup& lookup = lookups_[context];
    if (!lookup.used) input_.fail("uses an empty table");
    uint32_t& state = states_[lane_++ % kLanes];
    const uint32_t slot = state % kTableSize;
    const int token = lookup.token[slot];
    // The state stays below frequency * 2^20, which is at most 2^32.
    state = lookup.frequency[token] * (state >> kTableBits) + slot - lookup.start[token];
    if (state < kLowestState) state = state << 16 | next_word();
    if (token < 16) return token;
    const int count = raw_bits_of(token);
    return (4 + token % 4) << count | get_bits(count);
  }

 private:
  struct Lookup : Table {
    bool used = false;
    std::array<uint8_t, kTableSize> token{};
  };

  uint32_t next_word() {
    if (words_read_ == words_.size()) input_.fail("runs out of rANS words");
    words_read_ += 2;
    return static_cast<uint32_t>(words_[words_read_ - 2]) | static_cast<uint32_t>(words_[words_read_ - 1])
                                                                << 8;
  }
  uint32_t get_bits(int count);
  void load_group();
  void parse_tables(const std::vector<std::byte>& bytes);

  Input input_;
  Format format_;
  int64_t frames_left_;  // After this group.
  int group_left_ = 0;
  std::vector<Lookup> lookups_;
  std::array<uint32_t, kLanes> states_{};
  size_t lane_ = 0;
  std::vector<std::byte> words_;
  size_t words_read_ = 0;  // In bytes.
  std::vector<std::byte> raw_;
  size_t raw_read_ = 0;
  uint32_t bits_ = 0;
  int bit_count_ = 0;
};

}  // namespace isobit::codec
