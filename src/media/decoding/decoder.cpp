#include "media/decoding/decoder.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "base/shortage.h"
#include "media/hardware/hardware.h"

namespace isobit::media {
namespace {

// FFmpeg advises no more, and each holds frames of its own.
constexpr int kMaxDecoderThreads = 16;
// More packets than any decoder takes ahead of a frame.
constexpr size_t kMaxLead = 256;

// Only AV1 defines its grain exactly. That of other codecs differs between FFmpeg's versions.
void set_film_grain(const Input& input, AVCodecContext& codec, bool wanted) {
  const bool av1 = codec.codec_id == AV_CODEC_ID_AV1;
  if (av1 && wanted) return;
  if (av1 && std::string_view(codec.codec->name) != "libdav1d") {
    input.fail("--no-film-grain needs an FFmpeg that decodes AV1 with libdav1d");
  }
  codec.export_side_data |= AV_CODEC_EXPORT_DATA_FILM_GRAIN;
}

// At 10 bits, ringing around white passes 16 bits between the two passes of the inverse transform. FFmpeg's
// x86 code saturates there, and its C code wraps. Limited range leaves room.
void refuse_wrapping_dnx(const Input& input, const AVCodecContext& codec, const AVFrame& frame) {
  if (codec.codec_id != AV_CODEC_ID_DNXHD || codec.bits_per_raw_sample != 10) return;
  if (frame.format != AV_PIX_FMT_GBRP10 && frame.color_range != AVCOL_RANGE_JPEG) return;
  const std::unique_ptr<AVDCT, decltype(av().av_free)> transform(av().avcodec_dct_alloc(), av().av_free);
  if (!transform) throw std::bad_alloc();
  transform->idct_algo = codec.idct_algo;
  transform->bits_per_sample = codec.bits_per_raw_sample;
  if (av().avcodec_dct_init(transform.get()) < 0) throw std::bad_alloc();
  alignas(64) std::array<int16_t, 64> block = {8 * 1050};  // It is flat, and a little above white.
  transform->idct(block.data());
  if (block[0] > 0) return;
  input.fail(
      "full-range and RGB 10-bit DNxHD or DNxHR cannot be scored on this processor, where FFmpeg decodes "
      "white as black; score it on x86-64, or convert it there to a lossless codec");
}

void set_exact(AVCodecContext& codec, const Input& input) {
  // Without UNALIGNED, how much is cropped on the left depends on the processor's vectors.
  codec.flags |= AV_CODEC_FLAG_BITEXACT | AV_CODEC_FLAG_UNALIGNED;
  // The older codecs leave the inverse transform open, and the default differs between processors.
  codec.idct_algo = FF_IDCT_SIMPLE;
  // These two pass over errors unless told to stop; others mark what they conceal. EXPLODE is not for
  // all: it refuses H.264 that starts in an open GOP, and aborts FFmpeg 5.1's threaded MPEG-4 decoder.
  const bool explode = codec.codec_id == AV_CODEC_ID_HEVC || codec.codec_id == AV_CODEC_ID_MJPEG;
  codec.err_recognition = AV_EF_CRCCHECK | (explode && !input.allows_damage() ? AV_EF_EXPLODE : 0);
}

// WebM holds the alpha of VP8 and VP9 as a second stream in each block, which only libvpx's decoders read.
const AVCodec* software_decoder(const Input& input, const AVStream& stream) {
  const AVCodecID id = stream.codecpar->codec_id;
  const AVDictionaryEntry* mode = av().av_dict_get(stream.metadata, "alpha_mode", nullptr, 0);
  const bool has_alpha = mode != nullptr && std::string_view(mode->value) == "1";
  if (!has_alpha || (id != AV_CODEC_ID_VP8 && id != AV_CODEC_ID_VP9)) return av().avcodec_find_decoder(id);
  const AVCodec* decoder = av().avcodec_find_decoder_by_name(id == AV_CODEC_ID_VP8 ? "libvpx" : "libvpx-vp9");
  if (decoder == nullptr)
    input.fail("reading its alpha needs an FFmpeg with libvpx, and this machine's has none");
  return decoder;
}

}  // namespace

void require_room_to_decode(const Input& input, const AVCodecContext& codec) {
  // A few pictures, and the decoder's tables for them.
  const uint64_t bytes =
      uint64_t{12} * std::clamp(codec.width, 0, kMaxDimension) * std::clamp(codec.height, 0, kMaxDimension);
  if (bytes > available_memory())
    run_out_of_memory(bytes,
                      fmt::format("{}: decoding a frame of {}x{}", input.name(), codec.width, codec.height));
}

Owned<AVCodecContext> open_codec(Input& input, const AVStream& stream, const CodecOptions& options,
                                 HardwareSession* session, DamageWatch& watch) {
  const AVCodecParameters& parameters = *stream.codecpar;
  const char* name = av().avcodec_get_name(parameters.codec_id);
  const AVCodec* decoder =
      session != nullptr ? session->find_decoder(parameters.codec_id) : software_decoder(input, stream);
  if (decoder == nullptr) input.fail("cannot be decoded: FFmpeg has no decoder for its codec ({})", name);

  const LogScope log;
  Owned<AVCodecContext> codec = own(av().avcodec_alloc_context3(decoder));
  if (av().avcodec_parameters_to_context(codec.get(), &parameters) < 0) throw std::bad_alloc();
  codec->pkt_timebase = stream.time_base;
  // How damage is concealed depends on the timing of the threads.
  codec->thread_count = input.allows_damage() ? 1 : std::min(options.threads, kMaxDecoderThreads);
  set_exact(*codec, input);
  watch.attach(*codec, parameters);
  if (session != nullptr) {
    // Each further thread would take one of NVDEC's 32 surfaces, and only parse headers.
    codec->thread_count = 1;
    // FFmpeg marks nothing as concealed here, and the CPU takes over what is refused.
    codec->err_recognition |= AV_EF_EXPLODE;
    // FFmpeg cannot crop a surface on the left or at the top. Grain is reported and not added.
    codec->apply_cropping = 0;
    codec->export_side_data |= AV_CODEC_EXPORT_DATA_FILM_GRAIN;
    session->attach(*codec);
  } else {
    set_film_grain(input, *codec, options.film_grain);
  }
  if (const int code = av().avcodec_open2(codec.get(), decoder, nullptr); code < 0) {
    if (session == nullptr) require_room_to_decode(input, *codec);
    if (session == nullptr && (code == AVERROR(ENOMEM) || code == AVERROR(EAGAIN)))
      throw MemoryError(input.name() +
                        ": cannot start its decoder: out of memory, or at the limit of threads");
    input.fail("cannot be decoded as {}: {}", name, log.cause(code));
  }
  return codec;
}

Owned<AVCodecContext> open_picture_codec(const Input& input, AVCodecID id) {
  const AVCodec* decoder = av().avcodec_find_decoder(id);
  if (decoder == nullptr) {
    input.fail("reading it needs an FFmpeg with a decoder for {}, and this machine's has none",
               av().avcodec_get_name(id));
  }
  Owned<AVCodecContext> codec = own(av().avcodec_alloc_context3(decoder));
  set_exact(*codec, input);
  if (av().avcodec_open2(codec.get(), decoder, nullptr) < 0) throw std::bad_alloc();
  return codec;
}

bool is_interlaced(const AVFrame& frame) { return fields_of(frame) != Fields::kProgressive; }

bool is_key(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_KEY
  return (frame.flags & AV_FRAME_FLAG_KEY) != 0;
#else
  return frame.key_frame != 0;
#endif
}

Fields fields_of(const AVFrame& frame) {
#ifdef AV_FRAME_FLAG_INTERLACED
  const bool interlaced = (frame.flags & AV_FRAME_FLAG_INTERLACED) != 0;
  const bool top_first = (frame.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0;
#else
  const bool interlaced = frame.interlaced_frame != 0;
  const bool top_first = frame.top_field_first != 0;
#endif
  return !interlaced ? Fields::kProgressive : top_first ? Fields::kTopFirst : Fields::kBottomFirst;
}

bool is_concealed(const AVFrame& frame) {
  return frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0;
}

int reorder_delay(const AVCodecContext& codec) {
  return codec.codec_id == AV_CODEC_ID_H264 ? codec.has_b_frames : 0;
}

Decoder::Decoder(Input& input, Demuxer& demuxer, const CodecOptions& options)
    : input_(input),
      demuxer_(demuxer),
      codec_(open_codec(input, demuxer.stream(), options, nullptr, watch_)) {}

int Decoder::receive(AVFrame& frame) {
  int code = 0;
  while ((code = av().avcodec_receive_frame(codec_.get(), &frame)) == AVERROR(EAGAIN)) {
    const AVPacket* packet = demuxer_.next();
    if (packet != nullptr) {
      ledger_.add(*packet);
      watch_.count_packet(*codec_, *packet);
    }
    code = av().avcodec_send_packet(codec_.get(), packet);
    if (code < 0) break;
  }
  return code;
}

Decoded Decoder::next(int64_t index) {
  Owned<AVFrame> frame = own(av().av_frame_alloc());
  // A decoder that fails this often without taking a packet will not recover.
  constexpr int kMaxFailures = 100;
  for (int failures = 0; failures < kMaxFailures; ++failures) {
    const LogScope log;
    const size_t sent = ledger_.size();
    const int code = receive(*frame);
    const int64_t bytes = code == 0 ? ledger_.claim(frame->pts) : 0;
    // A packet's damage counts from the first frame that may depend on it, however far the threads have run
    // ahead. That frame may be shown before the packet's own, hence "near". Without times, it counts at once.
    const bool has_place = code == 0 ? frame->pts != AV_NOPTS_VALUE : code != AVERROR_EOF;
    const char* cause = watch_.take(has_place ? ledger_.size() : 0);
    if (cause == nullptr && code == 0 && is_concealed(*frame)) cause = DamageWatch::kConcealed;
    if (cause != nullptr || (code != 0 && code != AVERROR_EOF)) require_room_to_decode(input_, *codec_);
    if (cause != nullptr) input_.damaged("damaged near frame {}: {}", index, cause);
    if (code == 0 && index == 0) refuse_wrapping_dnx(input_, *codec_, *frame);
    if (code == 0) return {std::move(frame), nullptr, bytes};
    if (code == AVERROR_EOF) break;
    input_.damaged("damaged near frame {}, which cannot be decoded: {}", index, log.cause(code));
    if (ledger_.size() > sent) failures = 0;
  }
  return {};
}

void ByteLedger::add(const AVPacket& packet) {
  unclaimed_.push_back({packet.pts, packet.size, (packet.flags & AV_PKT_FLAG_DISCARD) != 0});
}

// It claims no packet that the decoder may not have been sent yet, so the threads change nothing.
int64_t ByteLedger::claim(int64_t time) {
  size_t count = !unclaimed_.empty() && unclaimed_.front().time == AV_NOPTS_VALUE ? 1 : 0;
  for (size_t i = 0; i < std::min(unclaimed_.size(), kMaxLead); ++i) {
    if (unclaimed_[i].time != AV_NOPTS_VALUE && unclaimed_[i].time == time) count = i + 1;
  }
  int64_t bytes = 0;
  for (; count > 0; --count, unclaimed_.pop_front()) overtaken_.push_back(unclaimed_.front());
  const bool are_stale = time == AV_NOPTS_VALUE || overtaken_.size() > kMaxLead;
  std::erase_if(overtaken_, [&](const Sent& sent) {
    const bool is_due = are_stale || sent.is_hidden || sent.time <= time;
    if (is_due) bytes += sent.bytes;
    return is_due;
  });
  return bytes;
}

void Decoder::restart() {
  av().avcodec_flush_buffers(codec_.get());
  ledger_ = {};
  watch_.restart();
}

}  // namespace isobit::media
