// The fields of a codec's header, bit by bit.
#pragma once

#include "base/error.h"
#include "cmaf/boxes.h"

namespace isobit::cmaf {

// Throws InputError past the end. That bounds any loop which reads a bit in each turn.
class Bits {
 public:
  // In a NAL unit, a 3 after two zero bytes is an escape.
  Bits(const Fields& bytes, bool escaped) : bytes_(bytes), escaped_(escaped) {}

  bool flag() {
    if (left_ == 0) {
      recent_ = recent_ << 8 | bytes_.number(1);
      if (escaped_ && (recent_ & 0xffffff) == 3) recent_ = recent_ << 8 | bytes_.number(1);
      left_ = 8;
    }
    return (recent_ >> --left_ & 1) != 0;
  }
  uint64_t number(uint64_t count) {
    uint64_t value = 0;
    for (; count > 0; --count) value = value << 1 | uint64_t{flag()};
    return value;
  }
  // An Exp-Golomb code.
  uint64_t code() {
    uint64_t zeros = 0;
    while (!flag()) ++zeros;
    if (zeros > 32) throw InputError("a code is too long");
    return (uint64_t{1} << zeros) - 1 + number(zeros);
  }
  void skip(uint64_t count) { number(count); }
  void skip_codes(uint64_t count) {
    for (; count > 0; --count) code();
  }

 private:
  Fields bytes_;
  bool escaped_;
  uint64_t recent_ = ~uint64_t{0};
  int left_ = 0;
};

}  // namespace isobit::cmaf
