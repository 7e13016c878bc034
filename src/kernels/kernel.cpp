#include "kernels/kernel.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/integer.h"

namespace isobit::kernels {

Format Offer::coded() const {
  Format format = common;
  if (!format.colour.is_rgb()) return format;
  // The reference takes the encode's matrix, so that the encode's samples stay as they are.
  format.colour.matrix = distorted.colour.is_rgb() ? Colour::Matrix::kBt709 : distorted.colour.matrix;
  format.colour.full_range = false;
  // An encode that comes by way of light must get RGB's curve, which is not that of plain Y'CbCr.
  const bool is_plain =
      distorted.colour.transfer == Colour::Transfer::kSdr && distorted.colour.profile == nullptr;
  if (format.colour.transfer == Colour::Transfer::kSdr && !is_plain)
    format.colour.transfer = Colour::Transfer::kSrgb;
  return format;
}

Format Kernel::form(const Offer& offer) const { return refusal(offer.common) ? offer.coded() : offer.common; }

size_t Kernel::row_words(const Format& format) const {
  const std::vector<Map> all = maps(format);
  return words(format) +
         (all.empty() ? 0 : round_up(all.back().offset + 4 * all.back().area(), size_t{16}) / 8);
}

std::vector<Map> Kernel::maps_in(std::span<const uint64_t> row, const Format& format) const {
  std::vector<Map> all = maps(format);
  for (Map& map : all) map.data = std::as_bytes(row.subspan(words(format))).data() + map.offset;
  return all;
}

std::optional<std::string> Kernel::refusal(const Format& format) const {
  if (format.colour.is_rgb()) return "it needs Y'CbCr or grey, not RGB";
  if (std::min(format.width, format.height) >= needs().min_size) return std::nullopt;
  return fmt::format("it needs at least {0}x{0}", needs().min_size);
}

// Odd, and more than one tile in each direction.
Format Kernel::trial_format(const Format& format) const {
  const int least = needs().min_size | 1;
  return {std::max(275, least), std::max(67, least), format.chroma, format.depth, format.colour};
}

}  // namespace isobit::kernels
