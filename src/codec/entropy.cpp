#include "codec/entropy.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "codec/motion.h"

namespace isobit::codec {
namespace {

// Neither stream has more values than this for each macroblock of a frame.
constexpr size_t kMacroblockValues = 1024;

void accumulate_starts(Table& table) {
  std::exclusive_scan(table.frequency.begin(), table.frequency.end(), table.start.begin(), uint16_t{0});
}

// Frequencies that sum to kTableSize, and are 0 only where the count is.
Table make_table(std::span<const uint32_t> counts) {
  Table table;
  const uint64_t total = std::accumulate(counts.begin(), counts.end(), uint64_t{0});
  if (total == 0) return table;
  int spare = kTableSize;
  for (int token = 0; token < kTokens; ++token) {
    if (counts[token] == 0) continue;
    table.frequency[token] =
        std::max<uint64_t>(1, (uint64_t{counts[token]} * kTableSize + total / 2) / total);
    spare -= table.frequency[token];
  }
  // The sum is too large by less than kTokens, and the largest frequency is at least kTableSize / kTokens.
  *std::max_element(table.frequency.begin(), table.frequency.end()) += spare;
  accumulate_starts(table);
  return table;
}

void append_table(std::vector<std::byte>& bytes, const Table& table) {
  int size = kTokens;
  while (size > 0 && table.frequency[size - 1] == 0) --size;
  append(bytes, size, 1);
  for (const uint32_t frequency : std::span(table.frequency).first(size)) {
    if (frequency >= 128) append(bytes, 128 + (frequency >> 8), 1);
    append(bytes, frequency, 1);
  }
}

// rANS is last in, first out: this codes backwards, and returns the words in the order that they are read.
std::vector<std::byte> code_symbols(const std::vector<uint16_t>& symbols, const std::vector<Table>& tables,
                                    std::array<uint32_t, kLanes>& states) {
  std::vector<std::byte> words;
  states.fill(kLowestState);
  for (size_t i = symbols.size(); i-- > 0;) {
    const Table& table = tables[symbols[i] / kTokens];
    const int token = symbols[i] % kTokens;
    const uint32_t frequency = table.frequency[token];
    uint32_t state = states[i % kLanes];
    if (state >> (32 - kTableBits) >= frequency) {
      words.push_back(static_cast<std::byte>(state >> 8));
      words.push_back(static_cast<std::byte>(state));
      state >>= 16;
    }
    states[i % kLanes] = (state / frequency << kTableBits) + state % frequency + table.start[token];
  }
  std::reverse(words.begin(), words.end());
  return words;
}

}  // namespace

void ValueWriter::put_bits(uint32_t value, int count) {
  bits_ |= (value & ((1U << count) - 1)) << bit_count_;
  for (bit_count_ += count; bit_count_ >= 8; bit_count_ -= 8, bits_ >>= 8) append(raw_, bits_, 1);
}

void ValueWriter::end_group(int frames) {
  put_bits(0, -bit_count_ & 7);
  std::vector<uint32_t> counts(contexts_ * kTokens);
  for (const uint16_t symbol : symbols_) ++counts[symbol];
  std::vector<Table> tables;
  std::vector<std::byte> table_bytes;
  for (int context = 0; context < contexts_; ++context) {
    tables.push_back(make_table(std::span(counts).subspan(context * kTokens, kTokens)));
    append_table(table_bytes, tables.back());
  }
  std::array<uint32_t, kLanes> states{};
  const std::vector<std::byte> words = code_symbols(symbols_, tables, states);

  std::vector<std::byte> head;
  append(head, frames, 1);
  append(head, table_bytes.size(), 2);
  append(head, words.size() / 2, 4);
  append(head, raw_.size(), 4);
  head.insert(head.end(), table_bytes.begin(), table_bytes.end());
  for (const uint32_t state : states) append(head, state, 4);
  sink_(head);
  if (!words.empty()) sink_(words);
  if (!raw_.empty()) sink_(raw_);
  symbols_.clear();
  raw_.clear();
}

ValueReader::ValueReader(Decoder::Stream stream, int contexts, const Piece& piece)
    : input_(std::move(stream)), format_(piece.proxy), frames_left_(piece.frames), lookups_(contexts) {}

void ValueReader::begin_frame() {
  if (group_left_ == 0) load_group();
}

void ValueReader::end_frame() {
  if (--group_left_ > 0) return;
  if (std::any_of(states_.begin(), states_.end(), [](uint32_t state) { return state != kLowestState; }))
    input_.fail("has a wrong final rANS state");
  if (words_read_ != words_.size() || raw_read_ != raw_.size() || bits_ != 0)
    input_.fail("has unused data in a group");
}

uint32_t ValueReader::get_bits(int count) {
  for (; bit_count_ < count; bit_count_ += 8) {
    if (raw_read_ == raw_.size()) input_.fail("runs out of raw bits");
    bits_ |= static_cast<uint32_t>(raw_[raw_read_++]) << bit_count_;
  }
  const uint32_t value = bits_ & ((1U << count) - 1);
  bits_ >>= count;
  bit_count_ -= count;
  return value;
}

void ValueReader::load_group() {
  group_left_ = input_.number(1);
  if (group_left_ == 0 || group_left_ > group_frames(format_))
    input_.fail(fmt::format("has a group of {} frames", group_left_));
  if (group_left_ > frames_left_) input_.fail("has more frames than expected");
  frames_left_ -= group_left_;

  const size_t table_bytes = input_.number(2);
  const size_t words = input_.number(4);
  const size_t raw_bytes = input_.number(4);
  const size_t values = kMacroblockValues * Macroblocks(format_).count() * group_left_;
  if (words > values || raw_bytes > 2 * values) input_.fail("has a group too large for its frames");

  std::vector<std::byte> tables;
  input_.read(tables, table_bytes);
  parse_tables(tables);
  for (uint32_t& state : states_) {
    state = input_.number(4);
    if (state < kLowestState) input_.fail("has a wrong first rANS state");
  }
  input_.read(words_, 2 * words);
  input_.read(raw_, raw_bytes);
  lane_ = words_read_ = raw_read_ = 0;
  bit_count_ = 0;
}

void ValueReader::parse_tables(const std::vector<std::byte>& bytes) {
  size_t at = 0;
  const auto check = [&](bool good) {
    if (!good) input_.fail("has a damaged table");
  };
  const auto next = [&] {
    check(at < bytes.size());
    return static_cast<int>(bytes[at++]);
  };
  for (Lookup& lookup : lookups_) {
    const int size = next();
    check(size <= kTokens);
    lookup.used = size > 0;
    lookup.frequency.fill(0);
    uint32_t total = 0;
    for (int token = 0; token < size; ++token) {
      const int first = next();
      const uint32_t frequency = first < 128 ? first : (first - 128) << 8 | next();
      check(total + frequency <= kTableSize);
      std::fill_n(lookup.token.begin() + total, frequency, token);
      lookup.frequency[token] = frequency;
      total += frequency;
    }
    check(size == 0 || total == kTableSize);
    accumulate_starts(lookup);
  }
  check(at == bytes.size());
}

}  // namespace isobit::codec
