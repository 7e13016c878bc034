#include "cmaf/h264.h"

#include <algorithm>

namespace isobit::cmaf {
namespace {

// Signed differences, which end early at a scale of 0.
void skip_h264_scaling_list(Bits& bits, int count) {
  for (uint8_t scale = 8; count > 0 && scale != 0; --count) {
    const uint64_t code = bits.code();
    scale = static_cast<uint8_t>(code % 2 == 1 ? scale + (code + 1) / 2 : scale - code / 2);
  }
}

}  // namespace

H264Sequence read_h264_sequence(Bits& bits) {
  constexpr std::array<uint64_t, 13> kHighProfiles = {44,  83,  86,  100, 110, 118, 122,
                                                      128, 134, 135, 138, 139, 244};
  const uint64_t profile = bits.number(32) >> 16 & 255;
  H264Sequence sequence{.id = bits.code()};
  if (std::ranges::binary_search(kHighProfiles, profile)) {
    const bool full_chroma = bits.code() == 3;
    sequence.separate_planes = full_chroma && bits.flag();
    bits.skip_codes(2);  // The depths.
    bits.skip(1);
    const int lists = !bits.flag() ? 0 : full_chroma ? 12 : 8;
    for (int list = 0; list < lists; ++list) {
      if (bits.flag()) skip_h264_scaling_list(bits, list < 6 ? 16 : 64);
    }
  }
  sequence.number_bits = bits.code() + 4;
  const uint64_t order_type = bits.code();
  if (order_type == 0) bits.skip_codes(1);
  if (order_type == 1) {
    bits.skip(1);
    bits.skip_codes(2);
    bits.skip_codes(bits.code());
  }
  bits.skip_codes(1);  // Reference frames.
  sequence.allows_gaps = bits.flag();
  bits.skip_codes(2);                   // The size.
  bits.skip(bits.flag() ? 1 : 2);       // Fields, and direct prediction.
  if (bits.flag()) bits.skip_codes(4);  // Cropping.
  return sequence;
}

H264Numbering::H264Numbering(const Syntax& syntax, std::string_view configuration) : syntax_(syntax) {
  if (syntax.length_bytes == 0) {
    skips(configuration);
    return;
  }
  // After five bytes, the record has a list of each kind of parameter set.
  size_t at = 5;
  for (const int most : {31, 255}) {
    for (int count = byte_at(configuration, at++) & most; count > 0 && at + 2 < configuration.size();
         --count) {
      const std::string_view unit = configuration.substr(at + 2, big_endian(configuration.substr(at, 2)));
      read(byte_at(unit, 0) & 31, unit);
      at += 2 + unit.size();
    }
  }
}

bool H264Numbering::skips(std::string_view packet) {
  for (Units units(syntax_, packet); const std::optional<Unit> unit = units.next();) {
    const bool skipped = read(unit->type, unit->bytes);
    if (unit->picture) return skipped;
  }
  return false;
}

bool H264Numbering::read(int type, std::string_view unit) try {
  constexpr int kSlice = 1, kIdr = 5, kSequence = 7, kPicture = 8;
  Bits bits({"", unit}, true);
  if (type == kSequence) {
    const H264Sequence sequence = read_h264_sequence(bits);
    sequences_[sequence.id % sequences_.size()] = sequence;
    return false;
  }
  const bool is_reference = bits.number(8) >> 5 != 0;
  if (type == kPicture) {
    const uint64_t id = bits.code();
    sequence_of_[id % sequence_of_.size()] = bits.code() % sequences_.size();
  }
  if (type != kSlice && type != kIdr) return false;
  bits.skip_codes(2);  // The first macroblock, and the kind of slice.
  const H264Sequence& sequence = sequences_[sequence_of_[bits.code() % sequence_of_.size()]];
  if (sequence.separate_planes) bits.skip(2);
  const uint64_t number = bits.number(sequence.number_bits);
  allows_gaps_ = sequence.allows_gaps;
  const bool skipped = type != kIdr && !allows_gaps_ && due_.value_or(number) != number;
  if (is_reference) last_reference_ = number;
  // The second field of a reference frame may be no reference itself.
  due_ = number != last_reference_ ? std::optional(number) : std::nullopt;
  return skipped;
} catch (const InputError&) {
  return false;  // The decoder judges a header that cannot be read.
}

}  // namespace isobit::cmaf
