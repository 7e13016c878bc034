#include "encode/target.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/math.h"
#include "metrics/model_store.h"
#include "metrics/pooling.h"
#include "metrics/registry.h"

namespace isobit::encode {
namespace {

// Beyond every metric's scores. Within them, the search's arithmetic neither overflows nor vanishes.
constexpr double kLeastValue = 1e-9;
constexpr double kMostValue = 1e10;

}  // namespace

std::optional<double> number_in(std::string_view text) {
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || stop != text.data() + text.size() || !std::isfinite(number))
    return std::nullopt;
  return number;
}

Target::Target(const std::string& text, std::optional<double> tolerance) {
  const size_t equals = text.rfind('=');
  const std::optional<double> value = number_in(std::string_view(text).substr(equals + 1));
  if (equals == std::string::npos || equals == 0 || value.value_or(0) <= 0)
    throw UsageError("--target {}: expected SERIES=NUMBER with a number above 0, such as vmaf=93", text);
  series_ = text.substr(0, equals);
  value_ = value.value_or(0);
  const auto has = [&](std::string_view part) { return series_.find(part) != std::string::npos; };
  const bool is_likeness = has("_ssim") || has("vif") || has("adm");
  if (metrics::better_of(series_) == metrics::Better::kLower) {
    scale_ = Scale::kError;
  } else if (has("snr") || has("ciede") || has("itp") || (is_likeness && value_ > 1)) {
    scale_ = Scale::kDecibels;
  } else {
    best_ = is_likeness ? 1 : has("cvvdp") ? 10 : 100;
    if (value_ > best_) throw UsageError("--target {}: {} is at most {}", text, series_, best_);
  }
  if (value_ < kLeastValue || value_ > kMostValue)
    throw UsageError("--target {}: expected a number from {} to {}", text, kLeastValue, kMostValue);
  tolerance_ = tolerance.value_or(point());
  if (!(tolerance_ > 0) || !std::isfinite(tolerance_))
    throw UsageError("--tolerance {}: expected a number above 0", tolerance_);
}

double Target::point() const {
  if (scale_ == Scale::kDecibels) return 0.5;
  if (scale_ == Scale::kError) return value_ / 20;
  return best_ == 100 ? 1 : best_ == 10 ? 0.05 : 0.002;
}

Target Target::worse_by(double amount) const {
  Target worse = *this;
  worse.value_ += scale_ == Scale::kError ? amount : -amount;
  return worse;
}

// The margin covers another scorer's rounding.
bool Target::is_met_by(double score) const { return std::abs(score - value_) <= 0.999 * tolerance_; }

double Target::loss(double score) const {
  if (scale_ == Scale::kDecibels) return -score * math::log(10) / 10;
  if (scale_ == Scale::kError) return math::log(std::max(score, 0.0) + point());
  return math::log(std::max(best_ - score, 0.0) + point());
}

double Target::pool(const metrics::Scores& scores, size_t first, size_t count) const {
  const auto found = std::ranges::find(scores.series, series_, &metrics::Series::name);
  if (found == scores.series.end()) throw InputError("--target {}: this video has no such series", series_);
  const std::span<const double> values = std::span(found->values).subspan(first, count);
  return metrics::aggregate_of({series_, {values.begin(), values.end()}})
      .value_or(metrics::pool(values).mean);
}

metrics::Request Target::completed(metrics::Request request) const {
  if (is_in(request)) return request;
  if (series_ == "vmaf" && request.models.empty()) {
    request.models.emplace_back(metrics::kDefaultModel);
    return request;
  }
  for (const metrics::Extractor& extractor : metrics::extractors()) {
    if (!is_in({{}, {std::string(extractor.name)}})) continue;
    request.metrics.emplace_back(extractor.name);
    return request;
  }
  throw UsageError("--target {}={}: no model or metric of this run gives a series of that name", series_,
                   value_);
}

metrics::Request Target::narrowed(const metrics::Request& request) const {
  const bool is_default = request.models.empty() && request.metrics.empty();
  for (const std::string& metric : is_default ? std::vector<std::string>{"psnr"} : request.metrics) {
    if (metrics::Request one{{}, {metric}}; is_in(one)) return one;
  }
  return request.models.empty() ? request : metrics::Request{request.models, {}};
}

}  // namespace isobit::encode
