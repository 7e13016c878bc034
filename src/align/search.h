// Finds the pairing that the pictures show. docs/reference/alignment.md explains how.
#pragma once

#include "align/alignment.h"
#include "align/check.h"

namespace isobit::align {

// `by_times` has the pairs that the times give, which stand unless the pictures are clearly against them.
// Both tracks have frames. The result depends on nothing else, and on no machine.
Alignment search(const Pairs& by_times);

}  // namespace isobit::align
