#include "metrics/arithmetic.h"

#include "metrics/recipe.h"
#include "metrics/registry.h"

namespace isobit::metrics {

const Versions& arithmetic_versions() {
  static const Versions versions = [] {
    Versions all = {{"conform", 3}, {"model", 1}};
    for (const Extractor& extractor : extractors()) all.emplace(extractor.name, extractor.version);
    return all;
  }();
  return versions;
}

std::map<std::string, Versions> arithmetic_by_series(const Request& request, const Video& video) {
  const Recipe recipe(request, ModelStore::standard(), video);
  const auto version_of = [&](const Recipe::Column& column) {
    const std::string name(recipe.steps[column.step].instance.extractor->name);
    return Versions::value_type(name, arithmetic_versions().at(name));
  };
  std::map<std::string, Versions> found;
  for (const Recipe::Column& column : recipe.columns) found[column.series] = {version_of(column)};
  for (const Recipe::Prediction& prediction : recipe.predictions) {
    Versions versions = {{"model", arithmetic_versions().at("model")}};
    for (const std::vector<size_t>& inputs : prediction.inputs) {
      for (const size_t input : inputs) versions.insert(version_of(recipe.columns[input]));
    }
    for (const std::string& series : prediction.series) found[series] = versions;
  }
  return found;
}

}  // namespace isobit::metrics
