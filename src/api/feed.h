// One input of a scorer: what it refuses, and what is said of it in the report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/frame.h"
#include "api/options.h"
#include "score/conforming.h"

namespace isobit::library {

class Feed {
 public:
  // The device may be null. It and the options must outlive this.
  Feed(std::string name, const isobit_format& target, Device* device, const Options& options, bool mixes_hdr);

  // Gives the frame with the colour that it is taken to have. Throws, naming the input, for one that it
  // cannot take. An encode's first frame must have the shape of its reference's.
  engine::AnyFrame admit(const isobit_frame* frame, const Feed* reference = nullptr);
  // After each admit(): lists the steps to those forms, or refuses them.
  void follow(const engine::AnyFrame& frame, const std::vector<Format>& forms);
  void end() { ended_ = true; }

  const std::string& name() const { return name_; }
  bool ended() const { return ended_; }
  int64_t frames() const { return frames_; }
  // As of its first frame.
  const media::StreamInfo& info() const { return info_; }
  // The scorer's tags and, for the reference, those of its first frame where the scorer has none.
  const ColourTags& common_tags() const { return common_; }
  std::vector<std::string> conversions() const;
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  engine::AnyFrame content_of(const isobit_frame* frame) const;
  void label(Colour& colour, const ColourTags& own, const ColourTags& common) const;
  void note_format(const Format& format, const Feed* reference);

  std::string name_;
  bool target_is_stated_;  // Whether its matrix and range are, which RGB needs.
  ColourTags common_;
  Device* device_;
  const Options& options_;
  bool mixes_hdr_;  // Whether the metrics can score HDR against SDR.
  media::StreamInfo info_;
  std::optional<score::Fitting> fitting_;
  std::vector<std::string> warnings_;
  bool told_of_copies_ = false;
  int64_t frames_ = 0;
  bool ended_ = false;
};

}  // namespace isobit::library
