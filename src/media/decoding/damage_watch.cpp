#include "media/decoding/damage_watch.h"

#include <algorithm>

namespace isobit::media {

DamageWatch::DamageWatch() {
  for (Packet& packet : packets_) packet.watch = this;
}

void DamageWatch::attach(AVCodecContext& codec, const AVCodecParameters& parameters) {
  if (codec.codec_id != AV_CODEC_ID_H264 && codec.codec_id != AV_CODEC_ID_HEVC) return;
  syntax_ = syntax_of(parameters).value_or(syntax_);
  if (codec.codec_id == AV_CODEC_ID_H264) h264_.emplace(syntax_, configuration_of(parameters));
  codec.get_buffer2 = get_buffer;
#if LIBAVCODEC_VERSION_MAJOR < 60
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  codec.thread_safe_callbacks = 1;
#pragma GCC diagnostic pop
#endif
}

void DamageWatch::count_packet(AVCodecContext& codec, const AVPacket& packet) {
  const std::lock_guard lock(mutex_);
  Packet& record = packets_[sent_ % packets_.size()];
  record.number = sent_++;
  record.access = codec.codec_id == AV_CODEC_ID_HEVC ? access_of(syntax_, bytes_of(packet)) : Access::kOther;
  record.buffers = 0;
  if (h264_) {
    size_t size = 0;
    if (const uint8_t* renewed = av().av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &size))
      h264_.emplace(syntax_, std::string_view(reinterpret_cast<const char*>(renewed), size));
    if (h264_->skips(bytes_of(packet))) record.lacks_reference = true;
    record.allows_gaps = h264_->allows_gaps();
  }
  codec.opaque = static_cast<DecoderLog*>(&record);
}

void DamageWatch::restart() {
  take();
  sent_ = 0;
  if (h264_) h264_->restart();
}

int DamageWatch::get_buffer(AVCodecContext* codec, AVFrame* frame, int flags) {
  auto* packet = static_cast<Packet*>(static_cast<DecoderLog*>(codec->opaque));
  // FFmpeg 8 decodes HEVC's alpha as a second picture.
  const AVPixFmtDescriptor* format = av().av_pix_fmt_desc_get(codec->pix_fmt);
  const bool layered = format != nullptr && (format->flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
  if (packet != nullptr && !layered && packet->watch->lacks_reference(*packet, codec->codec_id))
    packet->lacks_reference = true;
  return av().avcodec_default_get_buffer2(codec, frame, flags);
}

bool DamageWatch::lacks_reference(Packet& packet, AVCodecID codec) {
  const std::lock_guard lock(mutex_);
  const bool made_up = ++packet.buffers > 1;
  // A stream may start at an open key. In HEVC it may also be spliced at one.
  if (codec == AV_CODEC_ID_H264 ? packet.number == 0 : packet.access == Access::kOpenKey) {
    key_lacks_past_ = made_up;
    return false;
  }
  // Whatever cut H.264 there may have dropped the key's leading pictures, which leaves a gap in the
  // numbering.
  if (codec == AV_CODEC_ID_H264)
    return made_up && !packet.allows_gaps && !(packet.number == 1 && key_lacks_past_);
  // At a start or a splice, the decoder skips the pictures that need the past, and so takes no buffer.
  return made_up || (packet.access == Access::kOpenLeading && key_lacks_past_);
}

const char* DamageWatch::take(size_t skipped) {
  const size_t size = packets_.size();
  const char* cause = nullptr;
  for (size_t age = std::min(skipped, size / 2); age < std::min(size, sent_); ++age) {
    Packet& packet = packets_[(sent_ - 1 - age) % size];
    if (packet.concealed.exchange(false)) cause = kConcealed;
    if (packet.lacks_reference.exchange(false)) cause = "a frame that others refer to is missing";
  }
  return cause;
}

}  // namespace isobit::media
