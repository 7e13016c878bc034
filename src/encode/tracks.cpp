#include "encode/tracks.h"

#include <algorithm>
#include <regex>

#include <fmt/ranges.h>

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

bool has(const Words& words, std::string_view word) { return std::ranges::count(words, word) > 0; }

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

// FFmpeg would make a track of cover art in Matroska or a fragmented MP4, and -shortest may end the file with
// it.
void choose_extras(const Arguments& arguments, const media::StoredTags& tags, const std::string& format,
                   bool is_rung, Tracks& tracks) {
  using enum media::ExtraStream::Kind;
  const std::regex unusual(R"(-shortest|frag_|-movflags (?!\+?faststart( |$)))");
  const bool holds_covers =
      format == "mp4" && !is_rung &&
      !std::regex_search(fmt::format("{}", fmt::join(arguments.for_file, " ")), unusual);
  for (const media::ExtraStream& extra : tags.extras) {
    const char kind = tags.stream_kinds[extra.index];
    if (has(arguments.maps, fmt::format("-0:{}", kind)) ||
        has(arguments.maps, fmt::format("-0:{}", extra.index)) ||
        (kind != 'v' && picks(arguments, tags, kind)) || (kind == 'd' && has(arguments.for_file, "-dn")))
      continue;
    if ((extra.kind == kAttachment && format == "matroska") ||
        (extra.kind == kCover && holds_covers && has({"mjpeg", "png", "bmp"}, extra.codec))) {
      append(tracks.options, {"-map", fmt::format("0:{}", extra.index)});
    } else {
      tracks.lost_extras.push_back(extra.name);
    }
  }
}

// FFmpeg copies the tags of the source and of its other streams, but the video comes from another file.
Words label_video(const Arguments& arguments, const media::StoredTags& tags) {
  Words words;
  if (has(arguments.for_file, "-map_metadata")) return words;
  if (!tags.timecode.empty()) append(words, {"-metadata", "timecode=" + tags.timecode});
  for (const std::string& label : tags.video_labels) append(words, {"-metadata:s:v:0", label});
  return words;
}

// FFmpeg 9 states all hidden sound as the codec's delay, so a decoder would skip as much of what is left. The
// last release that does not is 8.1, with libavformat 62.12.
bool may_hide_sound_itself(const std::string& version) {
  std::smatch parts;
  return !std::regex_search(version, parts, std::regex(R"(libavformat +(\d{1,4})\. *(\d{1,4}))")) ||
         std::pair(std::stoi(parts.str(1)), std::stoi(parts.str(2))) > std::pair(62, 12);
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
  const bool copies = format == "matroska" && !has(subtitles, "mov_text");
  if (!picks(arguments, tags, 's') && !has(arguments.for_file, "-sn")) {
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
  choose_extras(arguments, tags, format, is_rung, tracks);
  append(words, label_video(arguments, tags));
  append(words, code_sound(arguments, tags.audio_codecs, format, is_rung));
  if (copies || format == "mp4") append(words, {"-c:s", copies ? "copy" : "mov_text"});
  return tracks;
}

// An MP4 that was cut without encoding has packets before 0. In Matroska, which has no edit list, FFmpeg
// would show them and delay the rest, and in MP4 such a cue would move the others. Up to four packets of
// sound may be a codec's priming, and stay. The noise filter only drops packets here, and counts in them
// because FFmpeg 5 gives it a wrong time base.
Words drop_hidden(const media::StoredTags& tags, const std::string& format, const std::string& version) {
  // What is before 0 is not hidden if a transport stream's clock wraps, or if a late picture has been moved
  // to 0.
  const bool has_sound = !tags.audio_codecs.empty();
  if (tags.file_start < 0 || (!has_sound && tags.video_start > 0)) return {};
  Words words;
  if (has_sound && format != "mp4" && !may_hide_sound_itself(version))
    append(words, {"-bsf:a", R"(noise=drop=lt(startpts\,-4*duration)*lte(pts+duration\,0))"});
  if (has(tags.subtitle_codecs, "mov_text")) append(words, {"-bsf:s", R"(noise=drop=lt(pts\,0))"});
  return words;
}

}  // namespace isobit::encode
