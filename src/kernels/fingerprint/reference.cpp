#include "kernels/fingerprint/fingerprint.h"

namespace isobit::kernels {

void Fingerprint::reference(const Inputs& inputs, Sums sums) const {
  const Format& format = inputs.reference.format;
  size_t word = 0;
  for (const Picture& distorted : inputs.distorted) {
    for (const Picture* picture : {&inputs.reference, &distorted}) {
      for (uint32_t cell = 0; cell < kCells; ++cell, ++word) {
        const Span columns = span<uint32_t>(cell % kAcross, format.width, kAcross);
        const Span rows = span<uint32_t>(cell / kAcross, format.height, kDown);
        for (uint32_t y = rows.first; y < rows.end; y += row_step(format)) {
          for (uint32_t x = columns.first; x < columns.end; ++x)
            sums[word] += picture->sample(0, static_cast<int>(x), static_cast<int>(y));
        }
      }
    }
  }
}

}  // namespace isobit::kernels
