#include "score/programs.h"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>
#include <string>

#include "base/error.h"
#include "engine/programs.h"
#include "metrics/registry.h"

namespace isobit::score {

std::vector<metrics::Request> each_metric() {
  std::vector<metrics::Request> requests;
  for (const metrics::Extractor& extractor : metrics::extractors())
    requests.insert(requests.begin(), {.models = {}, .metrics = {std::string(extractor.name)}});
  return requests;
}

std::vector<std::string_view> step_names() {
  std::vector<std::string_view> names = {"conform", "decode", "blake3", "idct", "search", "sse"};
  for (const metrics::Extractor& extractor : metrics::extractors()) names.push_back(extractor.name);
  std::ranges::sort(names);
  return names;
}

void place(plan::Preferences& preferences, const std::string& text) {
  const size_t equals = text.find('=');
  std::string step = text.substr(0, equals);
  for (const metrics::Extractor& extractor : metrics::extractors()) {
    if (step == extractor.alias && !step.empty()) step = extractor.name;
  }
  if (equals == std::string::npos || std::ranges::count(step_names(), step) == 0)
    throw UsageError("--place {}: expected STEP=FABRIC, where the steps are {}", text,
                     fmt::join(step_names(), ", "));
  preferences.places[step] =
      engine::FabricName::parse(text.substr(equals + 1), fmt::format("--place {}=", step));
}

void for_each_program(const Coverage& coverage,
                      const std::function<bool(std::string_view, const wave::Program&)>& visit) {
  std::set<const wave::Program*> seen;
  const auto offer = [&](std::string_view step, const auto& list) {
    for (const int depth : engine::kListedDepths) {
      for (const wave::Limits& limits : coverage.limits) {
        for (const wave::Program* program : list(depth, limits)) {
          if (seen.insert(program).second && !visit(step, *program)) return false;
        }
      }
    }
    return true;
  };
  for (const engine::FixedStep& step : engine::fixed_steps()) {
    if (coverage.fixed_steps && !offer(step.name, step.programs)) return;
  }
  for (const metrics::Request& request : coverage.requests) {
    const metrics::Suite suite(request);
    for (const auto& kernel : suite.kernels()) {
      for (const int videos : coverage.videos) {
        const auto list = [&](int depth, const wave::Limits& limits) {
          return engine::programs_of(*kernel, depth, limits, videos);
        };
        if (!offer(kernel->name(), list)) return;
      }
    }
  }
}

}  // namespace isobit::score
