// One of several decoders of a stream, on a thread of its own.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>

#include "media/decoding/decoder.h"
#include "media/hardware/hardware.h"

namespace isobit::media {

// What one decoder would carry from frame to frame, and several might not. It must never change.
struct Look {
  Look(const AVFrame& frame, int reorder_delay);

  int width;
  int height;
  int pixel_format;
  AVColorSpace matrix;
  AVColorTransferCharacteristic transfer;
  AVColorRange range;
  int aspect_width;
  int aspect_height;
  bool interlaced;
  // FFmpeg's H.264 decoder loses a frame when it finds that this must grow.
  int delay;

  friend bool operator==(const Look&, const Look&) = default;
};

// Its calls belong to one thread. Anything unusual, such as an error in FFmpeg's log, ends it.
class Worker {
 public:
  struct Backlog {
    size_t packets = 0;
    size_t bytes = 0;
  };

  // It decodes no more while `capacity` frames wait. Without `hardware` it decodes on the CPU.
  Worker(Input& input, const AVStream& stream, const CodecOptions& options, Hardware* hardware,
         const Look& look, size_t capacity);

  void send(const AVPacket& packet);
  // Makes the decoder give up the frames that it holds, and forget its references. False if it has had no
  // packet since it last did.
  bool drain();
  // What has been sent and not yet decoded.
  Backlog backlog();

  // Waits for the oldest frame, which stays until take(). Null if it needs packets. Throws what ended it.
  const AVFrame* peek();
  Decoded take();
  // Starts to close the decoder, which the destructor waits for. No other call may follow.
  void close() { thread_.request_stop(); }

 private:
  void push(Owned<AVPacket> packet);
  void work(const std::stop_token& stop);
  void decode(const AVPacket* packet, const std::stop_token& stop);
  Decoded finish(Owned<AVFrame> frame);

  Look look_;
  size_t capacity_;
  bool wants_grain_;
  bool drained_ = true;
  std::unique_ptr<HardwareSession> session_;
  DamageWatch watch_;
  Owned<AVCodecContext> codec_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Owned<AVPacket>> packets_;  // The first stays while it is decoded. Null asks for a drain.
  size_t bytes_ = 0;
  std::deque<Decoded> frames_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace isobit::media
