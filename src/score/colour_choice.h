// Settles what the samples of two inputs mean: by their tags, and by their pictures where a tag is missing or
// contradicted. docs/reference/colour.md gives the rules.
#pragma once

#include <string>
#include <vector>

#include "score/conforming.h"
#include "score/sampling.h"

namespace isobit::score {

struct ColourNeeds {
  bool chroma = true;  // Whether any metric reads chroma. No choice that changes luma depends on it.
  bool displayed_light = false;  // Whether every metric compares displayed light.
};

// Labels both framings and the target of the agreement, whose windows are settled. Labels that then differ
// are converted. Gives its departures from the plain reading, as steps for the list of conversions. A pair
// whose tags leave no question costs no sample. Throws InputError, naming the encode, if they cannot be
// compared.
std::vector<std::string> choose_colour(Stream& reference, Stream& distorted, const ConformOptions& options,
                                       const ColourNeeds& needs, Sampler& sampler, Agreement& agreement);

}  // namespace isobit::score
