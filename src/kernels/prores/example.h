// Writes frames of ProRes with random contents, on which the bodies are compared.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "base/frame.h"

namespace isobit::kernels::prores {

struct Example {
  int width;
  int height;
  Chroma chroma;
  Fields fields;
  int slice_bits;  // A slice has up to 2 to this power macroblocks.
};

// Between them they have every width of slice, edges that cut blocks, and more slices than a workgroup has
// threads.
inline constexpr auto kExamples = std::to_array<Example>({
    {233, 21, Chroma::k422, Fields::kProgressive, 3},
    {227, 19, Chroma::k444, Fields::kTopFirst, 3},
    {47, 35, Chroma::k422, Fields::kBottomFirst, 1},
    {193, 150, Chroma::k422, Fields::kProgressive, 0},
});

// The frame is sound. Its slices range from flat to full, and from mild to overflowing at every step.
std::string write_example(const Example& example, uint32_t seed);

// Compares the first planes of two frames of one format.
bool have_same_samples(const Frame& one, const Frame& other, int planes);

}  // namespace isobit::kernels::prores
