#include <algorithm>

#include "kernels/psnr/psnr.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/psnr/simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace isobit::kernels::HWY_NAMESPACE {
#if ISOBIT_HAS_VECTORS

constexpr int kStep = kLanes<int16_t>;

// Up to 12 bits. A lane takes two squares a step, and holds 256 of them.
template <class Sample>
uint64_t shallow_errors(const Sample* ref, const Sample* dis, int count) {
  uint64_t sum = 0;
  for (int start = 0; start < count; start += 128 * kStep) {
    auto squares = hn::Zero(kTag<int32_t>);
    for (int x = start; x < std::min(count, start + 128 * kStep); x += kStep) {
      const auto error = load_samples(ref + x) - load_samples(dis + x);
      squares += dot_pairs(error, error);
    }
    sum += total(as<uint32_t>(squares));
  }
  return sum;
}

// Up to 16 bits. The halves of the squares are summed apart, and a lane holds 65537 halves.
template <class Sample>
uint64_t deep_errors(const Sample* ref, const Sample* dis, int count) {
  const auto add_pairs = [](Vector<uint16_t> v) HWY_ATTR {
    return (as<uint32_t>(v) & hn::Set(kTag<uint32_t>, 0xffff)) + hn::ShiftRight<16>(as<uint32_t>(v));
  };
  auto low = hn::Zero(kTag<uint32_t>);
  auto high = low;
  for (int x = 0; x < count; x += kStep) {
    const auto a = as<uint16_t>(load_samples(ref + x));
    const auto b = as<uint16_t>(load_samples(dis + x));
    const auto error = hn::SaturatedSub(a, b) | hn::SaturatedSub(b, a);
    low += add_pairs(error * error);
    high += add_pairs(hn::MulHigh(error, error));
  }
  return total(low) + (total(high) << 16);
}

// As deep_errors, with each square rounded by a float multiplication.
template <class Sample>
uint64_t rounded_errors(const Sample* ref, const Sample* dis, int count) {
  const hn::Rebind<Sample, hn::ScalableTag<int32_t>> narrow;
  auto low = hn::Zero(kTag<int32_t>);
  auto high = low;
  for (int x = 0; x < count; x += kLanes<int32_t>) {
    const auto error =
        hn::ConvertTo(kTag<float>, hn::PromoteTo(kTag<int32_t>, hn::LoadU(narrow, ref + x)) -
                                       hn::PromoteTo(kTag<int32_t>, hn::LoadU(narrow, dis + x)));
    const auto square = error * error;
    const auto upper = hn::ConvertTo(kTag<int32_t>, square * hn::Set(kTag<float>, 0x1p-16F));
    low += hn::ConvertTo(kTag<int32_t>,
                         square - hn::ConvertTo(kTag<float>, upper) * hn::Set(kTag<float>, 0x1p16F));
    high += upper;
  }
  return total(as<uint32_t>(low)) + (total(as<uint32_t>(high)) << 16);
}

template <class Sample>
uint64_t plane_errors(const Picture& reference, const Picture& distorted, int plane, bool rounded) {
  const Format& format = reference.format;
  const int width = Psnr::scored_width(format, plane);
  const int whole = width - width % kStep;
  uint64_t sum = 0;
  for (int y = 0; y < Psnr::scored_height(format, plane); ++y) {
    const auto* ref = reference.planes[plane].row<Sample>(y);
    const auto* dis = distorted.planes[plane].row<Sample>(y);
    sum += format.depth <= 12 ? shallow_errors(ref, dis, whole)
           : rounded          ? rounded_errors(ref, dis, whole)
                              : deep_errors(ref, dis, whole);
    for (int x = whole; x < width; ++x) sum += Psnr::square(ref[x] - dis[x], rounded);
  }
  return sum;
}

void on_vectors(const Psnr& kernel, const Inputs& inputs, Sums sums, Scratch& /*scratch*/) {
  const Format& format = inputs.reference.format;
  const auto errors = format.depth > 8 ? plane_errors<uint16_t> : plane_errors<uint8_t>;
  for (size_t video = 0; video < inputs.distorted.size(); ++video) {
    for (int plane = 0; plane < kernel.planes(format); ++plane) {
      sums[video * kernel.words() + plane] =
          errors(inputs.reference, inputs.distorted[video], plane, kernel.rounds(format));
    }
  }
}

#endif
}  // namespace isobit::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#define ISOBIT_KERNEL Psnr
#include "kernels/simd_body-inl.h"
