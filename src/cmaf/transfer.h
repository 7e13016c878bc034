// The transfer characteristics that a bitstream's own header states, as a code point of ITU-T H.273.
#pragma once

#include <cstdint>

#include "cmaf/boxes.h"

namespace isobit::cmaf {

inline constexpr uint64_t kUnspecifiedTransfer = 2;

// From the first sequence header in an avcC, hvcC or av1C box. Unspecified for any other box, and for a
// header that is absent or damaged: only a decoder may judge that.
uint64_t stated_transfer(const Box& config);

}  // namespace isobit::cmaf
