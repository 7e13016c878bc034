#include "media/decoding/cuts.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace isobit::media {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kStartCode = "\0\0\1"sv;

// NAL unit types, from table 7-1 of each standard.
namespace h264 {
constexpr int kSlice = 1;
constexpr int kIdr = 5;
constexpr int kSei = 6;
constexpr int kSps = 7;
constexpr int kPps = 8;
}  // namespace h264

namespace hevc {
constexpr int kFirstLeading = 6;
constexpr int kLastLeading = 9;
constexpr int kIdrWithLeading = 19;
constexpr int kIdr = 20;
constexpr int kCra = 21;
constexpr int kVps = 32;
constexpr int kPps = 34;
constexpr int kEndOfSequence = 36;
constexpr int kEndOfStream = 37;
}  // namespace hevc

// OBU types, from section 6.2.2 of AV1.
namespace av1 {
constexpr int kSequenceHeader = 1;
constexpr int kFrameHeader = 3;
constexpr int kFrame = 6;
}  // namespace av1

// 0 past the end.
int byte_at(std::string_view bytes, size_t index) {
  return index < bytes.size() ? static_cast<uint8_t>(bytes[index]) : 0;
}

std::vector<std::string_view> split_at_start_codes(std::string_view packet) {
  std::vector<std::string_view> units;
  for (size_t at = packet.find(kStartCode); at != std::string_view::npos;) {
    const size_t begin = at + kStartCode.size();
    at = packet.find(kStartCode, begin);
    const std::string_view unit = packet.substr(begin, at - begin);
    units.push_back(unit.substr(0, unit.find_last_not_of('\0') + 1));
  }
  return units;
}

// Removes a LEB128 number from the front.
std::optional<uint64_t> take_size(std::string_view& bytes) {
  uint64_t size = 0;
  for (size_t i = 0; i < std::min<size_t>(bytes.size(), 8); ++i) {
    size |= static_cast<uint64_t>(byte_at(bytes, i) & 0x7f) << (7 * i);
    if (byte_at(bytes, i) >= 0x80) continue;
    bytes.remove_prefix(i + 1);
    return size;
  }
  return std::nullopt;
}

// After the marker and the profile, which in profile 3 has a third bit: a repeat, no key frame, shown.
int vp9_flags(std::string_view packet) {
  const int header = byte_at(packet, 0);
  return header >> ((header & 0x30) == 0x30 ? 0 : 1) & 0b111;
}

PacketRole classify_vp9(std::string_view packet) {
  return byte_at(packet, 0) >> 6 == 2 && vp9_flags(packet) == 0b001 ? PacketRole::kKey : PacketRole::kOther;
}

std::string_view view(const uint8_t* data, int size) {
  return {reinterpret_cast<const char*>(data), static_cast<size_t>(size)};
}

}  // namespace

std::string_view bytes_of(const AVPacket& packet) { return view(packet.data, packet.size); }

// A packet of several frames ends with the marker of their index.
bool is_hidden_vp9(std::string_view packet) {
  return (vp9_flags(packet) & 0b101) == 0 && byte_at(packet, packet.size() - 1) >> 5 != 0b110;
}

bool CutFinder::knows(AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC || codec == AV_CODEC_ID_VP9 ||
         codec == AV_CODEC_ID_AV1;
}

CutFinder::CutFinder(AVCodecID codec, std::string_view extradata)
    : codec_(codec), extradata_(extradata), lost_(!knows(codec)) {
  // The avcC and hvcC records of ISO/IEC 14496-15.
  if (byte_at(extradata, 0) == 1)
    length_bytes_ = (byte_at(extradata, codec == AV_CODEC_ID_H264 ? 4 : 21) & 3) + 1;
}

CutFinder::CutFinder(const AVCodecParameters& parameters)
    : CutFinder(parameters.codec_id, view(parameters.extradata, parameters.extradata_size)) {}

PacketRole CutFinder::classify(std::string_view packet) {
  const PacketRole role = codec_ == AV_CODEC_ID_H264   ? classify_h264(packet)
                          : codec_ == AV_CODEC_ID_HEVC ? classify_hevc(packet)
                          : codec_ == AV_CODEC_ID_AV1  ? classify_av1(packet)
                                                       : classify_vp9(packet);
  first_ = false;
  return lost_ && role != PacketRole::kLeading ? PacketRole::kOther : role;
}

