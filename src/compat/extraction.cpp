#include "compat/extraction.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "base/pending_file.h"
#include "compat/messages.h"
#include "metrics/registry.h"

namespace isobit::compat {
namespace {

bool is_unbounded(const metrics::Feature& feature) {
  const std::string_view name = feature.extractor->name;
  if (name == "ciede" || name == "psnr_hvs") return true;
  return (name == "float_ssim" || name == "float_ms_ssim") && feature.output().main &&
         feature.options.flag("enable_db") && !feature.options.flag("clip_db");
}

// libvmaf lists series as it first makes them: most at the first frame, some at the second or at the end.
int first_appearance(const std::string& name, size_t frames) {
  if (name.starts_with("integer_motion2") || name.starts_with("integer_motion3")) return 2;
  if (name.starts_with("motion3")) return frames > 1 ? 1 : 2;
  return 0;
}

}  // namespace

metrics::Suite suite_of(std::span<const Request> requests) {
  metrics::Request asked;
  for (const Request& request : requests) asked.metrics.push_back(request.metric);
  return metrics::Suite(asked);
}

Extraction::Extraction(std::span<const Request> requests, const metrics::Suite& suite, const Format& format,
                       engine::Placement placement, ThreadPool& threads, Log& log)
    : log_(log),
      threads_(threads),
      perfect_(6 * format.depth + 12),
      scorer_(suite, format, 1, std::move(placement), threads) {
  for (const Request& request : requests) {
    for (const metrics::Feature& feature : metrics::parse_metric(request.metric)) {
      if (is_unbounded(feature)) unbounded_.insert(feature.series());
    }
  }
  report_fallbacks();
}

void Extraction::add(const engine::AnyFrame& reference, const engine::AnyFrame& distorted, uint32_t frame) {
  const std::optional<engine::AnyFrame> only = distorted;
  frames_.push_back(frame);
  scorer_.add(reference, {&only, 1}, log_.keeps(frame));
}

void Extraction::catch_up() {
  scorer_.drain();
  const metrics::Collector& collector = scorer_.collector(0);
  const size_t settled = collector.settled();
  if (settled > logged_) record(collector.peek(logged_, settled, threads_), logged_);
}

void Extraction::finish() {
  metrics::Scores scores = scorer_.finish(0, 0, frames_.size());
  record(std::move(scores.series), 0);
  log_.aggregates = std::move(scores.aggregates);
  report_fallbacks();
  for (const std::string& warning : scores.warnings) warn(warning);
  for (const std::shared_ptr<PendingFile>& file : scores.files) file->commit();
}

void Extraction::record(std::vector<metrics::Series> columns, size_t first) {
  std::ranges::stable_sort(columns, {}, [&](const metrics::Series& column) {
    return first_appearance(column.name, frames_.size());
  });
  const size_t begin = logged_;
  for (const metrics::Series& column : columns) {
    Series& series = log_.entry(column.name);
    const bool unbounded = unbounded_.contains(column.name);
    logged_ = first + column.values.size();
    for (size_t i = begin; i < logged_; ++i) {
      if (!log_.keeps(frames_[i])) continue;
      const double value = column.values[i - first];
      series.put(frames_[i],
                 unbounded && value == perfect_ ? std::numeric_limits<double>::infinity() : value);
    }
  }
}

void Extraction::report_fallbacks() {
  const std::vector<std::string>& fallbacks = scorer_.engine().fallbacks();
  for (; fallbacks_reported_ < fallbacks.size(); ++fallbacks_reported_) warn(fallbacks[fallbacks_reported_]);
}

}  // namespace isobit::compat
