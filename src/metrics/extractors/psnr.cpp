// Peak signal-to-noise ratio of each plane, by frame and over a whole range.
#include "kernels/psnr/psnr.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include <fmt/core.h>

#include "base/math.h"
#include "metrics/extractor.h"

namespace isobit::metrics {
namespace {

using kernels::Psnr;

constexpr auto kOptions = std::to_array<Option>({
    {.name = "enable_apsnr", .tag = "", .merge = Option::kEither},
    {.name = "enable_chroma", .tag = "", .fallback = 1, .merge = Option::kEither},
    {.name = "enable_mse", .tag = "", .merge = Option::kEither},
    {"min_sse", "", Option::kReal, 0, 0, std::numeric_limits<float>::max()},
    {"reduced_hbd_peak", ""},
});

constexpr std::array<const char*, 3> kPlaneNames = {"y", "cb", "cr"};

size_t psnr_column(int plane) { return 2 * plane; }
size_t mse_column(int plane) { return 2 * plane + 1; }

uint64_t samples(const Format& format, int plane) {
  return uint64_t{1} * Psnr::scored_width(format, plane) * Psnr::scored_height(format, plane);
}

bool has_chroma(const Format& format) { return format.planes() > 1 && samples(format, 1) > 0; }

bool wants_chroma(const Instance& instance) {
  return std::any_of(instance.wanted.begin() + psnr_column(1), instance.wanted.end(), std::identity());
}

bool wants_aggregate(const Instance& instance) { return instance.options.flag("enable_apsnr"); }

std::vector<Output> outputs() {
  std::vector<Output> list;
  for (int plane = 0; plane < 3; ++plane) {
    Output output = {.name = fmt::format("psnr_{}", kPlaneNames[plane]), .main = true};
    if (plane > 0) {
      output.flags = {"enable_chroma"};
      output.exists = has_chroma;
    }
    list.push_back(output);
    output.name = fmt::format("mse_{}", kPlaneNames[plane]);
    output.main = false;
    output.better = Better::kLower;
    output.flags.emplace_back("enable_mse");
    list.push_back(output);
  }
  return list;
}

class PsnrTally final : public Tally {
 public:
  PsnrTally(const Instance& instance, const Format& format, const Psnr& /*kernel*/)
      : Tally(instance), keep_errors_(wants_aggregate(instance)) {
    const uint64_t peak =
        instance.options.flag("reduced_hbd_peak") ? 255 << (format.depth - 8) : format.max_sample();
    peak_squared_ = peak * peak;
    const double least_error = instance.options.number("min_sse");
    const int count = wants_chroma(instance) && has_chroma(format) ? 3 : 1;
    for (int index = 0; index < count; ++index) {
      const uint64_t size = samples(format, index);
      const double cap = least_error == 0 ? decibel_cap(format)
                                          : std::ceil(decibels(least_error / static_cast<double>(size)));
      planes_.push_back({size, cap, {}});
    }
  }

  void add(std::span<const uint64_t> sums) override {
    for (int index = 0; index < std::ssize(planes_); ++index) {
      ScoredPlane& plane = planes_[index];
      const double mse = static_cast<double>(sums[index]) / static_cast<double>(plane.samples);
      put(psnr_column(index), std::min(decibels(std::max(mse, 1e-16)), plane.cap));
      put(mse_column(index), mse);
      if (keep_errors_) plane.errors.push_back(sums[index]);
    }
  }

  void total(size_t first, size_t end, Totals& totals) const override {
    for (size_t index = 0; keep_errors_ && index < planes_.size(); ++index) {
      const ScoredPlane& plane = planes_[index];
      const std::vector<uint64_t> errors(plane.errors.begin() + first, plane.errors.begin() + end);
      totals.errors.push_back({fmt::format("apsnr_{}", kPlaneNames[index]), peak_squared_,
                               plane.samples * errors.size(),
                               std::accumulate(errors.begin(), errors.end(), __uint128_t{0}), errors});
    }
  }

 private:
  struct ScoredPlane {
    uint64_t samples;
    double cap;
    std::vector<uint64_t> errors;  // By frame.
  };

  double decibels(double mse) const { return 10 * math::log10(static_cast<double>(peak_squared_) / mse); }

  bool keep_errors_;
  uint64_t peak_squared_ = 0;
  std::vector<ScoredPlane> planes_;
};

std::vector<Binding> bind(std::span<const Instance> instances) {
  const auto kernel = std::make_shared<const Psnr>(std::ranges::any_of(instances, wants_chroma));
  Binding binding = bind_tally<PsnrTally>(kernel);
  binding.every_frame = std::ranges::any_of(instances, wants_aggregate);
  return {instances.size(), binding};
}

}  // namespace

Extractor psnr_extractor() {
  return {.name = "psnr",
          .description = "Peak signal-to-noise ratio of each plane, in decibels; higher is better",
          .better = Better::kHigher,
          .version = 1,
          .options = kOptions,
          .outputs = outputs(),
          .bind = bind};
}

}  // namespace isobit::metrics
