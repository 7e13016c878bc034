// A picture as one of the decoders of stills hands it over.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "media/containers/input.h"
#include "media/geometry.h"
#include "media/source.h"

namespace isobit::media {

// What each kind of still implies where it has no tag: sRGB, and JPEG's Y'CbCr.
inline constexpr Colour kStillColour{.matrix = Colour::Matrix::kBt601,
                                     .transfer = Colour::Transfer::kSrgb,
                                     .full_range = true,
                                     .siting = Colour::Siting::kCentre};

struct Still {
  Frame frame;                   // As it is coded.
  std::optional<Frame> alpha{};  // A grey picture of the same size, at any depth.
  bool premultiplied = false;
  // The crop comes first, and then the turn.
  std::optional<Window> window{};
  Orientation orientation{};
  double sample_aspect = 0;
  int64_t bytes = 0;
  bool states_matrix = true;
  std::string codec{};                     // By FFmpeg's name.
  std::string pixel_format{};              // By FFmpeg's name. It may be left to the frame's format.
  std::vector<std::string> conversions{};  // Those that the decoder has made.

  Colour& colour() { return frame.picture.format.colour; }
};

// Gives the next picture of an input, which must outlive it, or nothing at the end.
using StillDecoder = std::function<std::optional<Still>()>;

// The decoder of the input's format, or null if FFmpeg decodes no such stills. Unless it is `single`, more
// pictures may follow the first, as in FFmpeg's image2pipe.
StillDecoder ffmpeg_still_decoder(Input& input, bool single);
// Each of these reads the whole input.
Still decode_avif(Input& input, const OpenOptions& options);
Still decode_heif(Input& input, const OpenOptions& options);

// The rest of the input.
std::string read_whole(Input& input);

// A frame of samples that `owner` holds. Only the address and the pitch of each plane are read.
Frame frame_of(const Format& format, std::span<const Plane> planes, std::shared_ptr<const void> owner);

Frame cropped_and_turned(const Frame& frame, const Window& window, const Orientation& orientation);

// Takes the matrix of an AVIF or a HEIC, by its number in H.273.
void set_matrix(Still& still, int matrix, bool full_range);

// The frame as a viewer shows it: cropped and turned, and with straight alpha unless it is opaque. Adds each
// step to the conversions.
Frame present(Still& still);

}  // namespace isobit::media
