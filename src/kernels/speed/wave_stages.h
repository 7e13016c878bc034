// SpEED's device programs, in three stages. Each launch covers all the planes of a batch: for each channel in
// turn, the reference's frames and then the distorted ones.
#pragma once

#include "kernels/schedule.h"
#include "kernels/speed/wave_numbers.h"

namespace isobit::kernels::speed {

// What is known of one plane's matrix.
struct Record {
  static constexpr uint32_t kBytes = 3 * FloatArray::kMatrixBytes + FloatArray::kRowBytes;

  Record(const wave::Memory& memory, wave::U32 plane)
      : covariance{memory, plane * kBytes},
        q(covariance.row(kOrder)),
        r(q.row(kOrder)),
        eigenvalues(r.row(kOrder)) {}

  FloatArray covariance;
  FloatArray q;
  FloatArray r;
  FloatArray eigenvalues;
};

struct Planes {
  uint32_t count;
  BufferId band;      // Each plane's band-pass floats, without padding.
  BufferId records;   // Each plane's Record.
  BufferId singular;  // A word for each plane, zeroed.
};

// From the decimated planes, which are floats without padding, to `band` and the records' covariances.
void launch_covariance(Schedule& schedule, const Geometry& geometry, BufferId decimated,
                       const Planes& planes);
// The rest of each record, which is of no use if it sets `singular`.
void launch_factors(Schedule& schedule, const Planes& planes);
// The kernel's sums.
void launch_scores(Schedule& schedule, const Setting& setting, const Geometry& geometry,
                   const Planes& planes);

// The position read at `at` on a mirrored line of `size` samples, at most one reflection away.
inline wave::U32 mirrored(wave::U32 at, wave::U32 size) {
  const wave::U32 distance(abs(wave::I32(at)));
  return min(distance, 2 * size - 2 - distance);
}

template <class T>
BufferId table_of(Schedule& schedule, const T& values) {
  return schedule.table(std::as_bytes(std::span(values)));
}

}  // namespace isobit::kernels::speed
