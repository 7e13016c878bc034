// What depends on a sound's codec.
#pragma once

#include <cstdint>
#include <string>

#include "cmaf/boxes.h"

namespace isobit::cmaf {

// The fields of an audio sample entry that come before its boxes.
inline constexpr size_t kSoundEntryBytes = 28;

struct SoundCoding {
  // Throws InputError for a sample entry that is not of AAC, Opus, AC-3 or E-AC-3.
  static SoundCoding of(const Box& sample_entry);
  // Whether a package can carry that codec. A family has the name that FFmpeg gives it.
  static bool is_family(std::string_view name);

  std::string family;    // "aac", "opus", "ac3" or "eac3".
  std::string codecs;    // As in RFC 6381.
  int64_t channels = 0;  // As the codec's own header has them, since the entry's count is often wrong.
  int64_t rate = 0;      // Samples a second.
  // The sample entry as a box of ISO's form, without what tells only of the program that wrote it.
  std::string entry{};
};

}  // namespace isobit::cmaf
