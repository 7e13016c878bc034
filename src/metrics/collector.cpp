#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "base/error.h"
#include "base/integer.h"
#include "metrics/recipe.h"
#include "metrics/suite.h"

namespace isobit::metrics {
namespace {

// A task of this many frames takes about a millisecond for each member of a model.
constexpr size_t kFramesPerTask = 256;

void require_finite(std::span<const double> scores, const Recipe::Prediction& prediction) {
  if (!std::ranges::all_of(scores, [](double score) { return std::isfinite(score); })) {
    throw InputError("{}: not a usable model: it gives a score that is not finite", prediction.source);
  }
}

void predict_frames(const Recipe::Prediction& prediction, std::span<const Series> columns, size_t first,
                    size_t end, std::span<Series> results) {
  const std::vector<Predictor>& members = prediction.model.members;
  std::array<double, Predictor::kMaxInputs> features{};
  std::vector<double> raw(members.size());
  std::vector<double> scores(results.size());
  for (size_t frame = first; frame < end; ++frame) {
    for (size_t member = 0; member < members.size(); ++member) {
      std::ranges::transform(prediction.inputs[member], features.begin(),
                             [&](size_t column) { return columns[column].values[frame]; });
      raw[member] = members[member].raw_score(features);
    }
    require_finite(raw, prediction);
    prediction.model.final_scores(raw, scores);
    require_finite(scores, prediction);
    for (size_t i = 0; i < scores.size(); ++i) results[i].values[frame] = scores[i];
  }
}

void append_prediction(const Recipe::Prediction& prediction, std::span<const Series> columns, size_t frames,
                       ThreadPool& threads, std::vector<Series>& series) {
  for (const std::string& name : prediction.series) series.push_back({name, std::vector<double>(frames)});
  const std::span<Series> results = std::span(series).last(prediction.series.size());
  threads.parallel_for(ceil_div(frames, kFramesPerTask), [&](size_t task) {
    const size_t first = task * kFramesPerTask;
    predict_frames(prediction, columns, first, std::min(first + kFramesPerTask, frames), results);
  });
}

// The models' series, then the columns that the format has.
std::vector<Series> make_series(const Recipe& recipe, const Format& format, std::vector<Series> columns,
                                size_t frames, ThreadPool& threads) {
  std::vector<Series> series;
  for (const Recipe::Prediction& prediction : recipe.predictions) {
    append_prediction(prediction, columns, frames, threads, series);
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    if (recipe.columns[i].output->exists_for(format)) series.push_back(std::move(columns[i]));
  }
  return series;
}

}  // namespace

Collector::Collector(const Suite& suite, const Format& format) : recipe_(suite.recipe_), format_(format) {
  suite.check(format, "the video");
  for (const Recipe::Step& step : recipe_->steps)
    tallies_.push_back(step.binding.start(step.instance, format));
}

Collector::Collector(Collector&&) noexcept = default;
Collector& Collector::operator=(Collector&&) noexcept = default;
Collector::~Collector() = default;

void Collector::add(std::span<const std::span<const uint64_t>> sums) {
  for (size_t i = 0; i < tallies_.size(); ++i) {
    const Recipe::Step& step = recipe_->steps[i];
    tallies_[i]->add(sums[step.kernel]);
    if (const auto maps = step.binding.kernel->maps_in(sums[step.kernel], format_); !maps.empty())
      tallies_[i]->add_maps(maps);
  }
  ++frames_;
}

size_t Collector::settled() const {
  size_t frames = frames_;
  for (const Recipe::Column& column : recipe_->columns) {
    if (column.output->exists_for(format_))
      frames = std::min(frames, tallies_[column.step]->column(column.index).size());
  }
  return frames;
}

std::vector<Series> Collector::peek(size_t first, size_t end, ThreadPool& threads) const {
  if (first > end || end > settled()) throw Error("frames {}:{} have not settled", first, end);
  std::vector<Series> columns;
  for (const Recipe::Column& column : recipe_->columns) {
    const std::vector<double>& values = tallies_[column.step]->column(column.index);
    Series& part = columns.emplace_back(Series{column.series, {}});
    if (column.output->exists_for(format_)) part.values.assign(values.begin() + first, values.begin() + end);
  }
  return make_series(*recipe_, format_, std::move(columns), end - first, threads);
}

Scores Collector::finish(size_t first, size_t end, ThreadPool& threads) && {
  if (first > end || end > frames_)
    throw Error("frames {}:{} are not among the {} scored", first, end, frames_);
  Scores scores;
  if (format_.colour.is_hdr() && !recipe_->predictions.empty()) {
    scores.totals.notes.push_back(
        fmt::format("VMAF's models are for SDR, and this video is HDR ({})",
                    format_.colour.transfer == Colour::Transfer::kPq ? "PQ" : "HLG"));
  }
  for (const std::unique_ptr<Tally>& tally : tallies_) {
    tally->finish();
    tally->total(first, end, scores.totals);
    std::ranges::move(tally->warnings(), std::back_inserter(scores.totals.notes));
    std::ranges::move(tally->files(first, end), std::back_inserter(scores.files));
  }
  scores.conclude();

  std::vector<Series> columns;
  for (const Recipe::Column& column : recipe_->columns) {
    std::vector<double>& values = tallies_[column.step]->column(column.index);
    if (column.output->exists_for(format_)) {
      values.resize(end);
      values.erase(values.begin(), values.begin() + first);
    }
    columns.push_back({column.series, std::move(values)});
  }
  tallies_.clear();

  scores.series = make_series(*recipe_, format_, std::move(columns), end - first, threads);
  return scores;
}

}  // namespace isobit::metrics
