// Numbered stills, named by a pattern such as shot%04d.png.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "media/source.h"

namespace isobit::media {

// Whether the path is a pattern, and names nothing that exists.
bool is_sequence(const std::string& path);

// In order. Throws InputError if there are none, or a number is missing.
std::vector<std::string> files_of_sequence(const std::string& path);

// Null unless the path is a sequence.
std::unique_ptr<Source> open_sequence(const std::string& path, const OpenOptions& options);

}  // namespace isobit::media
