#include "metrics/suite.h"

#include <algorithm>

#include "base/error.h"
#include "metrics/model_store.h"
#include "metrics/recipe.h"

namespace isobit::metrics {

Suite::Suite(const Request& request) : Suite(request, ModelStore::standard()) {}

Suite::Suite(const Request& request, const ModelStore& store)
    : recipe_(std::make_shared<Recipe>(request, store, std::nullopt)) {}

Suite Suite::for_video(const Format& format, double frame_rate) const {
  Suite suite = *this;
  if (recipe_->names_family) {
    suite.recipe_ = std::make_shared<Recipe>(recipe_->request, recipe_->store,
                                             Video{format.width, format.height, frame_rate});
  }
  return suite.for_pair(kernels::Offer::of(format, frame_rate));
}

Suite Suite::for_pair(const kernels::Offer& offer) const {
  const auto recipe = std::make_shared<Recipe>(*recipe_);
  recipe->fit(offer);
  Suite suite = *this;
  suite.recipe_ = recipe;
  return suite;
}

const kernels::Offer& Suite::pair() const { return recipe_->pair; }
const std::vector<Format>& Suite::forms() const { return recipe_->forms; }
const Format& Suite::lead_form() const { return forms()[recipe_->steps.front().kernel]; }

const std::vector<std::string>& Suite::choices() const { return recipe_->choices; }
const std::vector<ModelInfo>& Suite::models() const { return recipe_->models; }
const std::vector<std::string>& Suite::notices() const { return recipe_->notices; }
const std::vector<std::shared_ptr<const kernels::Kernel>>& Suite::kernels() const { return recipe_->kernels; }

bool Suite::reads_chroma() const {
  return std::ranges::any_of(kernels(), [](const auto& kernel) { return kernel->needs().chroma; });
}

bool Suite::compares_displayed_light() const {
  return std::ranges::all_of(
      recipe_->steps, [](const Recipe::Step& step) { return step.instance.extractor->displayed_light; });
}

bool Suite::reads_every_frame(size_t kernel) const {
  return std::ranges::any_of(recipe_->steps, [&](const Recipe::Step& step) {
    return step.kernel == kernel && step.binding.every_frame;
  });
}

std::vector<std::string> Suite::headline() const {
  std::vector<std::string> names;
  for (const Recipe::Prediction& prediction : recipe_->predictions) {
    const std::vector<std::string>& series = prediction.series;
    names.push_back(series.front());
    if (prediction.model->is_collection()) names.insert(names.end(), series.end() - 2, series.end());
  }
  for (const Recipe::Column& column : recipe_->columns) {
    if (column.headline && recipe_->has(column)) names.push_back(column.series);
  }
  return names;
}

bool Suite::may_report(const std::string& series) const {
  const auto predicts = [&](const Recipe::Prediction& prediction) {
    return std::ranges::count(prediction.series, series) > 0;
  };
  const bool undecided = recipe_->names_family && !recipe_->video;
  return undecided || std::ranges::any_of(recipe_->predictions, predicts) ||
         std::ranges::count(recipe_->columns, series, &Recipe::Column::series) > 0;
}

Margin Suite::margin(int64_t first) const {
  Margin widest;
  for (const Recipe::Step& step : recipe_->steps) {
    if (step.instance.extractor->margin == nullptr) continue;
    const Margin needed = step.instance.extractor->margin(step.instance.options, first);
    widest.before = std::max(widest.before, static_cast<int>(std::min<int64_t>(needed.before, first)));
    widest.after = std::max(widest.after, needed.after);
  }
  return widest;
}

void Suite::check(const std::string& path) const {
  // Of several refusals, that of the largest least size says most.
  std::vector<const Recipe::Step*> steps;
  for (const Recipe::Step& step : recipe_->steps) steps.push_back(&step);
  std::ranges::stable_sort(steps, std::greater(),
                           [](const auto* step) { return step->binding.kernel->needs().min_size; });
  for (const Recipe::Step* step : steps) {
    const Format& format = forms()[step->kernel];
    const Extractor& extractor = *step->instance.extractor;
    std::optional<std::string> reason = step->binding.kernel->refusal(format);
    if (!reason && extractor.refusal != nullptr) reason = extractor.refusal(step->instance.options, pair());
    if (reason)
      throw InputError("{}: {} cannot score {}: {}", path, extractor.name, format.describe(), *reason);
  }
  for (const Recipe::Prediction& prediction : recipe_->predictions) {
    for (const std::vector<size_t>& inputs : prediction.inputs) {
      for (const size_t input : inputs) {
        const Recipe::Column& column = recipe_->columns[input];
        if (recipe_->has(column)) continue;
        const Format& format = forms()[recipe_->steps[column.step].kernel];
        throw InputError("{}: {} has no {}, which the model {} reads", path, format.describe(), column.series,
                         prediction.source);
      }
    }
  }
}

}  // namespace isobit::metrics
