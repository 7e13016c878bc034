// FFmpeg's functions, loaded on first use: linking them costs every run a tenth of a second.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavcodec/avdct.h>
#include <libavformat/avformat.h>
#include <libavutil/hwcontext.h>
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
}

#include "media/containers/input.h"
#include "media/layout.h"

// FFmpeg 6.1 moved a stream's side data into its codec parameters.
#define ISOBIT_CODED_SIDE_DATA (LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 15, 100))
#if ISOBIT_CODED_SIDE_DATA
#define ISOBIT_FFMPEG_SIDE_DATA(X) X(avcodec, av_packet_side_data_get)
#else
#define ISOBIT_FFMPEG_SIDE_DATA(X) X(avformat, av_stream_get_side_data)
#endif

#define ISOBIT_FFMPEG_FUNCTIONS(X)              \
  X(avutil, av_buffer_ref)                      \
  X(avutil, av_buffer_unref)                    \
  X(avutil, av_dict_get)                        \
  X(avutil, av_frame_alloc)                     \
  X(avutil, av_frame_clone)                     \
  X(avutil, av_frame_copy_props)                \
  X(avutil, av_frame_free)                      \
  X(avutil, av_frame_get_side_data)             \
  X(avutil, av_free)                            \
  X(avutil, av_get_pix_fmt)                     \
  X(avutil, av_hwdevice_ctx_alloc)              \
  X(avutil, av_hwdevice_ctx_create)             \
  X(avutil, av_hwdevice_ctx_init)               \
  X(avutil, av_hwframe_map)                     \
  X(avutil, av_log)                             \
  X(avutil, av_log_set_callback)                \
  X(avutil, av_malloc)                          \
  X(avutil, av_opt_get_int)                     \
  X(avutil, av_opt_set)                         \
  X(avutil, av_pix_fmt_desc_get)                \
  X(avutil, av_strerror)                        \
  X(avutil, av_vlog)                            \
  X(avcodec, av_packet_alloc)                   \
  X(avcodec, av_packet_clone)                   \
  X(avcodec, av_packet_free)                    \
  X(avcodec, av_packet_get_side_data)           \
  X(avcodec, av_packet_unref)                   \
  X(avcodec, av_parser_close)                   \
  X(avcodec, av_parser_init)                    \
  X(avcodec, av_parser_parse2)                  \
  X(avcodec, avcodec_alloc_context3)            \
  X(avcodec, avcodec_dct_alloc)                 \
  X(avcodec, avcodec_dct_init)                  \
  X(avcodec, avcodec_default_get_buffer2)       \
  X(avcodec, avcodec_find_decoder)              \
  X(avcodec, avcodec_find_decoder_by_name)      \
  X(avcodec, avcodec_flush_buffers)             \
  X(avcodec, avcodec_free_context)              \
  X(avcodec, avcodec_get_class)                 \
  X(avcodec, avcodec_get_name)                  \
  X(avcodec, avcodec_open2)                     \
  X(avcodec, avcodec_parameters_to_context)     \
  X(avcodec, avcodec_receive_frame)             \
  X(avcodec, avcodec_send_packet)               \
  X(avcodec, avcodec_version)                   \
  X(avformat, av_guess_frame_rate)              \
  X(avformat, av_guess_sample_aspect_ratio)     \
  X(avformat, av_index_search_timestamp)        \
  X(avformat, av_probe_input_format3)           \
  X(avformat, av_read_frame)                    \
  X(avformat, av_seek_frame)                    \
  X(avformat, avformat_alloc_context)           \
  X(avformat, avformat_close_input)             \
  X(avformat, avformat_find_stream_info)        \
  X(avformat, avformat_index_get_entries_count) \
  X(avformat, avformat_index_get_entry)         \
  X(avformat, avformat_open_input)              \
  X(avformat, avio_alloc_context)               \
  X(avformat, avio_context_free)                \
  ISOBIT_FFMPEG_SIDE_DATA(X)

namespace isobit::media {

struct Ffmpeg {
#define ISOBIT_DECLARE(library, name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  ISOBIT_FFMPEG_FUNCTIONS(ISOBIT_DECLARE)
#undef ISOBIT_DECLARE
};

// Throws Error with the loader's reason.
const Ffmpeg& av();
// Why av() throws, or "".
std::string why_no_ffmpeg();

struct Release {
  void operator()(AVBufferRef* buffer) const { av().av_buffer_unref(&buffer); }
  void operator()(AVCodecContext* codec) const { av().avcodec_free_context(&codec); }
  void operator()(AVCodecParserContext* parser) const { av().av_parser_close(parser); }
  void operator()(AVFormatContext* format) const { av().avformat_close_input(&format); }
  void operator()(AVFrame* frame) const { av().av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av().av_packet_free(&packet); }
  void operator()(AVIOContext* io) const {
    av().av_free(io->buffer);
    av().avio_context_free(&io);
  }
};

template <class T>
using Owned = std::unique_ptr<T, Release>;

// Takes what an allocating function returned.
template <class T>
Owned<T> own(T* object) {
  if (object == nullptr) throw std::bad_alloc();
  return Owned<T>(object);
}

// Hears the errors that FFmpeg logs on this thread while it lives.
class LogScope {
 public:
  // Given a context, it hears only that one.
  explicit LogScope(const AVFormatContext* only = nullptr);
  LogScope(const LogScope&) = delete;
  ~LogScope();

  // The first error heard, else the meaning of the code.
  std::string cause(int code) const;
  const std::string& first_error() const { return first_error_; }
  // How far the context had read by then.
  int64_t position() const { return position_; }

  void hear(const void* context, const char* text);

 private:
  const AVFormatContext* only_;
  LogScope* outer_;
  std::string first_error_;
  int64_t position_ = 0;
};

// What the log says of a decoder whose `opaque` points here, on any thread.
struct DecoderLog {
  DecoderLog();
  DecoderLog(const DecoderLog&) = delete;
  ~DecoderLog();

  std::atomic<bool> concealed = false;
};

// Nothing for a format that is not RGB, YUV or gray of 8 to 16 bits.
std::optional<Layout> layout_of(int pixel_format);
// The same, but it fails the input.
Layout supported_layout(const Input& input, int pixel_format);
StoredPlanes planes_of(const AVFrame& decoded);
// Null if the stream has none, or too little.
const void* side_data(const AVStream& stream, AVPacketSideDataType type, size_t least_bytes);
std::string name_of(int pixel_format);

inline constexpr const char* kSupportedFormats = "only RGB, YUV and gray of 8 to 16 bits are read";

}  // namespace isobit::media
