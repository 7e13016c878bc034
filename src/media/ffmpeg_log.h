// FFmpeg has one log for a whole process, so only the owner of the process may take it.
#pragma once

namespace isobit::media {

// From FFmpeg's next use, it prints nothing, whoever calls it. This loads no library.
void take_ffmpeg_log();

}  // namespace isobit::media
