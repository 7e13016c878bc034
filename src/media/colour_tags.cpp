#include "media/colour_tags.h"

extern "C" {
#include <libavutil/dovi_meta.h>
}

namespace isobit::media {
namespace {

// FFmpeg numbers the first three as H.273 does.
ColourTags from_ffmpeg(AVColorSpace matrix, AVColorTransferCharacteristic transfer,
                       AVColorPrimaries primaries, AVColorRange range, AVChromaLocation location) {
  ColourTags tags = ColourTags::of_numbers(matrix, transfer, primaries);
  if (range == AVCOL_RANGE_MPEG || range == AVCOL_RANGE_JPEG) tags.full_range = range == AVCOL_RANGE_JPEG;
  if (location >= AVCHROMA_LOC_LEFT && location <= AVCHROMA_LOC_BOTTOM)
    tags.siting = static_cast<Colour::Siting>(location - AVCHROMA_LOC_LEFT);
  return tags;
}

}  // namespace

ColourTags tags_of(const AVStream& stream) {
  const AVCodecParameters& codec = *stream.codecpar;
  ColourTags tags = from_ffmpeg(codec.color_space, codec.color_trc, codec.color_primaries, codec.color_range,
                                codec.chroma_location);
  constexpr size_t kNeeded = offsetof(AVDOVIDecoderConfigurationRecord, dv_bl_signal_compatibility_id) + 1;
  const auto* dolby =
      static_cast<const AVDOVIDecoderConfigurationRecord*>(side_data(stream, AV_PKT_DATA_DOVI_CONF, kNeeded));
  // Profile 10 is AV1's, and holds the same pictures as profile 5 unless it names a compatible signal.
  if (dolby != nullptr &&
      (dolby->dv_profile == 5 || (dolby->dv_profile == 10 && dolby->dv_bl_signal_compatibility_id == 0))) {
    tags.matrix = Colour::Matrix::kIpt;
    tags.transfer = Colour::Transfer::kPq;
  }
  return tags;
}

ColourTags tags_of(const AVFrame& frame) {
  return from_ffmpeg(frame.colorspace, frame.color_trc, frame.color_primaries, frame.color_range,
                     frame.chroma_location);
}

}  // namespace isobit::media
