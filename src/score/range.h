// What the report of a range of frames carries, so that such reports can be joined into the whole run's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "align/alignment.h"

namespace isobit::score {

// What a warning is about, in the order that a result lists them.
enum class Topic : uint8_t {
  kReferenceTags,
  kReferenceInterlacing,
  kReferenceAlpha,
  kReferenceDamage,
  kTags,
  kInterlacing,
  kAlpha,
  kDamage,
  kColourTags,
  kRgbConverted,
  kOffset,
  kPairing,
  kLag,  // Only in the reports of isobit 0.1.0.
  kUnmatched,
  kLength,
  kPlaylistBandwidth,
  kPlaylistCodecs,
  kPlaylistSize,
  kPlaylistFrameRate,
  kPlaylistDurations,
  kDeviceCopies,
};
inline constexpr size_t kTopics = static_cast<size_t>(Topic::kDeviceCopies) + 1;
// The codes of the warnings, by topic. Scripts and stored reports rely on them.
inline constexpr std::array<const char*, kTopics> kTopicNames = {"reference_tags",
                                                                 "reference_interlacing",
                                                                 "reference_alpha",
                                                                 "reference_damage",
                                                                 "tags",
                                                                 "interlacing",
                                                                 "alpha",
                                                                 "damage",
                                                                 "colour_tags",
                                                                 "rgb_converted",
                                                                 "offset",
                                                                 "pairing",
                                                                 "lag",
                                                                 "unmatched",
                                                                 "length",
                                                                 "playlist_bandwidth",
                                                                 "playlist_codecs",
                                                                 "playlist_size",
                                                                 "playlist_frame_rate",
                                                                 "playlist_durations",
                                                                 "device_copies"};

// The warnings about the inputs. On each topic, a range has either nothing to say or what holds from the
// clip's start up to its end.
struct Findings {
  std::vector<std::string>& operator[](Topic topic) { return lines[static_cast<size_t>(topic)]; }

  std::array<std::vector<std::string>, kTopics> lines;
};

// Of one encode. A fingerprint is Source::fingerprint(), or "" for a pipe.
struct Joint {
  std::string fingerprint;
  // Hashes of the numbers, times and fingerprints of the first pair at or after each end of the range, or ""
  // if there is none. Neighbours must agree on them.
  std::string opening;
  std::string closing;
  // The reference frame after its last pair, if the run came so far.
  std::optional<int64_t> end;
  // Those from the clip's start on, as far as the run came, but for those of the alignment.
  std::vector<align::Event> events{};
  // If the encode ends early, the reference has at least this many frames. Otherwise it is 0.
  int64_t reference_frames = 0;
  // What a search of the whole of both videos has found, if the range had reason to make one or was given it.
  std::optional<align::Alignment> alignment{};
};

struct Range {
  static constexpr int64_t kOpenEnd = std::numeric_limits<int64_t>::max();

  // As --frames takes it.
  std::string describe() const;

  int64_t first = 0;
  int64_t end = kOpenEnd;
  std::string fingerprint;  // The reference's.
  // Those that change what is reported, by their flags.
  std::map<std::string, std::string> options;
  std::vector<Joint> joints;  // By result.
};

}  // namespace isobit::score
