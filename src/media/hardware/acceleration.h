// Decides how many decoders read a file, and how far ahead.
#pragma once

#include <optional>
#include <string>

#include "media/decoding/runs.h"
#include "media/source.h"

namespace isobit::media {

// Why a stream with this first frame needs a Decoder, or nothing if a RunDecoder may read it.
std::optional<std::string> why_one_decoder(const Input& input, AVCodecID codec, const AVFrame& first);
// What else keeps a video, as it is stored, from the hardware.
std::optional<std::string> why_not_on_hardware(const Acceleration& acceleration, AVCodecID codec,
                                               const Layout& layout, const Format& format);

RunDecoder::Options runs_on_hardware(const Acceleration& acceleration, const Format& format,
                                     CodecOptions codec);
// It has one decoder unless more would help.
RunDecoder::Options runs_on_cpu(const Acceleration& acceleration, AVCodecID id, const StreamInfo& info,
                                CodecOptions codec);

}  // namespace isobit::media
