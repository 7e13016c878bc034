// Finds, from the headers of the packets, where a second decoder can start and give what the first would.
// A container's mark of a key frame is not enough: it is also on pictures that later ones look past.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "media/ffmpeg.h"

namespace isobit::media {

enum class PacketRole : uint8_t {
  kOther,
  kKey,      // Nothing after it refers to anything before it.
  kOpenKey,  // The same but for its leading pictures, in a decoder that has just been flushed.
  kLeading,  // Shown before the key that it follows. Only other leading pictures refer to it.
};

std::string_view bytes_of(const AVPacket& packet);
// Whether a packet of VP9 holds one frame, which is only for others to refer to.
bool is_hidden_vp9(std::string_view packet);

// What it says holds for a decoder that has been given the stream's first packet, which may bring the only
// copy of the parameter sets. Once they change, or a packet cannot be parsed, it finds no more keys.
class CutFinder {
 public:
  static bool knows(AVCodecID codec);

  CutFinder(AVCodecID codec, std::string_view extradata);
  explicit CutFinder(const AVCodecParameters& parameters);

  // Takes each packet in turn.
  PacketRole classify(std::string_view packet);
  void give_up() { lost_ = true; }
  bool lost() const { return lost_; }

 private:
  // One that outlasts key frames. Those of the first packet are remembered.
  struct Setting {
    int type;
    std::string bytes;
  };

  std::vector<std::string_view> split_units(std::string_view packet);
  void see_setting(int type, std::string_view bytes);
  PacketRole classify_h264(std::string_view packet);
  PacketRole classify_hevc(std::string_view packet);
  PacketRole classify_av1(std::string_view packet);

  AVCodecID codec_;
  std::string extradata_;
  size_t length_bytes_ = 0;  // Before each NAL unit. 0 where start codes part them.
  std::vector<Setting> settings_;
  bool first_ = true;
  bool sequence_ended_ = false;
  bool lost_ = false;
};

}  // namespace isobit::media
