// Which of the source's sound, subtitles and other streams a delivered file gets.
#pragma once

#include "encode/arguments.h"

namespace isobit::encode {

struct Tracks {
  Words options;         // For FFmpeg, whose first input is the source. They come before the user's.
  Words lost_subtitles;  // The codecs of those that are left out, though the user has not asked for that.
  Words lost_extras;     // The names of the other streams that are left out so.
};

// `format` is the delivered file's. A rung gets only video and sound, unless more is asked for.
Tracks choose_tracks(const Arguments& arguments, const media::StoredTags& tags, const std::string& format,
                     bool is_rung);

// Options that leave out what the source's edit list hides. `version` is what FFmpeg says of itself.
Words drop_hidden(const media::StoredTags& tags, const std::string& format, const std::string& version);

}  // namespace isobit::encode
