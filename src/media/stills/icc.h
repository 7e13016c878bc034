// Reads ICC profiles, with Little CMS.
#pragma once

#include <string_view>

#include "base/icc_profile.h"
#include "media/containers/input.h"

namespace isobit::media {

// The message is the cause alone.
class BrokenProfile : public InputError {
 public:
  using InputError::InputError;
};

// A grey profile gets sRGB's colorants. A sound profile of another kind fails the input.
IccProfile read_icc(std::string_view bytes, const Input& input);

}  // namespace isobit::media
