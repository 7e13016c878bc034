// Numbers a stream's frames from its packets, without decoding them, and finds where decoding can start.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "media/decoding/cuts.h"
#include "media/decoding/decoder.h"

namespace isobit::media {

// A key frame's packet. A decoder that has had the stream's first packet, and then this, gives the frames
// after it as a decoder of the whole stream would.
struct Entry {
  bool is(const AVPacket& packet) const;
  // Moves on to the packet, by the demuxer's seeking or else through every packet. Null if it is not met.
  const AVPacket* find(Demuxer& demuxer, bool seeks) const;

  int64_t frame = 0;
  int64_t time = 0;
  int64_t position = 0;  // Negative where the demuxer does not say.
  int size = 0;
};

// It relies on each packet showing one frame, in the order of their times, and stops for good at the first
// sign that this may not hold.
class Sketcher {
 public:
  // What a decoder has found at the start of the stream.
  struct Start {
    int64_t time;  // Of its first frame.
    int delay;     // How many frames it holds back to reorder them.
  };

  static bool knows(AVCodecID codec, const AVFrame& first);

  // The demuxer is at its start, and must outlive this.
  Sketcher(Demuxer& demuxer, const Start& start);

  // As Source::sketch().
  std::optional<Sketch> next();
  // The last among the first `frames` that were sketched.
  std::optional<Entry> entry_within(int64_t frames) const;

 private:
  bool needs_packets() const;
  // False if the packet makes the frames uncertain.
  bool take(const AVPacket& packet);
  std::optional<Access> sure_role(const AVPacket& packet);

  Demuxer& demuxer_;
  AVCodecID codec_;
  Start start_;
  CutFinder finder_;
  ByteLedger ledger_;
  std::map<int64_t, std::optional<Entry>> waiting_;  // By time: the frames that may yet be overtaken.
  std::vector<Entry> entries_;
  int64_t packets_ = 0;
  int64_t frames_ = 0;
  int64_t latest_ = AV_NOPTS_VALUE;  // The time of the last frame given.
  bool reordered_ = false;
  bool ended_ = false;
  bool stopped_ = false;
};

}  // namespace isobit::media
