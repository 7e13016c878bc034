#include "score/programs.h"

#include <set>
#include <string>

#include "engine/programs.h"
#include "metrics/registry.h"

namespace isobit::score {

std::vector<metrics::Request> each_metric() {
  std::vector<metrics::Request> requests;
  for (const metrics::Extractor& extractor : metrics::extractors())
    requests.insert(requests.begin(), {.models = {}, .metrics = {std::string(extractor.name)}});
  return requests;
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
