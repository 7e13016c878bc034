#include "metrics/recipe.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/error.h"
#include "metrics/model_choice.h"
#include "metrics/registry.h"
#include "metrics/text.h"

namespace isobit::metrics {
namespace {

// What the default model reads.
constexpr std::array kDefaultFeatures = {
    "VMAF_integer_feature_adm2_score",       "VMAF_integer_feature_motion2_score",
    "VMAF_integer_feature_vif_scale0_score", "VMAF_integer_feature_vif_scale1_score",
    "VMAF_integer_feature_vif_scale2_score", "VMAF_integer_feature_vif_scale3_score"};

// Each may cost a pass over every frame, and a model file could otherwise ask for thousands.
constexpr size_t kMaxSteps = 256;

size_t add_step(Recipe& recipe, const Feature& feature, bool advised) {
  const std::string suffix = feature.options.suffix();
  for (size_t i = 0; i < recipe.steps.size(); ++i) {
    Instance& instance = recipe.steps[i].instance;
    if (instance.extractor == feature.extractor && instance.options.suffix() == suffix &&
        recipe.steps[i].advised == advised) {
      instance.options.merge(feature.options);
      return i;
    }
  }
  if (recipe.steps.size() == kMaxSteps)
    throw UsageError("more than {} sets of options are asked for", kMaxSteps);
  recipe.steps.push_back(
      {{feature.extractor, feature.options, std::vector<bool>(feature.extractor->outputs.size())}, advised});
  return recipe.steps.size() - 1;
}

size_t add_column(Recipe& recipe, const Feature& feature, bool headline, bool advised = false) {
  const size_t step = add_step(recipe, feature, advised);
  recipe.steps[step].instance.wanted[feature.index] = true;
  const std::string series = feature.series();
  std::vector<Recipe::Column>& columns = recipe.columns;
  const auto find = [&](bool wanted) -> size_t {
    const auto matches = [&](const Recipe::Column& column) {
      return column.series == series && recipe.steps[column.step].advised == wanted;
    };
    return std::ranges::find_if(columns, matches) - columns.begin();
  };
  const size_t column = find(advised);
  if (column == columns.size()) columns.push_back({series, &feature.output(), step, feature.index});
  if (columns[column].step != step) {
    throw UsageError("{} is asked for under two sets of options, and its name does not show them", series);
  }
  if (find(!advised) < columns.size()) columns[find(true)].hidden = true;
  columns[column].headline |= headline;
  return column;
}

void add_metric(Recipe& recipe, std::string_view text) {
  for (const Feature& feature : parse_metric(text)) add_column(recipe, feature, feature.output().main);
}

void add_model(Recipe& recipe, std::string_view text) {
  ChosenModel chosen = choose_model(text, recipe.models.empty(), recipe.store, recipe.video);
  if (!chosen.family.empty()) {
    recipe.names_family = true;
    if (recipe.video) recipe.choices.push_back(explain_choice(chosen.family, *recipe.video, chosen.source));
  }
  Recipe::Prediction prediction = {std::make_shared<Model>(std::move(chosen.model)), chosen.source, {}, {}};
  for (const std::string& ending : prediction.model->series_endings()) {
    prediction.series.push_back(chosen.info.series + ending);
  }
  // VMAF v1 is told from v0 by its chroma feature, so that a copy of its file is treated alike.
  const bool advised = prediction.model->members.front().chroma_correction.has_value();
  for (const std::vector<Feature>& features : chosen.features) {
    std::vector<size_t>& inputs = prediction.inputs.emplace_back();
    for (const Feature& feature : features) inputs.push_back(add_column(recipe, feature, false, advised));
  }
  recipe.predictions.push_back(std::move(prediction));
  recipe.models.push_back(std::move(chosen.info));
}

void add_defaults(Recipe& recipe) {
  const KnownModel* model = recipe.store.find(kDefaultModel);
  if (model != nullptr && recipe.store.installed(*model)) {
    add_model(recipe, kDefaultModel);
  } else {
    recipe.notices.push_back(
        fmt::format("no VMAF score, since its model is not installed; {}", how_to_add(kDefaultModel)));
    for (const char* key : kDefaultFeatures) add_column(recipe, find_feature(key), true);
    add_metric(recipe, "ssim");
  }
  add_metric(recipe, "psnr");
}

void require_distinct_names(const Recipe& recipe) {
  // Reports list the frame numbers beside the series.
  std::set<std::string_view> names = {"frame"};
  for (const Recipe::Column& column : recipe.columns) names.insert(column.series);
  for (const Recipe::Prediction& prediction : recipe.predictions) {
    for (const std::string& series : prediction.series) {
      if (names.insert(series).second) continue;
      throw UsageError("two series would be named {}; give {} another name with :name=", quote(series),
                       prediction.source);
    }
  }
}

// Netflix's advice for VMAF v1: compare at the smaller chroma format, and scale or deepen 8 bits at 10.
kernels::Offer advise(kernels::Offer offer) {
  const Format& own = offer.distorted;
  if (own.planes() > 1 && own.chroma < offer.common.chroma) {
    offer.common = offer.coded();
    offer.common.chroma = own.chroma;
  }
  Format& common = offer.common;
  if (own.depth == 8 && (common.depth > 8 || own.width != common.width || own.height != common.height))
    common.depth = 10;
  return offer;
}

}  // namespace

struct Recipe::Binder {
  std::vector<Binding> bind(const std::vector<Instance>& instances, const std::string& key) {
    const std::lock_guard lock(mutex);
    const auto known = bindings.find(key);
    return known != bindings.end() ? known->second
                                   : bindings[key] = instances.front().extractor->bind(instances);
  }

