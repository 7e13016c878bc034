// Decides the format that two videos are scored in, refuses what would mislead, and lists each step. The
// scorer makes the conversions.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/colour_tags.h"
#include "engine/job.h"
#include "score/framing.h"
#include "score/overlap.h"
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
  bool takes_tags = true;  // Whether the user could have said so. A package cannot record it.
  // What the user says of the parts that show the same, and of the reference's fields.
  std::optional<media::Window> reference_window{};
  std::optional<media::Window> distorted_window{};
  std::optional<media::FieldFilter::Mode> fields{};
};

struct Agreement {
  // What the kernels choose their forms from.
  kernels::Offer offer(const media::StreamInfo& of_reference, const media::StreamInfo& of_distorted) const;

  Format target;  // The common format at first, and then the form of the first series.
  Framing reference;
  Framing distorted;
  media::FieldFilter fields{};  // What the reference's frames have passed through.
};

Agreement agree(const Format& reference, const Format& distorted, const Overlap& overlap,
                const ConformOptions& options);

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
