// The words of the options that state an input's colour tags.
#pragma once

#include "api/value.h"
#include "base/colour_tags.h"

namespace isobit::library {

inline constexpr const char* kMatrices = "bt709|bt601|bt2020|ictcp|ycgco|bt2020-constant|ipt";
inline void state_matrix(ColourTags& tags, const Value& value) {
  using enum Colour::Matrix;
  tags.matrix = value.choice({kBt709, kBt601, kBt2020, kIctcp, Colour::Matrix{8}, Colour::Matrix{10}, kIpt});
}

inline constexpr const char* kTransfers = "sdr|pq|hlg|srgb|gamma22|gamma28|linear";
inline void state_transfer(ColourTags& tags, const Value& value) {
  using enum Colour::Transfer;
  tags.transfer = value.choice({kSdr, kPq, kHlg, kSrgb, kGamma22, kGamma28, kLinear});
}

inline constexpr const char* kPrimaries = "bt709|bt601-625|bt601-525|bt2020|p3";
inline void state_primaries(ColourTags& tags, const Value& value) {
  using enum Colour::Primaries;
  tags.primaries = value.choice({kBt709, kBt601Pal, kBt601Ntsc, kBt2020, kP3});
}

inline constexpr const char* kRanges = "limited|full";
inline void state_range(ColourTags& tags, const Value& value) {
  tags.full_range = value.choice({false, true});
}

inline constexpr const char* kSitings = "left|centre|top-left|top|bottom-left|bottom";
inline void state_siting(ColourTags& tags, const Value& value) {
  using enum Colour::Siting;
  tags.siting = value.choice({kLeft, kCentre, kTopLeft, kTop, kBottomLeft, kBottom});
}

}  // namespace isobit::library
