#include "base/colour_tags.h"

namespace isobit {

ColourTags ColourTags::of(const Colour& colour, const Stated& stated) {
  ColourTags tags;
  if (stated.matrix || colour.is_rgb()) tags.matrix = colour.matrix;
  if (stated.transfer) tags.transfer = colour.transfer;
  if (stated.range || colour.full_range) tags.full_range = colour.full_range;
  if (stated.primaries) tags.primaries = colour.primaries;
  if (stated.siting) tags.siting = colour.siting;
  return tags;
}

ColourTags ColourTags::of_numbers(int matrix, int transfer, int primaries) {
  const auto says = [](int number) { return number == 1 || (number > 3 && number < 256); };
  ColourTags tags;
  if (says(matrix)) tags.matrix = static_cast<Colour::Matrix>(matrix == 5 ? 6 : matrix);
  // These name a camera's curve, and all are shown by BT.1886's.
  const bool camera = transfer == 6 || transfer == 7 || transfer == 14 || transfer == 15;
  if (says(transfer)) tags.transfer = static_cast<Colour::Transfer>(camera ? 1 : transfer);
  if (says(primaries)) tags.primaries = static_cast<Colour::Primaries>(primaries == 7 ? 6 : primaries);
  return tags;
}

ColourTags ColourTags::over(const ColourTags& others) const {
  return {matrix ? matrix : others.matrix,
          transfer ? transfer : others.transfer,
          full_range ? full_range : others.full_range,
          primaries ? primaries : others.primaries,
          siting ? siting : others.siting,
          heeds_siting || others.heeds_siting};
}

Colour ColourTags::applied_to(Colour colour) const {
  if (transfer || primaries) colour.profile = nullptr;
  colour.transfer = transfer.value_or(colour.transfer);
  colour.primaries = primaries.value_or(colour.primaries);
  colour.siting = siting.value_or(colour.siting);
  colour.heeds_siting |= heeds_siting;
  if (colour.is_rgb()) {
    if (colour.transfer == Colour::Transfer::kSrgb) colour.transfer = Colour::Transfer::kSdr;
    return colour;
  }
  if (matrix && matrix != Colour::Matrix::kRgb) colour.matrix = *matrix;
  colour.full_range = full_range.value_or(colour.full_range);
  return colour;
}

Stated ColourTags::stated() const {
  return {matrix.has_value(), transfer.has_value(), full_range.has_value(), primaries.has_value(),
          siting.has_value()};
}

}  // namespace isobit
