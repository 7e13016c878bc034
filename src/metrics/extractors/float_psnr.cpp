// PSNR of luma, from squared errors that are rounded to floats.
#include "base/math.h"
#include "kernels/psnr/psnr.h"
#include "metrics/extractor.h"

namespace isobit::metrics {
namespace {

using kernels::Psnr;

class FloatPsnrTally final : public Tally {
 public:
  FloatPsnrTally(const Instance& instance, const Format& format, const Psnr& /*kernel*/)
      : Tally(instance), format_(format) {}

  void add(std::span<const uint64_t> sums) override {
    // On the scale of 8 bits.
    const double unit = 1 << (format_.depth - 8);
    const double peak = format_.max_sample() / unit;
    const double mse = static_cast<double>(sums[0]) / (unit * unit) / (format_.width * format_.height);
    put(0, std::min(10 * math::log10(peak * peak / std::max(mse, 1e-10)), decibel_cap(format_)));
  }

 private:
  Format format_;
};

std::vector<Binding> bind(std::span<const Instance> instances) {
  const auto kernel = std::make_shared<const Psnr>(false, Psnr::Squares::kRounded);
  return {instances.size(), bind_tally<FloatPsnrTally>(kernel)};
}

}  // namespace

Extractor float_psnr_extractor() {
  return {.name = "float_psnr",
          .description = "PSNR of luma, with squares rounded to floats; higher is better",
          .better = Better::kHigher,
          .version = 1,
          .outputs = {{.name = "float_psnr", .main = true}},
          .bind = bind};
}

}  // namespace isobit::metrics
