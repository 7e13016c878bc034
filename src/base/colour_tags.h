// What a file, a user or a choice says of a picture's colour. Each may leave any part unsaid.
#pragma once

#include <optional>

#include "base/colour.h"

namespace isobit {

struct ColourTags {
  // The parts of a colour that were stated.
  static ColourTags of(const Colour& colour, const Stated& stated);
  // From H.273's numbers. One that is unspecified or reserved says nothing, and nor does the matrix 0, since
  // only a picture's layout makes it RGB.
  static ColourTags of_numbers(int matrix, int transfer, int primaries);

  // These tags, and those of `others` where these say nothing.
  ColourTags over(const ColourTags& others) const;
  // The colour with these tags in place of its own. RGB keeps its matrix and its range, and a transfer or
  // primaries take the place of a profile.
  Colour applied_to(Colour colour) const;
  Stated stated() const;

  std::optional<Colour::Matrix> matrix{};
  std::optional<Colour::Transfer> transfer{};
  std::optional<bool> full_range{};
  std::optional<Colour::Primaries> primaries{};
  std::optional<Colour::Siting> siting{};
  bool heeds_siting = false;

  friend bool operator==(const ColourTags&, const ColourTags&) = default;
};

}  // namespace isobit
