#include "media/decoding/cuts.h"

#include <algorithm>
#include <utility>

namespace isobit::media {
namespace {

using cmaf::byte_at;

// The types of units, from table 7-1 of H.264 and of HEVC, and from section 6.2.2 of AV1.
constexpr int kH264Sei = 6, kH264Sps = 7, kH264Pps = 8;
constexpr int kHevcFirstIdr = 19, kHevcVps = 32, kHevcPps = 34, kHevcEndOfSequence = 36,
              kHevcEndOfStream = 37;
constexpr int kAv1SequenceHeader = 1;

std::string_view view(const uint8_t* data, int size) {
  return {reinterpret_cast<const char*>(data), static_cast<size_t>(size)};
}

std::optional<cmaf::Codec> codec_of(AVCodecID id) {
  if (id == AV_CODEC_ID_H264) return cmaf::Codec::kH264;
  if (id == AV_CODEC_ID_HEVC) return cmaf::Codec::kHevc;
  if (id == AV_CODEC_ID_AV1) return cmaf::Codec::kAv1;
  return id == AV_CODEC_ID_VP9 ? std::optional(cmaf::Codec::kVp9) : std::nullopt;
}

}  // namespace

std::string_view bytes_of(const AVPacket& packet) { return view(packet.data, packet.size); }

std::string_view configuration_of(const AVCodecParameters& parameters) {
  return view(parameters.extradata, parameters.extradata_size);
}

std::optional<cmaf::Syntax> syntax_of(const AVCodecParameters& parameters) {
  const std::optional<cmaf::Codec> codec = codec_of(parameters.codec_id);
  if (!codec) return std::nullopt;
  // It may be an avcC or hvcC record of ISO/IEC 14496-15.
  const std::string_view record = configuration_of(parameters);
  const size_t length_bytes = (byte_at(record, codec == cmaf::Codec::kH264 ? 4 : 21) & 3) + 1;
  return cmaf::Syntax{*codec, byte_at(record, 0) == 1 ? length_bytes : 0};
}

// A packet of several frames ends with the marker of their index.
bool is_hidden_vp9(std::string_view packet) {
  return (cmaf::vp9_flags(packet) & 0b101) == 0 && byte_at(packet, packet.size() - 1) >> 5 != 0b110;
}

bool CutFinder::knows(AVCodecID codec) { return codec_of(codec).has_value(); }

CutFinder::CutFinder(const AVCodecParameters& parameters)
    : syntax_(syntax_of(parameters).value_or(cmaf::Syntax{})),
      extradata_(configuration_of(parameters)),
      lost_(!knows(parameters.codec_id)) {}

Access CutFinder::classify(std::string_view packet) {
  std::optional<Access> access;
  bool may_cut = false;
  cmaf::Units units(syntax_, packet);
  while (const std::optional<cmaf::Unit> unit = units.next()) {
    see(*unit);
    if (access || !unit->picture) continue;
    access = unit->picture;
    may_cut = may_cut_at(*unit);
  }
  lost_ |= units.overran();
  first_ = false;
  if (access == Access::kLeading || access == Access::kOpenLeading) return Access::kLeading;
  return may_cut && !lost_ ? access.value_or(Access::kOther) : Access::kOther;
}

void CutFinder::see(const cmaf::Unit& unit) {
  const int type = unit.type;
  if (syntax_.codec == cmaf::Codec::kH264) {
    // FFmpeg follows the faults of the version of x264 that a message names.
    const bool names_x264 = type == kH264Sei && unit.bytes.find("x264 - core") != std::string_view::npos;
    if (type == kH264Sps || type == kH264Pps || names_x264) see_setting(unit);
  } else if (syntax_.codec == cmaf::Codec::kHevc) {
    if (type >= kHevcVps && type <= kHevcPps) see_setting(unit);
    sequence_ended_ |= type == kHevcEndOfSequence || type == kHevcEndOfStream;
  } else if (syntax_.codec == cmaf::Codec::kAv1 && type == kAv1SequenceHeader) {
    see_setting(unit);
    lost_ |= (byte_at(unit.bytes, 0) & 0x10) != 0;  // It is a still picture.
  }
}

// A later one must repeat what is in force: the first packet's, or failing those the container's.
void CutFinder::see_setting(const cmaf::Unit& unit) {
  if (first_) return settings_.push_back({unit.type, std::string(unit.bytes)});
  const bool repeats = std::ranges::count(settings_, unit.type, &Setting::type) > 0
                           ? std::ranges::count(settings_, unit.bytes, &Setting::bytes) > 0
                           : extradata_.find(unit.bytes) != std::string::npos;
  if (!repeats) give_up();
}

// A key of VP9 must be shown. One of HEVC must not make the decoder drop the pictures that wait to be shown,
// as does a broken link, no_output_of_prior_pics_flag, or the end of a sequence before it.
bool CutFinder::may_cut_at(const cmaf::Unit& picture) {
  if (syntax_.codec == cmaf::Codec::kVp9) return (cmaf::vp9_flags(picture.bytes) & 1) != 0;
  if (syntax_.codec != cmaf::Codec::kHevc) return true;
  return !std::exchange(sequence_ended_, false) && picture.type >= kHevcFirstIdr &&
         byte_at(picture.bytes, 2) >> 6 == 0b10;
}

}  // namespace isobit::media
