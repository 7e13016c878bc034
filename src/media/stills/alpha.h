// Alpha planes, and what is seen through them.
#pragma once

#include <optional>

#include "base/frame.h"
#include "media/layout.h"

namespace isobit::media {

// Whether no sample of a grey picture is below the maximum.
bool is_opaque(const Picture& alpha);

// The alpha of a stored picture of that format as a grey frame, or nothing if the picture is opaque.
std::optional<Frame> alpha_of(const Layout& layout, const StoredPlanes& stored, const Format& format);

// Gives a frame its Picture::alpha, from a grey frame of its size. A premultiplied frame must not have
// subsampled chroma.
Frame with_alpha(const Frame& frame, const Frame& alpha, bool premultiplied);

// Each is a grey of so many tenths of white's signal.
enum class Backdrop : uint8_t { kDark = 1, kMid = 5, kLight = 9 };

// What is seen of a picture that has alpha. The result is opaque, and has at least that depth.
Frame seen_over(const Picture& picture, Backdrop backdrop, int depth);

}  // namespace isobit::media
