#include "base/colour.h"

#include <fmt/core.h>

namespace isobit {

std::string name_of(Colour::Matrix matrix) {
  using enum Colour::Matrix;
  if (matrix == kRgb) return "RGB";
  if (matrix == kBt709) return "BT.709 Y'CbCr";
  if (matrix == kBt601) return "BT.601 Y'CbCr";
  if (matrix == kBt2020) return "BT.2020 Y'CbCr";
  return matrix == kIctcp ? "ICtCp" : fmt::format("matrix {}", static_cast<int>(matrix));
}

std::string name_of(Colour::Transfer transfer) {
  using enum Colour::Transfer;
  if (transfer == kSdr) return "SDR";
  if (transfer == kPq) return "PQ";
  return transfer == kHlg ? "HLG" : fmt::format("transfer {}", static_cast<int>(transfer));
}

std::array<double, 2> luma_shares(Colour::Matrix matrix) {
  if (matrix == Colour::Matrix::kBt601) return {0.299, 0.114};
  if (matrix == Colour::Matrix::kBt2020) return {0.2627, 0.0593};
  return {0.2126, 0.0722};
}

}  // namespace isobit
