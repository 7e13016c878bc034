#include "media/ffmpeg.h"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <set>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/library.h"
#include "media/decoding/compressed.h"
#include "media/ffmpeg_log.h"

namespace isobit::media {
namespace {

std::atomic<bool> wants_log = false;
thread_local LogScope* current_scope = nullptr;

// Other code in the process may keep anything in a decoder's `opaque`.
struct DecoderLogs {
  std::mutex mutex;
  std::set<void*> living;
};

// It is never destroyed, since a host's threads may still log while the process exits.
DecoderLogs& decoder_logs() {
  static auto* const logs = new DecoderLogs;
  return *logs;
}

bool hear_decoder(void* context, std::string_view message) {
  if (context == nullptr || *static_cast<const AVClass**>(context) != av().avcodec_get_class()) return false;
  void* log = static_cast<AVCodecContext*>(context)->opaque;
  const std::lock_guard lock(decoder_logs().mutex);
  if (!decoder_logs().living.contains(log)) return false;
  if (message.starts_with("concealing ") || message.starts_with("slice CRC mismatch"))
    static_cast<DecoderLog*>(log)->concealed = true;
  return true;
}

// Whether the message is about our own work.
bool hear(void* context, int level, const char* format, va_list arguments) {
  const bool of_our_decoder = hear_decoder(context, format);
  // The higher bits of a level hold a colour.
  if (current_scope != nullptr && (level & 0xff) <= AV_LOG_ERROR) {
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    current_scope->hear(context, text.data());
  }
  return of_our_decoder || current_scope != nullptr;
}

void on_log(void* context, int level, const char* format, va_list arguments) {
  hear(context, level, format, arguments);
}

void filter_vlog(void* context, int level, const char* format, va_list arguments) {
  if (!hear(context, level, format, arguments)) av().av_vlog(context, level, format, arguments);
}

void filter_log(void* context, int level, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  filter_vlog(context, level, format, arguments);
  va_end(arguments);
}

Ffmpeg load() {
  const Library avutil("libavutil.so." AV_STRINGIFY(LIBAVUTIL_VERSION_MAJOR));
  const Library avcodec("libavcodec.so." AV_STRINGIFY(LIBAVCODEC_VERSION_MAJOR));
  const Library avformat("libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR));
  Ffmpeg functions;
#define ISOBIT_BIND(library, name) library.bind(functions.name, #name);
  ISOBIT_FFMPEG_FUNCTIONS(ISOBIT_BIND)
#undef ISOBIT_BIND
  // Some damage shows only in the log. Its one callback may be the host program's, and FFmpeg cannot say what
  // that is, so the messages are heard on their way to it.
  if (wants_log) return functions;
  for (const Library* library : {&avcodec, &avformat}) {
    library->redirect("av_log", filter_log);
    library->redirect("av_vlog", filter_vlog);
  }
  functions.av_log = filter_log;
  return functions;
}

// The coarsest of ours that loses nothing.
Chroma chroma_of(const AVPixFmtDescriptor& descriptor) {
  if (descriptor.nb_components < 3) return Chroma::k400;
  if (descriptor.log2_chroma_w == 0) return Chroma::k444;
  return descriptor.log2_chroma_h == 0 ? Chroma::k422 : Chroma::k420;
}

}  // namespace

const Ffmpeg& av() {
  static const Ffmpeg functions = load();
  static std::once_flag log_taken;
  if (wants_log) std::call_once(log_taken, functions.av_log_set_callback, on_log);
  return functions;
}

void take_ffmpeg_log() { wants_log = true; }

std::string why_no_ffmpeg() {
  try {
    av();
    return "";
  } catch (const Error& error) {
    // FFmpeg 5 has libavcodec 59, and each version adds one.
    constexpr int kVersion = LIBAVCODEC_VERSION_MAJOR - 54;
    return fmt::format(
        "{}; this isobit was built for FFmpeg {}, so install that version's shared libraries, or build "
        "isobit with the FFmpeg that you have",
        error.what(), kVersion);
  }
}

LogScope::LogScope(const AVFormatContext* only) : only_(only), outer_(std::exchange(current_scope, this)) {}

LogScope::~LogScope() { current_scope = outer_; }

void LogScope::hear(const void* context, const char* text) {
  if (!first_error_.empty() || (only_ != nullptr && context != only_)) return;
  first_error_ = text;
  std::ranges::replace_if(
      first_error_, [](char c) { return c < ' ' || c > '~'; }, ' ');
  first_error_.erase(first_error_.find_last_not_of(" .!") + 1);
  if (only_ != nullptr) position_ = only_->pb->pos - (only_->pb->buf_end - only_->pb->buf_ptr);
}

std::string LogScope::cause(int code) const {
  if (!first_error_.empty()) return first_error_;
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av().av_strerror(code, text.data(), text.size());
  return text.data();
}

DecoderLog::DecoderLog() {
  const std::lock_guard lock(decoder_logs().mutex);
  decoder_logs().living.insert(this);
}

DecoderLog::~DecoderLog() {
  const std::lock_guard lock(decoder_logs().mutex);
  decoder_logs().living.erase(this);
}

std::string name_of(int pixel_format) {
  const AVPixFmtDescriptor* descriptor = av().av_pix_fmt_desc_get(static_cast<AVPixelFormat>(pixel_format));
  return descriptor != nullptr ? descriptor->name : "unknown";
}

std::optional<Layout> layout_of(int pixel_format) {
  constexpr uint64_t kRefused =
      AV_PIX_FMT_FLAG_BITSTREAM | AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_BAYER | AV_PIX_FMT_FLAG_FLOAT;
  const AVPixFmtDescriptor* descriptor = av().av_pix_fmt_desc_get(static_cast<AVPixelFormat>(pixel_format));
  if (descriptor == nullptr || (descriptor->flags & kRefused) != 0) return std::nullopt;
  // FFmpeg 5.1 has no flag for CIE XYZ.
  if (std::string_view(descriptor->name).starts_with("xyz")) return std::nullopt;
  if ((descriptor->flags & AV_PIX_FMT_FLAG_PAL) != 0) {
    return Layout{descriptor->name, Chroma::k444, 8, false, {{}}, true, true};
  }
  const int depth = descriptor->comp[0].depth;
  if (depth < 8) return std::nullopt;

  Layout layout{
      descriptor->name, chroma_of(*descriptor), depth, (descriptor->flags & AV_PIX_FMT_FLAG_BE) != 0, {}};
  layout.rgb = (descriptor->flags & AV_PIX_FMT_FLAG_RGB) != 0;
  if (layout.chroma != Chroma::k400) {
    layout.repeat_x = descriptor->log2_chroma_w - layout.format(0, 0).shift_x(1);
    layout.repeat_y = descriptor->log2_chroma_h - layout.format(0, 0).shift_y(1);
  }
  // Packed 4:1:1 has no even step from sample to sample.
  if (layout.repeats_chroma() && (descriptor->flags & AV_PIX_FMT_FLAG_PLANAR) == 0) return std::nullopt;
  for (const AVComponentDescriptor& component : std::span(descriptor->comp, descriptor->nb_components)) {
    if (component.depth != depth || component.shift + depth > (depth > 8 ? 16 : 8)) return std::nullopt;
    layout.components.push_back({component.plane, component.step, component.offset, component.shift});
  }
  return layout;
}

const void* side_data(const AVStream& stream, AVPacketSideDataType type, size_t least_bytes) {
#if ISOBIT_CODED_SIDE_DATA
  const AVPacketSideData* side = av().av_packet_side_data_get(stream.codecpar->coded_side_data,
                                                              stream.codecpar->nb_coded_side_data, type);
  return side != nullptr && side->size >= least_bytes ? side->data : nullptr;
#else
  size_t size = 0;
  const uint8_t* data = av().av_stream_get_side_data(&stream, type, &size);
  return size >= least_bytes ? data : nullptr;
#endif
}

Layout supported_layout(const Input& input, int pixel_format) {
  std::optional<Layout> layout = layout_of(pixel_format);
  if (!layout)
    input.fail("the pixel format {} is not supported: {}", name_of(pixel_format), kSupportedFormats);
  return std::move(*layout);
}

StoredPlanes planes_of(const AVFrame& decoded) {
  StoredPlanes stored;
  for (size_t plane = 0; plane < stored.size(); ++plane) {
    stored[plane] = {reinterpret_cast<const std::byte*>(decoded.data[plane]), decoded.linesize[plane]};
  }
  return stored;
}

Layout ffmpeg_layout(const std::string& name) {
  if (const std::string reason = why_no_ffmpeg(); !reason.empty()) {
    throw UsageError("--pixel-format {} needs FFmpeg's libraries: {}", name, reason);
  }
  const AVPixelFormat pixel_format = av().av_get_pix_fmt(name.c_str());
  if (pixel_format == AV_PIX_FMT_NONE) {
    throw UsageError("--pixel-format {} is unknown; give 400, 420, 422, 444 or an FFmpeg name", name);
  }
  std::optional<Layout> layout = layout_of(pixel_format);
  if (!layout) throw UsageError("--pixel-format {} is not supported: {}", name, kSupportedFormats);
  if (layout->palette) throw UsageError("--pixel-format {} is not supported: raw video has no palette", name);
  return std::move(*layout);
}

bool ffmpeg_recognises(Input& input) {
  if (!why_no_ffmpeg().empty()) return false;
  std::string head(input.peek(1 << 16));
  AVProbeData data{};
  data.filename = "";
  data.buf_size = static_cast<int>(head.size());
  head.append(AVPROBE_PADDING_SIZE, '\0');
  data.buf = reinterpret_cast<unsigned char*>(head.data());
  int score = 0;
  return av().av_probe_input_format3(&data, 1, &score) != nullptr && score >= AVPROBE_SCORE_EXTENSION;
}

}  // namespace isobit::media