  std::mutex mutex;
  std::map<std::string, std::vector<Binding>> bindings;
};

void Recipe::fit(const kernels::Offer& offer) {
  const std::array offers = {offer, advise(offer)};
  const bool differ = offers[0].common != offers[1].common;
  pair = offer;
  kernels.clear();
  forms.clear();
  for (const Extractor& extractor : extractors()) {
    // Instances share kernels only if they see the same pictures.
    for (const bool apart : {false, true}) {
      std::vector<Step*> members;
      std::vector<Instance> instances;
      std::string key;
      for (size_t i = 0; i < steps.size(); ++i) {
        Instance& instance = steps[i].instance;
        if (instance.extractor != &extractor || (steps[i].advised && differ) != apart) continue;
        instance.options = asked_[i];
        if (extractor.adapt != nullptr)
          extractor.adapt(instance.options, offers[apart ? 1 : 0], steps[i].advised);
        members.push_back(&steps[i]);
        instances.push_back(instance);
        key += fmt::format("{} {};", i, instance.options.key());
      }
      if (members.empty()) continue;
      const std::vector<Binding> bindings = binder_->bind(instances, key);
      for (size_t i = 0; i < members.size(); ++i) {
        members[i]->binding = bindings[i];
        members[i]->kernel = std::ranges::find(kernels, bindings[i].kernel) - kernels.begin();
        if (members[i]->kernel < kernels.size()) continue;
        kernels.push_back(bindings[i].kernel);
        forms.push_back(kernels.back()->form(offers[apart ? 1 : 0]));
      }
    }
  }
}

Recipe::Recipe(Request asked, ModelStore source, std::optional<Video> shown)
    : request(std::move(asked)), store(std::move(source)), video(shown), binder_(std::make_shared<Binder>()) {
  if (request.models.empty() && request.metrics.empty()) add_defaults(*this);
  for (const std::string& text : request.models) add_model(*this, text);
  for (const std::string& text : request.metrics) add_metric(*this, text);
  require_distinct_names(*this);
  for (const Step& step : steps) asked_.push_back(step.instance.options);
  fit(kernels::Offer::of({1920, 1080}));
}

}  // namespace isobit::metrics
