// What an encode must carry over from its source, exactly as the source states it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "media/source.h"

namespace isobit::media {

struct Ratio {
  // The nearest whose terms are at most `most`.
  static Ratio near(double value, int most);
  double value() const { return static_cast<double>(above) / below; }

  int above = 1;
  int below = 1;
};

// The display that HDR video was mastered on, as in SMPTE ST 2086.
struct Mastering {
  std::array<std::array<double, 2>, 4> points{};  // x and y of red, green, blue and white.
  double brightest = 0;                           // In candelas a square metre.
  double darkest = 0;
};

struct ContentLight {
  unsigned brightest_pixel = 0;
  unsigned brightest_frame = 0;
};

struct HdrMetadata {
  std::optional<Mastering> mastering;
  std::optional<ContentLight> light;
};

// Where the video's clock restarts or jumps, as in recordings that were joined byte by byte.
struct ClockBreak {
  double from = 0;
  double to = 0;
};

// A stream that is not the video, sound or subtitles, and does not only hold a timecode or the chapters.
struct ExtraStream {
  enum class Kind : uint8_t { kAttachment, kCover, kVideo, kData };

  Kind kind = Kind::kData;
  int index = 0;
  std::string codec;
  std::string name;  // As "the attachment Serif.ttf" or "data stream 2".
};

struct StoredTags {
  static constexpr int kUnspecified = 2;

  // The numbers of H.273. Unlike a Colour, they keep apart the numbers that mean the same.
  int matrix = kUnspecified;
  int transfer = kUnspecified;
  int primaries = kUnspecified;
  HdrMetadata hdr;

  std::optional<Ratio> tick;  // The unit of its times, in seconds.
  // On the file's clock: the first picture, and the start of the earliest stream.
  double video_start = 0;
  double file_start = 0;
  std::vector<std::string> audio_codecs;  // By FFmpeg's names.
  std::vector<std::string> subtitle_codecs;
  std::vector<ExtraStream> extras;
  std::string
      stream_kinds;      // By stream, FFmpeg's letter: 'v', 'a', 's', 't' for attachments, or 'd' for data.
  std::string timecode;  // That of the first frame, or "".
  std::vector<std::string> video_labels;  // The video's language and title, as "language=fra".
  std::optional<ClockBreak> clock_break;  // The first jump forwards, or else the first restart.
};

// `info` is what a Source gave for that file. Throws InputError.
StoredTags read_stored_tags(const std::string& path, const StreamInfo& info);

}  // namespace isobit::media
