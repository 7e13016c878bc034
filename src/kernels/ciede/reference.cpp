#include "kernels/ciede/ciede.h"
#include "kernels/ciede/definition.h"
#include "kernels/light/colorimetry.h"

namespace isobit::kernels {
namespace {

// A chroma sample is repeated over the pixels that it covers.
ciede::Lab<float> colour_at(const Picture& picture, int x, int y) {
  const Format& format = picture.format;
  const auto sample = [&](int plane) {
    return static_cast<float>(picture.sample(plane, x >> format.shift_x(plane), y >> format.shift_y(plane))) *
           Ciede::sample_unit(format);
  };
  return ciede::to_lab(sample(0), sample(1), sample(2));
}

}  // namespace

std::optional<std::string> Ciede::refusal(const Format& format) const {
  if (format.colour.is_rgb() || !is_rgb_or_ycbcr(format.colour.matrix))
    return "it needs Y'CbCr, not " + name_of(format.colour.matrix);
  if (format.planes() == 1) return "it needs chroma";
  return std::nullopt;
}

void Ciede::reference(const Inputs& inputs, Sums sums) const {
  const Format& format = inputs.reference.format;
  for (int y = 0; y < format.height; ++y) {
    for (int x = 0; x < format.width; ++x) {
      const ciede::Lab<float> original = colour_at(inputs.reference, x, y);
      for (size_t video = 0; video < inputs.distorted.size(); ++video) {
        sums[video] +=
            nearest(ciede::difference(original, colour_at(inputs.distorted[video], x, y)) * kScale);
      }
    }
  }
}

}  // namespace isobit::kernels
