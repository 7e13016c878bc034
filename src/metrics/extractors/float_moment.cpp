// The mean and the mean square of each video's luma, on the scale of 8 bits.
#include "kernels/float_moment/float_moment.h"

#include "kernels/stages/stage.h"
#include "metrics/extractor.h"

namespace isobit::metrics {
namespace {

using kernels::FloatMoment;

class MomentTally final : public Tally {
 public:
  MomentTally(const Instance& instance, const Format& format, const FloatMoment& /*kernel*/)
      : Tally(instance), area_(format.width * format.height) {}

  void add(std::span<const uint64_t> sums) override {
    for (size_t i = 0; i < sums.size() / 2; ++i) put(i, kernels::wide_sum(sums, i) / area_);
  }

 private:
  int area_;
};

std::vector<Binding> bind(std::span<const Instance> instances) {
  return {instances.size(), bind_tally<MomentTally>(std::make_shared<const FloatMoment>())};
}

}  // namespace

Extractor float_moment_extractor() {
  return {.name = "float_moment",
          .description = "the mean and the mean square of each video's luma",
          .better = Better::kNeither,
          .version = 1,
          .outputs = {{.name = "float_moment_ref1st", .main = true},
                      {.name = "float_moment_dis1st", .main = true},
                      {.name = "float_moment_ref2nd"},
                      {.name = "float_moment_dis2nd"}},
          .bind = bind};
}

}  // namespace isobit::metrics
