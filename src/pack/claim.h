// The measurement claim: what making a package cost, signed and bound to its receipt.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "meter/meter.h"
#include "pack/receipt.h"

namespace isobit::pack {

inline constexpr uint64_t kMostClaimBytes = uint64_t{1} << 20;

struct Claim {
  std::map<std::string, std::string> steps;  // Each step's fabrics, joined by "+".
  meter::Measurement energy;
};

// Returns "", or why no claim may be sealed: a GPU was shared. A shared CPU is only a part without a figure.
std::string objection_to(const meter::Measurement& energy);

// Returns the claim's text. The key must be the receipt's.
std::string seal(const Claim& claim, const Receipt& receipt, const Key& key);
// Checks the claim's signature too. Throws InputError, without the file's name.
Claim read_claim(std::string_view text, const Receipt& receipt);

// The claim's `measurement`, as JSON text.
std::string measurement_text(const Claim& claim);

}  // namespace isobit::pack
