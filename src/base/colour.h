// What a picture's samples mean.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace isobit {

// An ICC profile's curves and matrix. Equal profiles are one object, which lasts as long as the process.
struct IccProfile;

// Each tag has its number in ITU-T H.273, and may hold a number that has no name here. Numbers that mean the
// same, such as the matrices 5 and 6, are given as one. The defaults are those of untagged video.
struct Colour {
  // With kRgb the planes are R, G and B, at 4:4:4 and full range.
  enum class Matrix : uint8_t { kRgb = 0, kBt709 = 1, kBt601 = 6, kBt2020 = 9, kIctcp = 14 };
  // kSdr is BT.1886's curve for Y'CbCr, and sRGB's for RGB.
  enum class Transfer : uint8_t { kSdr = 1, kGamma22 = 4, kGamma28 = 5, kLinear = 8, kPq = 16, kHlg = 18 };
  enum class Primaries : uint8_t { kBt709 = 1, kBt601Pal = 5, kBt601Ntsc = 6, kBt2020 = 9, kP3 = 12 };
  // Where a subsampled chroma sample lies among its luma samples.
  enum class Siting : uint8_t { kLeft, kCentre, kTopLeft, kTop, kBottomLeft, kBottom };

  Matrix matrix = Matrix::kBt709;
  Transfer transfer = Transfer::kSdr;
  bool full_range = false;
  Primaries primaries = Primaries::kBt709;
  Siting siting = Siting::kLeft;
  const IccProfile* profile = nullptr;  // If given, it overrules the transfer and the primaries.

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

// The shares of red and of blue in luma.
std::array<double, 2> luma_shares(Colour::Matrix matrix);

}  // namespace isobit
