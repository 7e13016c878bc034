// Listing the metrics and the models.
#include <algorithm>
#include <array>
#include <deque>

#include "api/boundary.h"
#include "metrics/model_store.h"
#include "metrics/registry.h"

namespace isobit::library {
namespace {

std::vector<std::string> default_series(const metrics::Extractor& extractor) {
  const metrics::OptionValues defaults = extractor.defaults();
  std::vector<std::string> names;
  for (const metrics::Output& output : extractor.outputs) {
    if (std::ranges::all_of(output.flags, [&](std::string_view flag) { return defaults.flag(flag); }))
      names.push_back(output.name);
  }
  return names;
}

struct ListedMetric {
  explicit ListedMetric(const metrics::Extractor* of)
      : extractor(*of),
        series(default_series(extractor)),
        options(
            names_of(extractor.options, [](const metrics::Option& one) { return std::string(one.name); })),
        defaults(names_of(extractor.options, &metrics::Option::default_text)),
        ranges(names_of(extractor.options, &metrics::Option::range_text)) {}

  const metrics::Extractor& extractor;
  std::string name{extractor.name};
  std::string alias{extractor.alias};
  std::string description{extractor.description};
  StringList series;
  StringList options;
  StringList defaults;
  StringList ranges;
};

struct ListedModel {
  explicit ListedModel(const metrics::ModelStatus& status)
      : name(status.name), sha256(status.sha256), short_names(status.short_names) {}

  std::string name;
  std::string sha256;
  StringList short_names;
};

const std::deque<ListedMetric>& listed_metrics() {
  static const std::deque<ListedMetric> listed = [] {
    std::vector<const metrics::Extractor*> sorted;
    for (const metrics::Extractor& extractor : metrics::extractors()) sorted.push_back(&extractor);
    std::ranges::sort(sorted, {}, &metrics::Extractor::name);
    return std::deque<ListedMetric>(sorted.begin(), sorted.end());
  }();
  return listed;
}

const std::deque<ListedModel>& listed_models() {
  static const std::vector<metrics::ModelStatus> known =
      metrics::ModelStore(metrics::model_catalogue(), {}, {}).list();
  static const std::deque<ListedModel> listed(known.begin(), known.end());
  return listed;
}

template <class Listed>
const Listed& entry_of(const std::deque<Listed>& all, size_t index, const char* kind) {
  if (index >= all.size()) throw UsageError("there is no {} {}: there are {}", kind, index, all.size());
  return all[index];
}

}  // namespace
}  // namespace isobit::library

using namespace isobit;
using namespace isobit::library;

size_t isobit_metric_count() { return listed_metrics().size(); }

isobit_status isobit_metric_describe(size_t index, isobit_metric_info* info) {
  return guard([&] {
    constexpr std::array kBetter = {"higher", "lower", "neither"};
    const ListedMetric& one = entry_of(listed_metrics(), index, "metric");
    write_sized(info,
                {0, static_cast<uint32_t>(one.extractor.version), one.name.c_str(), one.alias.c_str(),
                 one.description.c_str(), kBetter.at(static_cast<size_t>(one.extractor.better)),
                 one.series.view(), one.options.view(), one.defaults.view(), one.ranges.view()},
                "info");
  });
}

size_t isobit_model_count() { return listed_models().size(); }

isobit_status isobit_model_describe(size_t index, isobit_known_model* model) {
  return guard([&] {
    const ListedModel& one = entry_of(listed_models(), index, "model");
    const metrics::ModelStore store = metrics::ModelStore::standard();
    write_sized(model,
                {0, store.installed(*store.find(one.name)) ? 1U : 0U, one.name.c_str(), one.sha256.c_str(),
                 one.short_names.view()},
                "model");
  });
}
