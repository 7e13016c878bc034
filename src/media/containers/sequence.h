// Numbered stills, named by a pattern such as shot%04d.png.
#pragma once

#include <memory>
#include <string>

#include "media/source.h"

namespace isobit::media {

// Null if the path is no pattern, or names something that exists.
std::unique_ptr<Source> open_sequence(const std::string& path, const OpenOptions& options);

}  // namespace isobit::media