std::vector<std::string_view> CutFinder::split_units(std::string_view packet) {
  if (length_bytes_ == 0) return split_at_start_codes(packet);
  std::vector<std::string_view> units;
  while (packet.size() >= length_bytes_) {
    size_t size = 0;
    for (size_t i = 0; i < length_bytes_; ++i) size = size << 8 | byte_at(packet, i);
    packet.remove_prefix(length_bytes_);
    if (size > packet.size()) {
      give_up();
      break;
    }
    units.push_back(packet.substr(0, size));
    packet.remove_prefix(size);
  }
  return units;
}

// A later one must repeat what is in force: the first packet's, or failing those the container's.
void CutFinder::see_setting(int type, std::string_view bytes) {
  if (first_) return settings_.push_back({type, std::string(bytes)});
  const bool repeats = std::ranges::count(settings_, type, &Setting::type) > 0
                           ? std::ranges::count(settings_, bytes, &Setting::bytes) > 0
                           : extradata_.find(bytes) != std::string::npos;
  if (!repeats) give_up();
}

// Only an IDR picture is certain. A recovery point promises no more than an approximate match.
PacketRole CutFinder::classify_h264(std::string_view packet) {
  std::optional<int> first_slice;
  for (const std::string_view unit : split_units(packet)) {
    const int type = byte_at(unit, 0) & 0x1f;
    // FFmpeg follows the faults of the version of x264 that a message names.
    const bool names_x264 = type == h264::kSei && unit.find("x264 - core") != std::string_view::npos;
    if (type == h264::kSps || type == h264::kPps || names_x264) see_setting(type, unit);
    if (!first_slice && type >= h264::kSlice && type <= h264::kIdr) first_slice = type;
  }
  return first_slice == h264::kIdr ? PacketRole::kKey : PacketRole::kOther;
}

// A key that makes the decoder drop the pictures that wait to be shown is none: one with
// no_output_of_prior_pics_flag, or after the end of a sequence.
PacketRole CutFinder::classify_hevc(std::string_view packet) {
  std::optional<PacketRole> role;
  for (const std::string_view unit : split_units(packet)) {
    const int type = byte_at(unit, 0) >> 1 & 0x3f;
    if (type >= hevc::kVps && type <= hevc::kPps) see_setting(type, unit);
    if (type == hevc::kEndOfSequence || type == hevc::kEndOfStream) sequence_ended_ = true;
    if (role || type >= hevc::kVps) continue;
    const bool plain = !std::exchange(sequence_ended_, false) && byte_at(unit, 2) >> 6 == 0b10;
    role = type >= hevc::kFirstLeading && type <= hevc::kLastLeading        ? PacketRole::kLeading
           : plain && (type == hevc::kIdr || type == hevc::kIdrWithLeading) ? PacketRole::kKey
           : plain && type == hevc::kCra                                    ? PacketRole::kOpenKey
                                                                            : PacketRole::kOther;
  }
  return role.value_or(PacketRole::kOther);
}

// A key frame that is shown at once replaces every reference.
PacketRole CutFinder::classify_av1(std::string_view packet) {
  while (!packet.empty()) {
    const int header = byte_at(packet, 0);
    const int type = header >> 3 & 0xf;
    packet.remove_prefix(std::min<size_t>((header & 4) != 0 ? 2 : 1, packet.size()));
    const std::optional<uint64_t> size = (header & 2) != 0 ? take_size(packet) : packet.size();
    if (!size || *size > packet.size()) {
      give_up();
      break;
    }
    if (type == av1::kSequenceHeader) {
      see_setting(type, packet.substr(0, *size));
      // A still picture's frame header may lack the flags that are read below.
      if ((byte_at(packet, 0) & 0x10) != 0) give_up();
    }
    if (type == av1::kFrameHeader || type == av1::kFrame) {
      return byte_at(packet, 0) >> 4 == 0b0001 ? PacketRole::kKey : PacketRole::kOther;
    }
    packet.remove_prefix(*size);
  }
  return PacketRole::kOther;
}

}  // namespace isobit::media
