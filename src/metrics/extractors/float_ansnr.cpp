// The anti-noise signal-to-noise ratio of luma, against the reference's own power and against the peak.
#include "kernels/float_ansnr/float_ansnr.h"

#include "base/math.h"
#include "kernels/stages/stage.h"
#include "metrics/extractor.h"

namespace isobit::metrics {
namespace {

using kernels::FloatAnsnr;

class AnsnrTally final : public Tally {
 public:
  AnsnrTally(const Instance& instance, const Format& format, const FloatAnsnr& /*kernel*/)
      : Tally(instance), format_(format) {}

  void add(std::span<const uint64_t> sums) override {
    const double signal = kernels::wide_sum(sums, 0);
    const double noise = kernels::wide_sum(sums, 1);
    const double peak = static_cast<double>(format_.max_sample()) * kernels::sample_step(format_.depth);
    const double cap = decibel_cap(format_);
    const auto decibels = [&](double power) {
      return noise == 0 ? cap : power == 0 ? -cap : 10 * math::log10(power / noise);
    };
    put(0, decibels(signal));
    put(1, std::min(decibels(peak * peak * format_.width * format_.height), cap));
  }

 private:
  Format format_;
};

std::vector<Binding> bind(std::span<const Instance> instances) {
  return {instances.size(), bind_tally<AnsnrTally>(std::make_shared<const FloatAnsnr>())};
}

}  // namespace

Extractor float_ansnr_extractor() {
  return {.name = "float_ansnr",
          .description = "signal-to-noise ratio of blurred luma, in decibels; higher is better",
          .better = Better::kHigher,
          .version = 1,
          .outputs = {{.name = "float_ansnr", .main = true}, {.name = "float_anpsnr"}},
          .bind = bind};
}

}  // namespace isobit::metrics
