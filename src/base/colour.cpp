#include "base/colour.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <utility>

#include <fmt/core.h>

namespace isobit {
namespace {

// The lists are by H.273's numbers.
template <class Tag>
std::string look_up(Tag tag, std::string_view kind,
                    std::initializer_list<std::pair<int, const char*>> names) {
  const int number = static_cast<int>(tag);
  const auto* found = std::ranges::find(names, number, &std::pair<int, const char*>::first);
  return found != names.end() ? found->second : fmt::format("{} {}", kind, number);
}

}  // namespace

std::string name_of(Colour::Matrix matrix) {
  return look_up(matrix, "matrix",
                 {{0, "RGB"},
                  {1, "BT.709 Y'CbCr"},
                  {4, "FCC Y'CbCr"},
                  {6, "BT.601 Y'CbCr"},
                  {7, "SMPTE 240M Y'CbCr"},
                  {8, "YCgCo"},
                  {9, "BT.2020 Y'CbCr"},
                  {10, "BT.2020 constant luminance"},
                  {11, "SMPTE 2085 Y'D'zD'x"},
                  {12, "chromaticity-derived Y'CbCr"},
                  {13, "chromaticity-derived constant luminance"},
                  {14, "ICtCp"},
                  {15, "Dolby Vision profile 5 (IPT)"},
                  {16, "YCgCo-Re"},
                  {17, "YCgCo-Ro"}});
}

std::string name_of(Colour::Transfer transfer) {
  return look_up(transfer, "transfer",
                 {{1, "SDR"},
                  {4, "gamma 2.2"},
                  {5, "gamma 2.8"},
                  {8, "linear light"},
                  {9, "a logarithmic transfer (100:1)"},
                  {10, "a logarithmic transfer (316:1)"},
                  {11, "xvYCC"},
                  {12, "BT.1361"},
                  {13, "sRGB"},
                  {16, "PQ"},
                  {17, "SMPTE 428's transfer"},
                  {18, "HLG"}});
}

std::string name_of(Colour::Primaries primaries) {
  return look_up(primaries, "primaries",
                 {{1, "BT.709 primaries"},
                  {4, "BT.470 M primaries"},
                  {5, "BT.601 625-line primaries"},
                  {6, "BT.601 525-line primaries"},
                  {8, "film primaries"},
                  {9, "BT.2020 primaries"},
                  {10, "XYZ primaries"},
                  {11, "P3 primaries with DCI white"},
                  {12, "P3 primaries"},
                  {22, "EBU 3213 primaries"}});
}

std::string name_of(Colour::Siting siting) {
  return look_up(
      siting, "siting",
      {{0, "left"}, {1, "centre"}, {2, "top left"}, {3, "top"}, {4, "bottom left"}, {5, "bottom"}});
}

std::array<double, 2> luma_shares(Colour::Matrix matrix) {
  if (matrix == Colour::Matrix::kBt601) return {0.299, 0.114};
  if (matrix == Colour::Matrix::kBt2020) return {0.2627, 0.0593};
  return {0.2126, 0.0722};
}

}  // namespace isobit
