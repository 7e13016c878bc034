// Stills that FFmpeg's codecs decode. No demuxer is used, since finding the streams would decode each twice.
#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "media/decoding/compressed.h"
#include "media/decoding/decoder.h"
#include "media/ffmpeg.h"
#include "media/input_source.h"
#include "media/stills/alpha.h"
#include "media/stills/light.h"
#include "media/stills/still.h"
#include "media/stills/tags.h"

namespace isobit::media {
namespace {

using namespace std::string_view_literals;

struct Kind {
  AVCodecID codec;
  std::string_view start;
  size_t offset = 0;
};

constexpr size_t kSignatureBytes = 16;
constexpr auto kKinds = std::to_array<Kind>({
    {AV_CODEC_ID_PNG, "\x89PNG\r\n\x1a\n"},
    {AV_CODEC_ID_MJPEG, "\xff\xd8\xff"},
    {AV_CODEC_ID_WEBP, "WEBPVP8", 8},
    {AV_CODEC_ID_TIFF, "II*\0"sv},
    {AV_CODEC_ID_TIFF, "MM\0*"sv},
    {AV_CODEC_ID_TIFF, "II+\0"sv},
    {AV_CODEC_ID_TIFF, "MM\0+"sv},
    {AV_CODEC_ID_BMP, "BM"},
    {AV_CODEC_ID_PBM, "P1"},
    {AV_CODEC_ID_PGM, "P2"},
    {AV_CODEC_ID_PPM, "P3"},
    {AV_CODEC_ID_PBM, "P4"},
    {AV_CODEC_ID_PGM, "P5"},
    {AV_CODEC_ID_PPM, "P6"},
    {AV_CODEC_ID_PAM, "P7"},
    {AV_CODEC_ID_QOI, "qoif"},
    {AV_CODEC_ID_JPEGXL, "\xff\x0a"},
    {AV_CODEC_ID_JPEGXL, "JXL \r\n\x87\n", 4},
    {AV_CODEC_ID_JPEG2000, "jP  \r\n\x87\n", 4},
});

std::string_view side_data(const AVFrame& frame, AVFrameSideDataType type) {
  const AVFrameSideData* side = av().av_frame_get_side_data(&frame, type);
  return side != nullptr ? std::string_view(reinterpret_cast<const char*>(side->data), side->size) : "";
}

Frame expand_bits(const AVFrame& decoded) {
  const int white = decoded.format == AV_PIX_FMT_MONOBLACK ? 1 : 0;
  Frame frame = FramePool({decoded.width, decoded.height, Chroma::k400, 8, kStillColour}).take();
  for (int y = 0; y < decoded.height; ++y) {
    const uint8_t* bits = decoded.data[0] + ptrdiff_t{y} * decoded.linesize[0];
    std::byte* row = frame.writable_row(0, y);
    for (int x = 0; x < decoded.width; ++x)
      row[x] = (bits[x / 8] >> (7 - x % 8) & 1) == white ? std::byte{255} : std::byte{0};
  }
  return frame;
}

Still unpack(Owned<AVFrame> decoded, const Input& input) {
  check_size(input, decoded->width, decoded->height);
  if (decoded->format == AV_PIX_FMT_MONOBLACK || decoded->format == AV_PIX_FMT_MONOWHITE)
    return {.frame = expand_bits(*decoded), .pixel_format = name_of(decoded->format)};
  const Layout layout = supported_layout(input, decoded->format);
  Format format = layout.format(decoded->width, decoded->height);
  // Only Y'CbCr may have the limited range, as lossy WebP does.
  const bool full_range =
      format.colour.full_range || format.planes() == 1 || decoded->color_range == AVCOL_RANGE_JPEG;
  format.colour = kStillColour;
  format.colour.full_range = full_range;
  if (layout.rgb) format.colour.matrix = Colour::Matrix::kRgb;

  const StoredPlanes stored = planes_of(*decoded);
  Still still{.frame = {}, .pixel_format = layout.name};
  if (layout.repeats_chroma()) still.conversions.push_back(layout.describe_repeat());
  still.alpha = alpha_of(layout, stored, format);
  if (layout.is_planar()) {
    still.frame = frame_of(format, stored, std::move(decoded));
  } else {
    still.frame = FramePool(format).take();
    layout.unpack(stored, format.planes(), still.frame);
  }
  return still;
}

class Pictures {
 public:
  Pictures(Input& input, AVCodecID codec, bool single)
      : input_(input), codec_(codec), parser_(single ? nullptr : av().av_parser_init(codec)) {
    if (parser_) parsed_ = own(av().avcodec_alloc_context3(av().avcodec_find_decoder(codec)));
  }

