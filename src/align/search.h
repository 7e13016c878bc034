// Finds the pairing that the pictures show. docs/reference/alignment.md explains how.
#pragma once

#include "align/alignment.h"
#include "align/check.h"

namespace isobit::align {

// `by_times` has the pairs that the times give, which stand unless the pictures are clearly against them.
// Both tracks have frames. The result depends on nothing else, and on no machine.
Alignment search(const Pairs& by_times);

// A video without times may still state its rate, in frames a second, or else 0. The rates are followed where
// the pictures clearly bear them out.
Alignment search(const Pairs& by_times, double reference_rate, double distorted_rate);

}  // namespace isobit::align
