// The decoded pictures of a container's main video stream, and the signs that they are damaged.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>

#include "media/containers/demuxer.h"
#include "media/decoding/damage_watch.h"
#include "media/ffmpeg.h"
#include "media/source.h"

namespace isobit::media {

class HardwareSession;

struct CodecOptions {
  int threads = 1;
  bool film_grain = true;
};

// A decoder in bit-exact mode. The watch and the session, which may be null, must outlive it.
Owned<AVCodecContext> open_codec(Input& input, const AVStream& stream, const CodecOptions& options,
                                 HardwareSession* session, DamageWatch& watch);
// The same for one still, on the calling thread.
Owned<AVCodecContext> open_picture_codec(const Input& input, AVCodecID id);

// FFmpeg reports a lack of memory as damage. After a failure, this throws MemoryError if that is the likely
// cause.
void require_room_to_decode(const Input& input, const AVCodecContext& codec);

bool is_interlaced(const AVFrame& frame);
Fields fields_of(const AVFrame& frame);
bool is_key(const AVFrame& frame);
bool is_concealed(const AVFrame& frame);
// How many frames a decoder of H.264 holds back to reorder them. 0 for other codecs, which never guess it.
int reorder_delay(const AVCodecContext& codec);

struct Decoded {
  Owned<AVFrame> frame{};  // It has no samples if they are on a device.
  std::shared_ptr<const engine::DeviceFrame> on_device{};
  int64_t bytes = 0;  // Of its packet, and of any earlier ones that gave no frame.
  // If it has this, its samples have yet to be decoded, into the first planes of the caller's frame.
  std::function<void(const Frame&, int planes)> paint{};
  std::optional<Frame> alpha{};  // Of a frame that is to be painted, unless it is opaque.
};

// Shares out the sizes of the packets among the frames. How far decoding runs ahead changes nothing.
class ByteLedger {
 public:
  void add(const AVPacket& packet);
  int64_t claim(int64_t time);  // A frame's.
  size_t size() const { return unclaimed_.size(); }

 private:
  struct Sent {
    int64_t time;
    int bytes;
    bool is_hidden;
  };

  std::deque<Sent> unclaimed_;
  std::deque<Sent>
      overtaken_;  // They were sent before a frame that has been shown, and will be shown after it.
};

// Takes any stream, and defines what its frames are.
class Decoder {
 public:
  Decoder(Input& input, Demuxer& demuxer, const CodecOptions& options);

  // No frame at the end. Damage goes to Input::damaged(), as that of frame `index`.
  Decoded next(int64_t index);
  // After the demuxer has moved.
  void restart();
  const AVCodecContext& codec() const { return *codec_; }

 private:
  int receive(AVFrame& frame);

  Input& input_;
  Demuxer& demuxer_;
  DamageWatch watch_;
  Owned<AVCodecContext> codec_;
  ByteLedger ledger_;
};

}  // namespace isobit::media
