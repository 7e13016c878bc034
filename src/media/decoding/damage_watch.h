// The damage that a decoder passes over without marking a frame, on whichever of its threads it meets it.
#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <optional>

#include "cmaf/h264.h"
#include "media/decoding/cuts.h"

namespace isobit::media {

// Concealment shows in the log: before FFmpeg 6.1, a threaded H.264 decoder loses that mark from the frames
// that it reorders, and FFV1's sets none. A missing reference frame shows in the buffers: the decoders of
// H.264 and HEVC, those that drive hardware too, make one up, and so take a second buffer for one packet.
// That of H.264 misses a loss right after a picture that is no reference, which the headers show.
class DamageWatch {
 public:
  DamageWatch();

  // Before the decoder is opened. The watch must outlive it.
  void attach(AVCodecContext& codec, const AVCodecParameters& parameters);
  // Before each packet is sent. A decoder's thread keeps the `opaque` that its packet was sent with.
  void count_packet(AVCodecContext& codec, const AVPacket& packet);
  // After the decoder has been flushed.
  void restart();
  // The cause of damage in a packet that no call has asked about, or null. The last `skipped` are left for
  // later.
  const char* take(size_t skipped = 0);

  static constexpr const char* kConcealed = "the decoder had to conceal errors";

 private:
  struct Packet : DecoderLog {
    DamageWatch* watch = nullptr;
    size_t number = 0;  // Since the decoder was flushed.
    Access access = Access::kOther;
    bool allows_gaps = false;  // H.264 may say so, as when a layer of frames can be dropped.
    int buffers = 0;
    std::atomic<bool> lacks_reference = false;
  };

  static int get_buffer(AVCodecContext* codec, AVFrame* frame, int flags);
  bool lacks_reference(Packet& packet, AVCodecID codec);

  cmaf::Syntax syntax_;
  std::optional<cmaf::H264Numbering> h264_;
  std::mutex mutex_;  // Guards what the decoder's threads read of a packet, and key_lacks_past_.
  std::array<Packet, 128> packets_;  // A decoder is never half this many ahead of its frames.
  size_t sent_ = 0;
  // Whether the last key lacked frames from before it. Threads take buffers in the order of their packets.
  bool key_lacks_past_ = false;
};

}  // namespace isobit::media
