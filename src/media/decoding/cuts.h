// Finds, from the headers of the packets, where a second decoder can start and give what the first would.
// A container's mark of a key frame is not enough: it is also on pictures that later ones look past.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cmaf/units.h"
#include "media/ffmpeg.h"

namespace isobit::media {

using cmaf::Access;

std::string_view bytes_of(const AVPacket& packet);
std::string_view configuration_of(const AVCodecParameters& parameters);
// Nothing for a codec other than H.264, HEVC, AV1 and VP9.
std::optional<cmaf::Syntax> syntax_of(const AVCodecParameters& parameters);
// Whether a packet of VP9 holds one frame, which is only for others to refer to.
bool is_hidden_vp9(std::string_view packet);

// What it says holds for a decoder that has been given the stream's first packet, which may bring the only
// copy of the parameter sets. Once they change, or a packet cannot be parsed, it finds no more keys.
class CutFinder {
 public:
  static bool knows(AVCodecID codec);

  explicit CutFinder(const AVCodecParameters& parameters);

  // Takes each packet in turn. An open key is a cut only for a decoder that has just been flushed. Leading
  // pictures of both kinds are kLeading.
  Access classify(std::string_view packet);
  void give_up() { lost_ = true; }
  bool lost() const { return lost_; }

 private:
  // One that outlasts key frames. Those of the first packet are remembered.
  struct Setting {
    int type;
    std::string bytes;
  };

  void see(const cmaf::Unit& unit);
  void see_setting(const cmaf::Unit& unit);
  bool may_cut_at(const cmaf::Unit& picture);

  cmaf::Syntax syntax_;
  std::string extradata_;
  std::vector<Setting> settings_;
  bool first_ = true;
  bool sequence_ended_ = false;
  bool lost_ = false;
};

}  // namespace isobit::media
