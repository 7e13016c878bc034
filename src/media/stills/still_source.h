// Still pictures as inputs. docs/reference/stills.md says how they are read.
#pragma once

#include <memory>
#include <string>

#include "media/containers/input.h"
#include "media/source.h"

namespace isobit::media {

// Whether files with this extension, which is in lower case and has its dot, hold one picture.
bool is_still_extension(const std::string& extension);

// Takes the input if it is a still, or a stream of them. Otherwise it gives null, and leaves the input
// unread.
std::unique_ptr<Source> open_still(std::unique_ptr<Input>& input, const std::string& extension,
                                   const OpenOptions& options);

}  // namespace isobit::media
