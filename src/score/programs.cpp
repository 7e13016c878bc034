#include "score/programs.h"

#include <algorithm>
#include <memory>
#include <set>
#include <string>

#include <fmt/ranges.h>

#include "base/error.h"
#include "engine/programs.h"
#include "metrics/registry.h"

namespace isobit::score {
namespace {

// Some metrics choose their kernel by the video's light, its frame rate or the encode's depth.
std::vector<kernels::Offer> usual_pairs() {
  using enum Colour::Transfer;
  std::vector<kernels::Offer> pairs;
  for (const Colour::Transfer transfer : {kSdr, kPq, kHlg}) {
    // A still picture's rate is 0.
    for (const double rate : {0, 24, 30, 50, 60})
      pairs.push_back(kernels::Offer::of({1920, 1080, Chroma::k420, 10, {.transfer = transfer}}, rate));
  }
  pairs.push_back(pairs.front());
  pairs.back().distorted.depth = 8;
  return pairs;
}

std::vector<std::shared_ptr<const kernels::Kernel>> usual_kernels(const metrics::Request& request) {
  const metrics::Suite suite(request);
  std::vector<std::shared_ptr<const kernels::Kernel>> all;
  for (const kernels::Offer& pair : usual_pairs()) {
    const metrics::Suite fitted = suite.for_pair(pair);
    for (const auto& kernel : fitted.kernels()) {
      if (std::ranges::count(all, kernel) == 0) all.push_back(kernel);
    }
  }
  return all;
}

}  // namespace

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
    for (const auto& kernel : usual_kernels(request)) {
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
