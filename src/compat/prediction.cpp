#include "compat/prediction.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "base/error.h"
#include "compat/messages.h"
#include "metrics/prediction.h"
#include "metrics/text.h"

namespace isobit::compat {
namespace {

// By member, then input.
using Inputs = std::vector<std::vector<const Series*>>;

Inputs find_inputs(const Model& model, const Log& log) {
  Inputs inputs;
  for (const std::vector<std::string>& names : model.inputs()) {
    std::vector<const Series*>& member = inputs.emplace_back();
    for (const std::string& name : names) {
      member.push_back(log.find(name));
      if (member.back() == nullptr)
        throw UsageError("{} reads {}, which has no values", model.source(), name);
    }
  }
  return inputs;
}

}  // namespace

void predict(const Model& model, std::span<const uint32_t> frames, Log& log, ThreadPool& threads) {
  const Inputs inputs = find_inputs(model, log);
  const std::vector<std::string> endings = model.trained().series_endings();
  const auto read = [&](size_t member, size_t input, size_t i) {
    return inputs[member][input]->at(frames[i]);
  };
  const auto scores = metrics::predict(model.trained(), model.source(), frames.size(), read, threads);
  for (size_t column = model.trained().is_collection() ? 1 : 0; column < endings.size(); ++column) {
    Series& series = log.entry(model.name() + endings[column], model.id());
    if (series.values().empty() && log.find(series.name()) != &series) {
      warn(fmt::format("the name {} is taken, so the log lacks that series of {}",
                       metrics::quote(series.name()), model.source()));
    }
    for (size_t i = 0; i < frames.size(); ++i) {
      if (!series.find(frames[i])) series.put(frames[i], scores[column][i]);
    }
  }
}

}  // namespace isobit::compat
