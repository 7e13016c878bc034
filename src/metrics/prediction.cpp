#include "metrics/prediction.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/integer.h"

namespace isobit::metrics {

std::vector<std::vector<double>> predict(const Model& model, std::string_view source, size_t frames,
                                         const FeatureReader& read, ThreadPool& threads) {
  // A task of this many frames takes about a millisecond for each member of a model.
  constexpr size_t kFramesPerTask = 256;
  const auto require_finite = [&](const std::vector<double>& scores) {
    if (!std::ranges::all_of(scores, [](double score) { return std::isfinite(score); }))
      throw InputError("{}: not a usable model: it gives a score that is not finite", source);
  };
  std::vector<std::vector<double>> series(model.series_endings().size(), std::vector<double>(frames));
  threads.parallel_for(ceil_div(frames, kFramesPerTask), [&](size_t task) {
    std::array<double, Predictor::kMaxInputs> features{};
    std::vector<double> raw(model.members.size());
    std::vector<double> scores(series.size());
    for (size_t frame = task * kFramesPerTask; frame < std::min((task + 1) * kFramesPerTask, frames);
         ++frame) {
      for (size_t member = 0; member < raw.size(); ++member) {
        const Predictor& predictor = model.members[member];
        for (size_t input = 0; input < predictor.inputs.size(); ++input)
          features[input] = read(member, input, frame);
        raw[member] = predictor.raw_score(features);
      }
      require_finite(raw);
      model.final_scores(raw, scores);
      require_finite(scores);
      for (size_t i = 0; i < scores.size(); ++i) series[i][frame] = scores[i];
    }
  });
  return series;
}

}  // namespace isobit::metrics
