#include "media/joining/stored_tags.h"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include "media/decoding/decoding.h"
#include "media/joining/muxing.h"

namespace isobit::media {
namespace {

// The bitstream's data comes before the container's.
template <class Data>
const Data* find_data(const Decoding& decoding, AVFrameSideDataType in_frame,
                      AVPacketSideDataType in_stream) {
  const AVFrameSideData* side = av().av_frame_get_side_data(&decoding.first(), in_frame);
  if (side != nullptr && side->size >= sizeof(Data)) return reinterpret_cast<const Data*>(side->data);
  return static_cast<const Data*>(side_data(decoding.demuxer().stream(), in_stream, sizeof(Data)));
}

HdrMetadata read_hdr(const Decoding& decoding) {
  HdrMetadata hdr;
  const auto* display = find_data<AVMasteringDisplayMetadata>(
      decoding, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, AV_PKT_DATA_MASTERING_DISPLAY_METADATA);
  if (display != nullptr && display->has_primaries != 0 && display->has_luminance != 0) {
    Mastering& mastering = hdr.mastering.emplace();
    for (size_t i = 0; i < mastering.points.size(); ++i) {
      const AVRational* point = i < 3 ? display->display_primaries[i] : display->white_point;
      mastering.points[i] = {av_q2d(point[0]), av_q2d(point[1])};
    }
    mastering.brightest = av_q2d(display->max_luminance);
    mastering.darkest = av_q2d(display->min_luminance);
  }
  if (const auto* light = find_data<AVContentLightMetadata>(decoding, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL,
                                                            AV_PKT_DATA_CONTENT_LIGHT_LEVEL))
    hdr.light = {light->MaxCLL, light->MaxFALL};
  return hdr;
}

// Of the numbers that the file has, the first that means what a Source has made of them all.
template <class Tag>
int choose_number(std::optional<Tag> tag, std::optional<Tag> ColourTags::*member, int of_frame,
                  int of_stream) {
  if (!tag) return StoredTags::kUnspecified;
  for (const int number : {of_frame, of_stream}) {
    if (ColourTags::of_numbers(number, number, number).*member == tag) return number;
  }
  return static_cast<int>(*tag);
}

// A format for broadcasts may change its clock at any packet, and the limits are those by which FFmpeg tells
// that. In other formats a gap is meant, and only a key frame is sure to follow all that is stored before it.
std::optional<ClockBreak> find_clock_break(const std::string& path) {
  constexpr double kMostBack = 0.1;
  constexpr double kMostAhead = 10;
  Input input(path, {}, true);
  Demuxer demuxer(input, extension_of(path));
  demuxer.prefer_index();
  const bool is_broadcast = (demuxer.container().iformat->flags & AVFMT_TS_DISCONT) != 0;
  std::optional<ClockBreak> restart;
  std::optional<double> last;
  while (const AVPacket* packet = demuxer.next()) {
    const std::optional<double> now = demuxer.seconds(is_broadcast ? packet->dts : packet->pts);
    if (!now || (packet->flags & AV_PKT_FLAG_DISCARD) != 0) continue;
    const ClockBreak step{last.value_or(*now), *now};
    if (is_broadcast && step.to > step.from + kMostAhead) return step;
    const bool is_in_order = is_broadcast || (packet->flags & AV_PKT_FLAG_KEY) != 0;
    if (!restart && is_in_order && step.to < step.from - kMostBack) restart = step;
    last = is_in_order ? step.to : std::max(step.from, step.to);
  }
  return restart;
}

std::string tag_of(const AVStream& stream, const char* key) {
  const AVDictionaryEntry* tag = av().av_dict_get(stream.metadata, key, nullptr, 0);
  return tag != nullptr ? tag->value : "";
}

// FFmpeg shows as data a timecode's track, QuickTime's track of chapters, and a DVD's navigation packets.
bool is_bookkeeping(const AVCodecParameters& data, const AVFormatContext& file) {
  return data.codec_tag == MKTAG('t', 'm', 'c', 'd') || data.codec_id == AV_CODEC_ID_DVD_NAV ||
         (data.codec_tag == MKTAG('t', 'e', 'x', 't') && file.nb_chapters > 0);
}

void list_streams(const Demuxer& demuxer, StoredTags& tags) {
  using enum ExtraStream::Kind;
  const AVFormatContext& file = demuxer.container();
  for (const AVStream* stream : std::span(file.streams, file.nb_streams)) {
    const int index = stream->index;
    const std::string codec = av().avcodec_get_name(stream->codecpar->codec_id);
    switch (stream->codecpar->codec_type) {
      case AVMEDIA_TYPE_AUDIO:
        tags.stream_kinds += 'a';
        tags.audio_codecs.push_back(codec);
        break;
      case AVMEDIA_TYPE_SUBTITLE:
        tags.stream_kinds += 's';
        tags.subtitle_codecs.push_back(codec);
        break;
      case AVMEDIA_TYPE_ATTACHMENT:
        tags.stream_kinds += 't';
        tags.extras.push_back({kAttachment, index, codec, "the attachment " + tag_of(*stream, "filename")});
        break;
      case AVMEDIA_TYPE_VIDEO:
        tags.stream_kinds += 'v';
        if (index == demuxer.stream().index) break;
        if ((stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) {
          tags.extras.push_back({kCover, index, codec, fmt::format("the cover art in stream {}", index)});
        } else {
          tags.extras.push_back({kVideo, index, codec, fmt::format("video stream {}", index)});
        }
        break;
      default:
        tags.stream_kinds += 'd';
        if (!is_bookkeeping(*stream->codecpar, file))
          tags.extras.push_back({kData, index, codec, fmt::format("data stream {}", index)});
    }
  }
}

}  // namespace

Ratio Ratio::near(double value, int most) {
  const AVRational ratio = muxing().av_d2q(value, most);
  return {ratio.num, ratio.den};
}

StoredTags read_stored_tags(const std::string& path, const StreamInfo& info) {
  StoredTags tags;
  AVFrame frame{};
  AVCodecParameters stream{};
  if (info.compressed && !info.still) {
    Input input(path, {}, true);
    const Decoding decoding(input, extension_of(path), {});
    const Demuxer& demuxer = decoding.demuxer();
    frame = decoding.first();
    stream = *demuxer.stream().codecpar;
    tags.hdr = read_hdr(decoding);
    const AVFormatContext& file = demuxer.container();
    tags.file_start =
        file.start_time != AV_NOPTS_VALUE ? static_cast<double>(file.start_time) / AV_TIME_BASE : 0;
    const std::optional<double> start = demuxer.seconds(decoding.first());
    tags.video_start = start.value_or(tags.file_start);
    if (start) tags.tick = {demuxer.stream().time_base.num, demuxer.stream().time_base.den};
    list_streams(demuxer, tags);
    tags.timecode = demuxer.timecode();
    for (const char* key : {"language", "title"}) {
      if (const std::string value = tag_of(demuxer.stream(), key); !value.empty())
        tags.video_labels.push_back(fmt::format("{}={}", key, value));
    }
    tags.clock_break = find_clock_break(path);
  }
  const ColourTags stated = ColourTags::of(info.format.colour, info.stated);
  tags.matrix = choose_number(stated.matrix, &ColourTags::matrix, frame.colorspace, stream.color_space);
  tags.transfer = choose_number(stated.transfer, &ColourTags::transfer, frame.color_trc, stream.color_trc);
  tags.primaries =
      choose_number(stated.primaries, &ColourTags::primaries, frame.color_primaries, stream.color_primaries);
  return tags;
}

}  // namespace isobit::media
