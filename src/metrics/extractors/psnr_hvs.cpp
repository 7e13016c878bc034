// PSNR of the error that the eye can see, for each plane and for all three.
#include "kernels/psnr_hvs/psnr_hvs.h"

#include <array>

#include "base/math.h"
#include "metrics/extractor.h"

namespace isobit::metrics {
namespace {

using kernels::PsnrHvs;

class PsnrHvsTally final : public Tally {
 public:
  PsnrHvsTally(const Instance& instance, const Format& format, const PsnrHvs& /*kernel*/)
      : Tally(instance), format_(format) {}

  void add(std::span<const uint64_t> sums) override {
    std::array<double, 3> errors{};
    const double peak = format_.max_sample();
    for (int plane = 0; plane < 3; ++plane) {
      const double sum = static_cast<double>(sums[2 * plane]) * PsnrHvs::kCoarseUnit +
                         static_cast<double>(sums[2 * plane + 1]) * PsnrHvs::kFineUnit;
      const double terms =
          64.0 * PsnrHvs::blocks_across(format_, plane) * PsnrHvs::blocks_down(format_, plane);
      errors[plane] = sum / terms / (peak * peak);
      put(plane, decibels(errors[plane]));
    }
    put(3, decibels(0.8 * errors[0] + 0.1 * (errors[1] + errors[2])));
  }

 private:
  double decibels(double error) const { return error == 0 ? decibel_cap(format_) : -10 * math::log10(error); }

  Format format_;
};

std::vector<Binding> bind(std::span<const Instance> instances) {
  return {instances.size(), bind_tally<PsnrHvsTally>(std::make_shared<const PsnrHvs>())};
}

}  // namespace

Extractor psnr_hvs_extractor() {
  return {.name = "psnr_hvs",
          .description = "PSNR of the error that the eye can see, in decibels; higher is better",
          .better = Better::kHigher,
          .version = 1,
          .outputs = {{"psnr_hvs_y"}, {"psnr_hvs_cb"}, {"psnr_hvs_cr"}, {.name = "psnr_hvs", .main = true}},
          .bind = bind,
          .capped = always};
}

}  // namespace isobit::metrics
