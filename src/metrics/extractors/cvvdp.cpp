// ColorVideoVDP's score in JOD, from the differences in each band and the pyramid's base.
#include "kernels/cvvdp/cvvdp.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/math.h"
#include "kernels/cvvdp/sensitivity.h"
#include "metrics/extractor.h"
#include "metrics/extractors/matrix_option.h"

namespace isobit::metrics {
namespace cvvdp {
namespace {

using kernels::Cvvdp;
using kernels::cvvdp::Display;
using kernels::cvvdp::kDisplays;
using ByChannel = std::array<double, Cvvdp::kChannels>;

constexpr auto kDisplayNames = [] {
  std::array<std::string_view, kDisplays.size()> names;
  std::ranges::transform(kDisplays, names.begin(), &Display::name);
  return names;
}();

constexpr double kMostRate = 240;
constexpr auto kOptions = std::to_array<Option>({
    {.name = "display", .tag = "", .type = Option::kChoice, .choices = kDisplayNames},
    {"fps", "", Option::kReal, 0, 1, kMostRate},
    kMatrixOption,
    {"ppd", "ppd", Option::kReal, 0, 8, 200},
});

// The original's powers and roots are 0 at 0, and carry an epsilon that shows in the score.
constexpr double kEpsilon = 1e-5;
double square(double v) { return v * v; }
double soft_square(double v) { return square(v + kEpsilon) - square(kEpsilon); }
double soft_fourth(double v) { return square(square(v + kEpsilon)) - square(square(kEpsilon)); }
double soft_root(double v) { return std::sqrt(v + kEpsilon) - std::sqrt(kEpsilon); }
double soft_fourth_root(double v) {
  return std::sqrt(std::sqrt(v + kEpsilon)) - std::sqrt(std::sqrt(kEpsilon));
}

// JOD fall as a power of the difference, and along a line where that is under kKnee.
constexpr double kJodGain = 0.0439569391310215;
constexpr double kJodExponent = 0.9302042722702026;
constexpr double kKnee = 0.1;

double loss_at_knee() {
  static const double loss = kJodGain * math::pow(kKnee, kJodExponent);
  return loss;
}

double jod_of(double difference) {
  return 10 - (difference > kKnee ? kJodGain * math::pow(difference, kJodExponent)
                                  : loss_at_knee() * difference / kKnee);
}

double difference_of(double jod) {
  const double loss = std::clamp(10 - jod, 0.0, 1e30);
  return loss > loss_at_knee() ? math::pow(loss / kJodGain, 1 / kJodExponent) : kKnee * loss / loss_at_knee();
}

// A clip's score is that of the root mean square of its frames' differences.
double aggregate(std::span<const double> series) {
  if (series.size() == 1) return series[0];
  double sum = 0;
  for (const double jod : series) sum += soft_square(difference_of(jod));
  return jod_of(soft_root(sum / static_cast<double>(series.size())));
}

class CvvdpTally final : public Tally {
 public:
  CvvdpTally(const Instance& instance, const Format& format, const Cvvdp& kernel)
      : Tally(instance), format_(format), kernel_(kernel), series_("cvvdp" + instance.options.suffix()) {}

  // The first frame waits, since only a second shows that it is not a still.
  void add(std::span<const uint64_t> sums) override {
    const ByChannel channels = pool_bands(sums);
    if (++frames_ == 1) {
      first_ = channels;
      return;
    }
    if (kernel_.setting().frame_rate == 0) {
      throw InputError(
          "cvvdp needs a frame rate from 1 to {}, and the reference states none; give one as cvvdp=fps=25",
          kMostRate);
    }
    if (frames_ == 2) put(0, jod_of(pool_channels(first_)));
    put(0, jod_of(pool_channels(channels)));
  }

  // Copies of the first frame stand before it, so its sustained channels are a still's, at any rate.
  void finish() override {
    if (frames_ == 1) put(0, jod_of(0.5779182911 * pool_channels({first_[0], first_[1], first_[2], 0})));
  }

  void total(size_t /*first*/, size_t /*end*/, Totals& totals) const override {
    const Display& display = kernel_.setting().display;
    totals.viewings.push_back({series_, std::string(display.name), display.ppd});
  }

 private:
  static double pool_channels(const ByChannel& channels) {
    double sum = 0;
    for (const double channel : channels) sum += soft_fourth(channel);
    return soft_fourth_root(sum);
  }

