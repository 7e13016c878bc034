// Runs stages in plain loops over whole planes. It is the reference body of every staged metric.
#pragma once

#include <vector>

#include "kernels/grid.h"
#include "kernels/kernel.h"
#include "kernels/stages/stage.h"

namespace isobit::kernels {

inline const Picture& picture_of(Side side, const Inputs& inputs, size_t video) {
  return side == Side::kReference   ? inputs.reference
         : side == Side::kDistorted ? inputs.distorted[video]
                                    : inputs.earlier[0];
}

class PlainDriver {
 public:
  // The sums are those of that one video.
  PlainDriver(const Inputs& inputs, size_t video, Sums sums) : inputs_(inputs), video_(video), sums_(sums) {}

  Image samples(Side side, int plane = 0) {
    const Picture& picture = picture_of(side, inputs_, video_);
    const Plane& rows = picture.planes[plane];
    sources_.emplace_back().emplace_back(rows.width, rows.height, [&](int x, int y) {
      return centred(static_cast<float>(picture.sample(plane, x, y)), sample_step(picture.format.depth));
    });
    return {static_cast<int>(sources_.size()) - 1, 0, rows.width, rows.height};
  }

  template <class S>
  Images run(const S& stage, const Images& inputs, const Reduction& reduction = {}) {
    const int width = output_size<S>(inputs[0].width);
    const int height = output_size<S>(inputs[0].height);
    const auto input = [&](int plane, int x, int y) {
      return sources_[inputs[plane].source][inputs[plane].plane](x, S::kBorder.fold(y, inputs[0].height));
    };
    const BasicGrid<std::array<float, S::kColumns>> columns(inputs[0].width, height, [&](int x, int y) {
      if constexpr (S::kColumns == 0) {
        return std::array<float, 0>();
      } else {
        return stage.template down<float>(
            [&](int plane, int dy) { return input(plane, x, S::kStep * y + dy); });
      }
    });
    const BasicGrid<std::array<float, S::kOutputs + S::kTerms>> results(width, height, [&](int x, int y) {
      return stage.template across<float>(
          Across{[&](int column, int dx) {
                   return columns(S::kBorder.fold(S::kStep * x + dx, inputs[0].width), y)[column];
                 },
                 [&](int plane) { return input(plane, S::kStep * x, S::kStep * y); },
                 [&](int i) { return stage.parameters[i]; }});
    });
    for (int y = reduction.margin_y; y < height - reduction.margin_y; ++y) {
      for (int x = reduction.margin_x; x < width - reduction.margin_x; ++x) {
        for (int i = 0; i < S::kTerms; ++i)
          sums_[reduction.word + i] += nearest(results(x, y)[S::kOutputs + i]);
      }
    }
    std::vector<BasicGrid<float>>& planes = sources_.emplace_back();
    for (int i = 0; i < S::kOutputs; ++i)
      planes.emplace_back(width, height, [&](int x, int y) { return results(x, y)[i]; });
    return outputs_of<S>(static_cast<int>(sources_.size()) - 1, inputs);
  }

 private:
  const Inputs& inputs_;
  size_t video_;
  Sums sums_;
  std::vector<std::vector<BasicGrid<float>>> sources_;
};

}  // namespace isobit::kernels
