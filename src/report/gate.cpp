#include "report/gate.h"

#include <charconv>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "metrics/registry.h"
#include "report/overview.h"

namespace isobit::report {
namespace {

// Six digits, unless it takes more to tell the value from the limit.
std::string brief(double value, double limit) {
  const std::string text = fmt::format("{:g}", value);
  return text == fmt::format("{:g}", limit) ? fmt::format("{}", value) : text;
}

}  // namespace

std::optional<std::string> incompleteness(const score::Result& result) {
  if (result.may_lack_frames)
    return "it may lack frames, which the isobit that scored its ranges did not count";
  int64_t lost = 0;
  int64_t first = 0;
  for (const align::Event& event : result.events) {
    if (!event.is_loss()) continue;
    if (lost == 0) first = event.first;
    lost += event.frames;
  }
  if (lost > 0 && !result.stills.empty()) return fmt::format("it lacks {} of the reference's stills", lost);
  if (lost <= align::kMostLostFrames) return std::nullopt;
  return fmt::format("{} of the reference's frames are missing or frozen, the first at frame {}", lost,
                     first);
}

Threshold::Threshold(std::string text, Side side) : text_(std::move(text)), is_floor_(side == Side::kFloor) {
  const size_t equals = text_.rfind('=');
  const char* end = text_.data() + text_.size();
  const auto [stop, error] = std::from_chars(text_.data() + (equals + 1), end, limit_);
  if (equals == std::string::npos || equals == 0 || error != std::errc() || stop != end ||
      !std::isfinite(limit_)) {
    throw UsageError("{}: expected SERIES.STATISTIC=NUMBER, such as {}", describe(),
                     is_floor_ ? "vmaf.mean=93" : "cambi.p95=5");
  }
  // A series' own name may hold dots.
  series_ = text_.substr(0, equals);
  for (const metrics::Statistic& statistic : metrics::kStatistics) {
    if (!series_.ends_with(fmt::format(".{}", statistic.name))) continue;
    series_.erase(series_.rfind('.'));
    statistic_ = statistic;
    break;
  }
}

std::string Threshold::describe() const {
  return fmt::format("--fail-{} {}", is_floor_ ? "under" : "over", text_);
}

void Threshold::require_right_side() const {
  if (series_ == score::kBitsPerPixel) return;
  if (metrics::better_of(series_) != (is_floor_ ? metrics::Better::kLower : metrics::Better::kHigher)) return;
  throw UsageError("{}: {} is better for {}, so give --fail-{}", describe(), is_floor_ ? "lower" : "higher",
                   series_, is_floor_ ? "over" : "under");
}

std::optional<std::string> Threshold::shortfall(const score::Result& result) const {
  const metrics::Series* series = find_series(result, series_);
  if (series == nullptr) return fmt::format("{}: it has no series {} to check", result.path, series_);
  require_right_side();
  const metrics::Statistic statistic = statistic_.value_or(metrics::kStatistics.front());
  const std::optional<double> aggregate = statistic_ ? std::nullopt : result.scores.aggregate(series_);
  const double value = aggregate.value_or(metrics::pool(series->values).*statistic.member);
  if (is_floor_ ? value >= limit_ : value <= limit_) return std::nullopt;
  return fmt::format("{}: {} is {}, {} {}", result.path,
                     aggregate ? series_ : fmt::format("{}.{}", series_, statistic.name),
                     brief(value, limit_), is_floor_ ? "under" : "over", limit_);
}

std::vector<std::string> Gate::faults(const score::Report& report) const {
  std::vector<std::string> lines;
  if (thresholds.empty()) return lines;
  for (const score::Result& result : report.results) {
    if (result.failed()) lines.push_back(result.path + ": it could not be scored");
    if (const auto cause = incompleteness(result); cause && !allow_partial)
      lines.push_back(fmt::format("{}: {}; --allow-partial accepts that", result.path, *cause));
    if (!result.has_scores()) continue;
    for (const Threshold& threshold : thresholds) {
      if (const auto shortfall = threshold.shortfall(result)) lines.push_back(*shortfall);
    }
  }
  return lines;
}

}  // namespace isobit::report
