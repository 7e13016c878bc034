#include "encode/tracks.h"

#include <algorithm>
#include <regex>

#include <fmt/format.h>

#include "cmaf/sound_coding.h"

namespace isobit::encode {
namespace {

// Whether a -map of the user's may pick streams of that kind. One that picks by a tag may pick any.
bool picks(const Arguments& arguments, const media::StoredTags& tags, char kind) {
  const std::regex form(R"(0:(?:([avVsdt])(?::.*)?|(\d{1,4}))\??)");
  return std::ranges::any_of(arguments.maps, [&](const std::string& map) {
    std::smatch parts;
    if (!std::regex_match(map, parts, form)) return !map.starts_with('-');
    if (parts[1].matched) return parts.str(1).front() == kind;
    const size_t index = std::stoul(parts.str(2));
    return index < tags.stream_kinds.size() && tags.stream_kinds[index] == kind;
  });
}

bool all_match(const Words& codecs, const std::regex& pattern) {
  return std::ranges::all_of(codecs,
                             [&](const std::string& codec) { return std::regex_match(codec, pattern); });
}

// Sound that the format's players all take is copied, and for a rung, sound that `pack` takes. FFmpeg encodes
// any other with its default.
Words code_sound(const Arguments& arguments, const Words& codecs, const std::string& format, bool is_rung) {
  const std::regex copied(format == "mp4" ? "aac|mp3|e?ac3|opus|alac"
                          : format == "webm"
                              ? "opus|vorbis"
                              : "aac|mp[23]|e?ac3|opus|vorbis|[af]lac|dts|truehd|pcm_[sf]\\d+le");
  const bool fits =
      is_rung ? std::ranges::all_of(codecs, cmaf::SoundCoding::is_family) : all_match(codecs, copied);
  if (!arguments.treats_sound && fits) return {"-c:a", "copy"};
  if (format != "webm" || arguments.copies_sound) return {};
  // Opus and Vorbis have one layout for each number of channels, and AC-3's 5.1 is another.
  return {"-filter:a", "aformat=channel_layouts=mono|stereo|3.0|quad|5.0|5.1|6.1|7.1"};
}

}  // namespace

Tracks choose_tracks(const Arguments& arguments, const media::StoredTags& tags, const std::string& format,
                     bool is_rung) {
  Tracks tracks;
  Words& words = tracks.options;
  if (!picks(arguments, tags, 'a')) append(words, {"-map", "0:a?"});
  const Words& subtitles = tags.subtitle_codecs;
  const std::regex text("subrip|ass|ssa|webvtt|mov_text|text");
  const std::regex of_matroska("subrip|ass|ssa|webvtt|(dvd|dvb|hdmv_pgs)_subtitle");
  const bool copies = format == "matroska" && std::ranges::count(subtitles, "mov_text") == 0;
  if (!picks(arguments, tags, 's') && std::ranges::count(arguments.for_file, "-sn") == 0) {
    for (size_t i = 0; i < subtitles.size(); ++i) {
      if (!is_rung && std::regex_match(subtitles[i], copies ? of_matroska : text)) {
        append(words, {"-map", fmt::format("0:s:{}", i)});
      } else {
        tracks.lost_subtitles.push_back(subtitles[i]);
      }
    }
  }
  for (const std::string& map : arguments.maps) append(words, {"-map", map});
  if (!arguments.maps.empty()) append(words, {"-map", "-0:v"});
  append(words, code_sound(arguments, tags.audio_codecs, format, is_rung));
  if (copies || format == "mp4") append(words, {"-c:s", copies ? "copy" : "mov_text"});
  return tracks;
}

}  // namespace isobit::encode