  std::optional<Still> next() {
    std::string file = parser_ ? split() : read_whole(input_);
    if (file.empty()) return std::nullopt;
    const StillTags tags(file, input_);
    const int64_t bytes = std::ssize(file);
    Owned<AVFrame> decoded = decode(std::move(file));
    const std::string profile(side_data(*decoded, AV_FRAME_DATA_ICC_PROFILE));
    const AVRational aspect = decoded->sample_aspect_ratio;
    const int primaries = decoded->color_primaries;
    const int transfer = decoded->color_trc;

    Still still = unpack(std::move(decoded), input_);
    still.bytes = bytes;
    still.codec = av().avcodec_get_name(codec_);
    if (aspect.num > 0 && aspect.den > 0) still.sample_aspect = av_q2d(aspect);
    if (codec_ == AV_CODEC_ID_JPEGXL) follow_code_points(still.colour(), primaries, transfer);
    tags.apply(still, profile, input_);
    return still;
  }

 private:
  // The bytes of the next picture, or none at the end.
  std::string split() {
    constexpr int kChunk = 1 << 16;
    for (;;) {
      if (unparsed_.empty()) {
        chunk_.assign(kChunk + AV_INPUT_BUFFER_PADDING_SIZE, 0);
        unparsed_ = std::span(chunk_).first(input_.read_some(chunk_.data(), kChunk));
      }
      const bool ended = unparsed_.empty();
      uint8_t* picture = nullptr;
      int size = 0;
      unparsed_ = unparsed_.subspan(
          av().av_parser_parse2(parser_.get(), parsed_.get(), &picture, &size, unparsed_.data(),
                                static_cast<int>(unparsed_.size()), AV_NOPTS_VALUE, AV_NOPTS_VALUE, 0));
      if (size > 0 || ended) return {picture, picture + size};
    }
  }

  Owned<AVFrame> decode(std::string file) {
    const Owned<AVCodecContext> codec = open_picture_codec(input_, codec_);
    const Owned<AVPacket> packet = own(av().av_packet_alloc());
    packet->size = static_cast<int>(file.size());
    file.append(AV_INPUT_BUFFER_PADDING_SIZE, '\0');
    packet->data = reinterpret_cast<uint8_t*>(file.data());
    Owned<AVFrame> frame = own(av().av_frame_alloc());
    const LogScope log;
    int code = av().avcodec_send_packet(codec.get(), packet.get());
    if (code >= 0) code = av().avcodec_receive_frame(codec.get(), frame.get());
    if (code < 0) {
      if (codec->width > 0 && codec->height > 0) check_size(input_, codec->width, codec->height);
      require_room_to_decode(input_, *codec);
      throw DeadEnd(
          "cannot be decoded as {}: truncated, damaged, or of a kind that FFmpeg does not read ({})",
          av().avcodec_get_name(codec_), log.cause(code));
    }
    if (is_concealed(*frame)) input_.damaged("damaged: the decoder had to conceal errors");
    return frame;
  }

  Input& input_;
  AVCodecID codec_;
  Owned<AVCodecParserContext> parser_;
  Owned<AVCodecContext> parsed_;
  std::vector<uint8_t> chunk_;
  std::span<const uint8_t> unparsed_;
};

}  // namespace

StillDecoder ffmpeg_still_decoder(Input& input, bool single) {
  const std::string head(input.peek(kSignatureBytes));
  const auto* const kind = std::ranges::find_if(kKinds, [&](const Kind& known) {
    return head.size() > known.offset && std::string_view(head).substr(known.offset).starts_with(known.start);
  });
  if (kind == kKinds.end() || is_animated_png(input)) return nullptr;
  require_ffmpeg(input);
  return [pictures = std::make_shared<Pictures>(input, kind->codec, single)] { return pictures->next(); };
}

}  // namespace isobit::media