  ByChannel pool_bands(std::span<const uint64_t> sums) const {
    constexpr ByChannel kWeights = {1, 1, 1, 0.8081134558};
    const ByChannel base = base_differences(sums);
    ByChannel channels{};
    for (int i = 0; i < Cvvdp::kChannels; ++i) {
      double sum = 0;
      for (int band = 0; band < kernel_.bands(format_); ++band) {
        const double scale = square(Cvvdp::kOne) * static_cast<double>(Cvvdp::level(format_, band).area());
        sum += soft_fourth(kWeights[i] *
                           soft_root(static_cast<double>(sums[Cvvdp::kChannels * band + i]) / scale));
      }
      channels[i] = soft_fourth_root(sum + soft_fourth(kWeights[i] * base[i]));
    }
    return channels;
  }

  // The base is not masked, and each video's contrast is to its own mean luminance.
  ByChannel base_differences(std::span<const uint64_t> sums) const {
    const auto plane = [&](int number) {
      kernels::Map map = kernel_.base(format_, number);
      map.data = std::as_bytes(sums).data() + map.offset;
      return map;
    };
    const size_t area = plane(0).area();
    const auto mean = [&](const auto& value) {
      double sum = 0;
      for (size_t at = 0; at < area; ++at) sum += value(at);
      return sum / static_cast<double>(area);
    };
    const auto luminance = [&](const kernels::Map& map) {
      return mean([&](size_t at) { return std::max<double>(map[at], 0.01); });
    };
    const double of_x = luminance(plane(0));
    const double of_y = luminance(plane(Cvvdp::kChannels));
    ByChannel differences = {0.003633448621, 1.662772417, 4.118745327, 25.25969887};
    for (int i = 0; i < Cvvdp::kChannels; ++i) {
      const double sensitivity = kernels::cvvdp::sensitivity(i, 0.1, of_x);
      const kernels::Map x = plane(i);
      const kernels::Map y = plane(Cvvdp::kChannels + i);
      differences[i] *= soft_root(mean([&](size_t at) {
        return soft_square(std::abs(std::min(y[at] / of_y, 1000.0) - std::min(x[at] / of_x, 1000.0)) *
                           sensitivity);
      }));
    }
    return differences;
  }

  Format format_;
  const Cvvdp& kernel_;
  std::string series_;
  size_t frames_ = 0;
  ByChannel first_{};
};

const Display& display_of(const OptionValues& options) {
  return kDisplays[static_cast<size_t>(options.number("display"))];
}

std::vector<Binding> bind(std::span<const Instance> instances) {
  std::vector<Binding> bindings;
  for (const Instance& instance : instances) {
    const OptionValues& options = instance.options;
    Cvvdp::Setting setting = {display_of(options), options.number("fps"), chosen_matrix(options)};
    if (options.number("ppd") > 0) setting.display.ppd = options.number("ppd");
    bindings.push_back(bind_tally<CvvdpTally>(std::make_shared<const Cvvdp>(setting)));
  }
  return bindings;
}

void validate(const OptionValues& options) { chosen_matrix(options); }

// The frame after a range's only one shows that the clip is no still.
Margin margin(const OptionValues& options, int64_t /*first*/) {
  return {.before = std::max(Cvvdp::history(options.number("fps")), 1), .after = 1};
}

void adapt(OptionValues& options, const kernels::Offer& offer, bool /*advised*/) {
  options.suggest("display", Display::curve_of(offer.common.colour));
  if (offer.frame_rate >= 1 && offer.frame_rate <= kMostRate) options.suggest("fps", offer.frame_rate);
}

// Untagged video goes with any display.
std::optional<std::string> refusal(const OptionValues& options, const kernels::Offer& offer) {
  const Display& display = display_of(options);
  const Display::Curve curve = Display::curve_of(offer.common.colour);
  if (curve == display.curve || (curve == Display::kSrgb && !offer.states_transfer)) return std::nullopt;
  constexpr std::array kKinds = {"SDR", "PQ", "HLG"};
  return fmt::format("it is {}, and the display {} takes {}; choose a display such as {}", kKinds[curve],
                     display.name, kKinds[display.curve], kDisplays[curve].name);
}

}  // namespace
}  // namespace cvvdp

Extractor cvvdp_extractor() {
  return {.name = "cvvdp",
          .description =
              "ColorVideoVDP: visible difference on a display, SDR or HDR, in JOD; 10 is a perfect copy",
          .better = Better::kHigher,
          .version = 1,
          .options = cvvdp::kOptions,
          .outputs = {{.name = "cvvdp", .main = true, .aggregate = cvvdp::aggregate}},
          .bind = cvvdp::bind,
          .validate = cvvdp::validate,
          .margin = cvvdp::margin,
          .adapt = cvvdp::adapt,
          .refusal = cvvdp::refusal,
          .displayed_light = true};
}

}  // namespace isobit::metrics
