// What is done with the two fields of a plane: measuring how they comb, and making a whole plane of one.
// docs/internals/fields.md specifies the arithmetic. These run on the host, on frames as they are decoded.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/picture.h"

namespace isobit::kernels {

// One plane of three frames in a row, all of one size. At an end of a video, one neighbour stands for both.
struct FieldPlanes {
  Plane past;
  Plane present;
  Plane coming;
  int depth = 8;
  int kept = 0;  // The field of the present frame that is kept: 0 for the even rows, and 1 for the odd ones.
};

// How much the kept field combs with each frame's other field, in levels of 8 bits over all its samples.
struct Combing {
  uint64_t past = 0;
  uint64_t present = 0;
  uint64_t coming = 0;
  uint64_t least = 0;  // With the least of the three at each sample, which is the picture's own detail.

  friend bool operator==(const Combing&, const Combing&) = default;
};

struct Deinterlacing {
  FieldPlanes planes;
  bool kept_is_first = true;  // Whether the kept field is shown before the other.
  std::byte* target = nullptr;
  ptrdiff_t target_pitch = 0;
};

// Each pair of bodies agrees bit for bit. The vectors write no byte past a row's width.
Combing measure_combing_reference(const FieldPlanes& planes);
Combing measure_combing(const FieldPlanes& planes);
void deinterlace_reference(const Deinterlacing& job);
void deinterlace(const Deinterlacing& job);

// The even (0) or the odd (1) rows.
inline Plane field_of(const Plane& plane, int parity) {
  return {plane.data + parity * plane.pitch, 2 * plane.pitch, plane.width, (plane.height + 1 - parity) / 2};
}

}  // namespace isobit::kernels
