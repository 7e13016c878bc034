// Decides the format that two videos are scored in, refuses what would mislead, and lists each step. The
// scorer makes the conversions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/colour_tags.h"
#include "engine/job.h"
#include "media/geometry.h"
#include "media/source.h"
#include "score/pairing.h"

namespace isobit::score {

struct ConformOptions {
  // What to do when display aspect ratios differ.
  enum class Reshape : uint8_t { kRefuse, kCrop, kStretch };

  Reshape reshape = Reshape::kRefuse;
  // The size to score at. 0 means the reference's.
  int width = 0;
  int height = 0;
  bool strict = false;
  // What the user says of the inputs' colour.
  ColourTags reference_tags{};
  ColourTags distorted_tags{};
};

// The part of a video that is scored, and the colour that it is taken to have.
struct Framing {
  int width = 0;  // Of the first frame.
  int height = 0;
  media::Window window;
  ColourTags colour{};  // These overrule each frame's own.

  // The same part of a frame of any size.
  media::Window window_in(const Format& format) const;
  Format labelled(Format format) const;
  Frame apply(const Frame& frame) const;
  engine::AnyFrame apply(const NumberedFrame& given) const;
  friend bool operator==(const Framing&, const Framing&) = default;
};

struct Agreement {
  // What the kernels choose their forms from.
  kernels::Offer offer(const media::StreamInfo& of_reference, const media::StreamInfo& of_distorted) const;

  Format target;  // The common format at first, and then the form of the first series.
  Framing reference;
  Framing distorted;
};

// Whether one video's picture is the other's scaled whole.
bool same_shape(const media::StreamInfo& a, const media::StreamInfo& b);

// Throws InputError, naming `path`.
Agreement agree(const media::StreamInfo& reference, const media::StreamInfo& distorted,
                const std::string& path, const ConformOptions& options);

// Follows one video to each form that it is scored in.
class Fitting {
 public:
  // Throws InputError, as apply() does, for a step that the options refuse. `choices` are steps too.
  Fitting(std::string path, const media::StreamInfo& info, const Framing& framing, std::vector<Format> forms,
          const ConformOptions& options, const std::vector<std::string>& choices = {});

  // The frame to give to the scorer.
  engine::AnyFrame apply(const NumberedFrame& given);
  const std::vector<std::string>& conversions() const { return conversions_; }

 private:
  void follow_change(const NumberedFrame& given);
  void list(const std::string& step, const std::string& when);
  void list_colour_steps(const Format& target, const std::string& when);
  void list_steps(const Format& target, const std::string& when);

  std::string path_;
  Framing framing_;
  std::vector<Format> forms_;
  ConformOptions options_;
  double first_sample_aspect_;
  Format format_;
  std::vector<std::string> conversions_;
};

}  // namespace isobit::score
