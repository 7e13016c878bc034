#include "kernels/sse/sse.h"

#include <algorithm>

#include "base/error.h"

namespace isobit::kernels {
namespace {

constexpr int kBandBytes = 128 << 10;

Plane rows_of(const Plane& plane, int first, int count) {
  return {plane.data + first * plane.pitch, plane.pitch, plane.width, count};
}

}  // namespace

Sse::Sse(std::span<const PlanePair> pairs, int depth, std::span<uint64_t> sums)
    : sample_bytes_(depth > 8 ? 2 : 1), sums_(sums) {
  if (depth < 8 || depth > 16) throw UsageError("sse: the depth {} is not from 8 to 16", depth);
  if (sums.size() != pairs.size())
    throw UsageError("sse: there are {} pairs, and room for {}", pairs.size(), sums.size());
  for (size_t pair = 0; pair < pairs.size(); ++pair) {
    const auto& [a, b] = pairs[pair];
    if (a.width != b.width || a.height != b.height)
      throw UsageError("sse: one plane is {}x{} and the other {}x{}", a.width, a.height, b.width, b.height);
    if (std::min(a.width, a.height) < 1 || std::max(a.width, a.height) > kMaxDimension)
      throw UsageError("sse: a plane is {}x{}, and each side must be from 1 to {}", a.width, a.height,
                       kMaxDimension);
    const int rows = std::min(a.height, kBandBytes / (a.width * sample_bytes_));
    most_band_bytes_ = std::max(most_band_bytes_, static_cast<size_t>(rows) * a.width * sample_bytes_);
    for (int y = 0; y < a.height; y += rows) {
      const int count = std::min(rows, a.height - y);
      bands_.push_back({{rows_of(a, y, count), rows_of(b, y, count)}, pair});
    }
  }
}

void Sse::finish() {
  std::ranges::fill(sums_, 0);
  for (const Band& band : bands_) sums_[band.pair] += band.sum;
}

uint64_t squared_error(const PlanePair& pair, int depth) {
  uint64_t sum = 0;
  Sse call({&pair, 1}, depth, {&sum, 1});
  run_simd(call);
  return sum;
}

}  // namespace isobit::kernels
