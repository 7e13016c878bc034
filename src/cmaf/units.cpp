#include "cmaf/units.h"

#include <algorithm>

#include "cmaf/boxes.h"

namespace isobit::cmaf {
namespace {

// Table 7-1 of H.264. Only an IDR picture is certain: a recovery point promises just an approximate match.
std::optional<Access> h264_access(int type) {
  if (type < 1 || type > 5) return std::nullopt;
  return type == 5 ? Access::kKey : Access::kOther;
}

// Table 7-1 of HEVC.
std::optional<Access> hevc_access(int type) {
  if (type >= 32) return std::nullopt;
  if (type == 6 || type == 7) return Access::kLeading;      // RADL.
  if (type == 8 || type == 9) return Access::kOpenLeading;  // RASL.
  if (type == 16 || type == 21) return Access::kOpenKey;    // BLA_W_LP and CRA.
  return type >= 17 && type <= 20 ? Access::kKey : Access::kOther;
}

// Section 6.2.2 of AV1. A key frame must be shown at once, and a reduced still picture header allows no
// other.
std::optional<Access> av1_access(int type, int first_byte) {
  constexpr int kSequenceHeader = 1, kFrameHeader = 3, kFrame = 6;
  if (type == kSequenceHeader && (first_byte & 8) != 0) return Access::kKey;
  if (type != kFrameHeader && type != kFrame) return std::nullopt;
  return first_byte >> 4 == 0b0001 ? Access::kKey : Access::kOther;
}

}  // namespace

std::string_view Units::take(uint64_t count) {
  overran_ |= count > rest_.size();
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(taken.size());
  return taken;
}

std::string_view Units::take_nal_unit() {
  if (syntax_.length_bytes > 0) return take(big_endian(take(syntax_.length_bytes)));
  constexpr std::string_view kStartCode("\0\0\1", 3);
  take(std::min(rest_.find(kStartCode), rest_.size()));
  if (!rest_.empty()) take(kStartCode.size());
  const std::string_view unit = take(std::min(rest_.find(kStartCode), rest_.size()));
  return unit.substr(0, unit.find_last_not_of('\0') + 1);
}

Unit Units::take_obu() {
  const int header = byte_at(take(1), 0);
  if ((header & 4) != 0) take(1);
  const bool sized = (header & 2) != 0;
  uint64_t size = sized ? 0 : rest_.size();
  for (int shift = 0; sized && shift < 56; shift += 7) {
    const uint64_t byte = byte_at(take(1), 0);
    size |= (byte & 127) << shift;
    if (byte < 128) break;
  }
  const int type = header >> 3 & 15;
  const std::string_view bytes = take(size);
  return {type, bytes, av1_access(type, byte_at(bytes, 0))};
}

std::optional<Unit> Units::next() {
  if (rest_.empty()) return std::nullopt;
  if (syntax_.codec == Codec::kAv1) return take_obu();
  if (syntax_.codec == Codec::kVp9) {
    const bool key = byte_at(rest_, 0) >> 6 == 2 && vp9_flags(rest_) <= 0b001;
    return Unit{0, take(rest_.size()), key ? Access::kKey : Access::kOther};
  }
  if (rest_.size() < syntax_.length_bytes) return std::nullopt;  // Some muxers pad a packet.
  const std::string_view bytes = take_nal_unit();
  const bool h264 = syntax_.codec == Codec::kH264;
  const int type = h264 ? byte_at(bytes, 0) & 31 : byte_at(bytes, 0) >> 1 & 63;
  return Unit{type, bytes, h264 ? h264_access(type) : hevc_access(type)};
}

Access access_of(const Syntax& syntax, std::string_view packet) {
  for (Units units(syntax, packet); const std::optional<Unit> unit = units.next();) {
    if (unit->picture) return *unit->picture;
  }
  return Access::kOther;
}

// They follow the marker and the profile, which in profile 3 has a third bit.
int vp9_flags(std::string_view packet) {
  const int header = byte_at(packet, 0);
  return header >> ((header & 0x30) == 0x30 ? 0 : 1) & 0b111;
}

}  // namespace isobit::cmaf
