// The option by which a metric that reads RGB takes another matrix than the video's own.
#pragma once

#include <optional>

#include "base/colour.h"
#include "base/error.h"
#include "metrics/options.h"

namespace isobit::metrics {

inline constexpr Option kMatrixOption = {"matrix", "bt", Option::kInteger, 0, 0, 2020};

inline std::optional<Colour::Matrix> chosen_matrix(const OptionValues& options) {
  const double number = options.number("matrix");
  if (number == 0) return std::nullopt;
  if (number == 601) return Colour::Matrix::kBt601;
  if (number == 709) return Colour::Matrix::kBt709;
  if (number == 2020) return Colour::Matrix::kBt2020;
  throw UsageError("matrix must be 601, 709, 2020, or 0 for the video's own, not {}", number);
}

}  // namespace isobit::metrics
