// The colour tags that FFmpeg finds in a container and in a bitstream.
#pragma once

#include "base/colour_tags.h"
#include "media/ffmpeg.h"

namespace isobit::media {

// Those of the container, if it is asked before the streams are probed: probing puts the decoder's in their
// place.
ColourTags tags_of(const AVStream& stream);
// Those of the bitstream. Where it has none, most decoders pass on the container's.
ColourTags tags_of(const AVFrame& frame);

}  // namespace isobit::media
