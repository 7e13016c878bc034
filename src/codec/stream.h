// What the two streams share: the header, and the division of a piece into groups of frames.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/picture.h"
#include "codec/codec.h"

namespace isobit::codec {

// Whether the size, depth and planes are within the format's limits.
bool is_codable(const Format& proxy);

// The most frames in a group, which is what an encoder or decoder holds at once.
int group_frames(const Format& format);

// Appends the low `size` bytes of `value`, little-endian.
void append(std::vector<std::byte>& bytes, uint32_t value, int size);

// A header starts with the magic, the version and the size.
std::vector<std::byte> start_header(std::string_view magic, const Format& format);

// Reads an untrusted stream. Every failure is an InputError that begins with its name.
class Input {
 public:
  explicit Input(Decoder::Stream stream) : stream_(std::move(stream)) {}

  [[noreturn]] void fail(std::string_view cause) const;

  // Reads a little-endian number of `size` bytes.
  uint32_t number(int size);
  // Grows `bytes` only as data arrives, so a false size costs little.
  void read(std::vector<std::byte>& bytes, size_t size);
  void expect_header(std::string_view magic, const Format& format);
  void expect_end();

 private:
  void fill(std::span<std::byte> bytes);

  Decoder::Stream stream_;
};

}  // namespace isobit::codec
