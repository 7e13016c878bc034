// What FFmpeg does for the rest of the layer. Each of these loads its libraries.
#pragma once

#include <memory>
#include <string>

#include "media/containers/input.h"
#include "media/layout.h"
#include "media/source.h"

namespace isobit::media {

// Fails the input if they cannot be loaded.
void require_ffmpeg(const Input& input);

// The extension, which may be empty, breaks ties between formats.
std::unique_ptr<Source> open_compressed(std::unique_ptr<Input> input, const std::string& extension,
                                        const OpenOptions& options);

// Whether FFmpeg is sure of a format from the content alone. False where FFmpeg is missing.
bool ffmpeg_recognises(Input& input);

// The layout that --pixel-format names. Throws UsageError.
Layout ffmpeg_layout(const std::string& name);

}  // namespace isobit::media
