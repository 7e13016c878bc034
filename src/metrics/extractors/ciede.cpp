// The mean CIEDE2000 colour difference, in decibels.
#include "kernels/ciede/ciede.h"

#include "base/math.h"
#include "metrics/extractor.h"

namespace isobit::metrics {
namespace {

using kernels::Ciede;

class CiedeTally final : public Tally {
 public:
  CiedeTally(const Instance& instance, const Format& format, const Ciede& /*kernel*/)
      : Tally(instance), format_(format) {}

  void add(std::span<const uint64_t> sums) override {
    const double mean = static_cast<double>(sums[0]) / Ciede::kScale / (format_.width * format_.height);
    put(0, mean == 0 ? decibel_cap(format_) : 45 - 20 * math::log10(mean));
  }

  std::vector<std::string> warnings() const override {
    const Colour& colour = format_.colour;
    if (colour.matrix == Colour::Matrix::kBt709 && !colour.full_range && !colour.is_hdr()) return {};
    return {"ciede reads all video as limited-range BT.709 SDR, and this is tagged otherwise"};
  }

 private:
  Format format_;
};

std::vector<Binding> bind(std::span<const Instance> instances) {
  return {instances.size(), bind_tally<CiedeTally>(std::make_shared<const Ciede>())};
}

}  // namespace

Extractor ciede_extractor() {
  return {.name = "ciede",
          .description = "The mean CIEDE2000 colour difference, in decibels; higher is better",
          .better = Better::kHigher,
          .version = 1,
          .outputs = {{.name = "ciede2000", .main = true}},
          .bind = bind,
          .capped = always};
}

}  // namespace isobit::metrics
