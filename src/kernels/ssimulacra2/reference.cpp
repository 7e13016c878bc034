#include <algorithm>
#include <vector>

#include "kernels/grid.h"
#include "kernels/parts/floats.h"
#include "kernels/ssimulacra2/ssimulacra2.h"

namespace isobit::kernels {
namespace {

#include "kernels/ssimulacra2/arithmetic-generic.h"

using FloatImage = BasicGrid<float>;
using Image = BasicGrid<Triple<float>>;

template <class T>
T clamped(const BasicGrid<T>& grid, int x, int y) {
  return grid(std::clamp(x, 0, grid.width() - 1), std::clamp(y, 0, grid.height() - 1));
}

// A chroma plane at luma's size, less its offset.
FloatImage full_chroma(const Picture& picture, int plane, float neutral) {
  const Format& format = picture.format;
  const FloatImage stored(format.plane_width(plane), format.plane_height(plane), [&](int x, int y) {
    return format.planes() == 1 ? 0.0F : static_cast<float>(picture.sample(plane, x, y)) - neutral;
  });
  const FloatImage tall(stored.width(), format.height, [&](int x, int y) {
    if (format.shift_y(plane) == 0) return stored(x, y);
    const auto at = [&](int k) { return clamped(stored, x, y / 2 + (y % 2 == 0 ? -k : k)); };
    return chroma_beside(at(-1), at(0), at(1), at(2));
  });
  return {format.width, format.height, [&](int x, int y) {
            if (format.shift_x(plane) == 0) return tall(x, y);
            const auto at = [&](int k) { return clamped(tall, x / 2 + k, y); };
            return x % 2 == 0 ? at(0) : chroma_between(at(-1), at(0), at(1), at(2));
          }};
}

Image linear_light(const Picture& picture, const Ssimulacra2::Decoding& decoding) {
  const Format& format = picture.format;
  const auto sample = [&](int plane, int x, int y) {
    return static_cast<float>(picture.sample(plane % format.planes(), x, y)) - decoding.black;
  };
  if (decoding.still) {
    return {format.width, format.height, [&](int x, int y) {
              const auto light = [&](int plane) {
                return srgb_to_linear(sample(plane, x, y) * decoding.luma_gain);
              };
              const Triple<float> own = {light(0), light(1), light(2)};
              return decoding.to_srgb ? mixed(own, *decoding.to_srgb) : own;
            }};
  }
  const FloatImage cb = full_chroma(picture, 1, decoding.neutral);
  const FloatImage cr = full_chroma(picture, 2, decoding.neutral);
  return {format.width, format.height, [&](int x, int y) {
            const auto [red, green, blue] = video_to_rgb(sample(0, x, y), cb(x, y), cr(x, y), decoding);
            return Triple<float>{video_to_linear(red), video_to_linear(green), video_to_linear(blue)};
          }};
}

Image halved(const Image& in) {
  return {(in.width() + 1) / 2, (in.height() + 1) / 2, [&](int x, int y) {
            const auto mean = [&](int channel) {
              const auto at = [&](int i, int j) { return clamped(in, 2 * x + i, 2 * y + j)[channel]; };
              return mean_of_columns(at(0, 0) + at(0, 1), at(1, 0) + at(1, 1));
            };
            return Triple<float>{mean(0), mean(1), mean(2)};
          }};
}

Image xyb_of(const Image& in) {
  return {in.width(), in.height(), [&](int x, int y) { return to_xyb(in(x, y)); }};
}

FloatImage blurred(const FloatImage& in) {
  const auto padded = [](const FloatImage& grid, int x, int y) {
    return x >= 0 && x < grid.width() && y >= 0 && y < grid.height() ? grid(x, y) : 0.0F;
  };
  const FloatImage columns(in.width(), in.height(),
                           [&](int x, int y) { return blur([&](int k) { return padded(in, x, y + k); }); });
  return {in.width(), in.height(),
          [&](int x, int y) { return blur([&](int k) { return padded(columns, x + k, y); }); }};
}

void sum_channel(const Image& ref, const Image& dis, int channel, Ssimulacra2::Maps maps, Sums sums) {
  std::vector<FloatImage> plain;
  std::vector<FloatImage> soft;
  for (int which = 0; which < quantities(maps); ++which) {
    plain.emplace_back(ref.width(), ref.height(),
                       [&](int x, int y) { return quantity(which, ref(x, y)[channel], dis(x, y)[channel]); });
    soft.push_back(blurred(plain.back()));
  }
  for (int top = 0; top < ref.height(); top += Ssimulacra2::kRun) {
    for (int x = 0; x < ref.width(); ++x) {
      RunSums<float> run{};
      for (int y = top; y < std::min(top + Ssimulacra2::kRun, ref.height()); ++y) {
        add_pixel(run, maps, plain[kReference](x, y), plain[kDifference](x, y),
                  [&](int which) { return soft[which](x, y); });
      }
      size_t word = 0;
      for (const float sum : run) {
        for (const int32_t limb : limbs<int32_t>(sum)) sums[word++] += limb;
      }
    }
  }
}

}  // namespace

void Ssimulacra2::reference(const Inputs& inputs, Sums sums) const {
  const Format& format = inputs.reference.format;
  for (size_t video = 0; video < inputs.distorted.size(); ++video) {
    Image ref = linear_light(inputs.reference, decoding(format));
    Image dis = linear_light(inputs.distorted[video], decoding(format));
    for (int scale = 0; scale < scales(format); ++scale) {
      const Image ref_xyb = xyb_of(ref);
      const Image dis_xyb = xyb_of(dis);
      for (int channel = 0; channel < kChannels; ++channel) {
        const Maps wanted = maps(format, scale, channel);
        if (wanted == Maps::kNone) continue;
        sum_channel(ref_xyb, dis_xyb, channel, wanted,
                    sums.subspan(video * words(format) + first_word(scale, channel), kChannelWords));
      }
      ref = halved(ref);
      dis = halved(dis);
    }
  }
}

}  // namespace isobit::kernels
