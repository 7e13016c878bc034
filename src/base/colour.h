// What a picture's samples mean.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace isobit {

struct IccProfile;  // In icc_profile.h.

// Each tag has its number in ITU-T H.273, and may hold a number that has no name here. Numbers that mean the
// same, such as the matrices 5 and 6, are given as one. The defaults are those of untagged video.
struct Colour {
  // With kRgb the planes are R, G and B, at 4:4:4 and full range. kIpt is that of Dolby Vision's profile 5.
  enum class Matrix : uint8_t { kRgb = 0, kBt709 = 1, kBt601 = 6, kBt2020 = 9, kIctcp = 14, kIpt = 15 };
  // kSdr is BT.1886's curve for Y'CbCr and grey, and sRGB's for RGB. kSrgb gives that curve to the others.
  enum class Transfer : uint8_t {
    kSdr = 1,
    kGamma22 = 4,
    kGamma28 = 5,
    kLinear = 8,
    kSrgb = 13,
    kPq = 16,
    kHlg = 18
  };
  enum class Primaries : uint8_t { kBt709 = 1, kBt601Pal = 5, kBt601Ntsc = 6, kBt2020 = 9, kP3 = 12 };
  // Where a subsampled chroma sample lies among its luma samples.
  enum class Siting : uint8_t { kLeft, kCentre, kTopLeft, kTop, kBottomLeft, kBottom };

  Matrix matrix = Matrix::kBt709;
  Transfer transfer = Transfer::kSdr;
  bool full_range = false;
  Primaries primaries = Primaries::kBt709;
  Siting siting = Siting::kLeft;
  const IccProfile* profile = nullptr;  // If given, it overrules the transfer and the primaries.
  // Most scalers take chroma for centred, whatever its tag. So does a conversion that only resamples, unless
  // one of its two sides has this set.
  bool heeds_siting = false;

  bool is_rgb() const { return matrix == Matrix::kRgb; }
  bool is_hdr() const { return transfer == Transfer::kPq || transfer == Transfer::kHlg; }
  friend bool operator==(const Colour&, const Colour&) = default;
};

// Which parts of a Colour its file or its user has stated. The others are defaults.
struct Stated {
  bool matrix = false;
  bool transfer = false;
  bool range = false;
  bool primaries = false;
  bool siting = false;
};

// For messages, such as "BT.709 Y'CbCr" and "PQ".
std::string name_of(Colour::Matrix matrix);
std::string name_of(Colour::Transfer transfer);
std::string name_of(Colour::Primaries primaries);
std::string name_of(Colour::Siting siting);

// The shares of red and of blue in luma.
std::array<double, 2> luma_shares(Colour::Matrix matrix);

}  // namespace isobit
