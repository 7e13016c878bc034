// Runs every kernel on every SIMD target and device against its reference, or times them.
#include <fnmatch.h>

#include <algorithm>
#include <cstdio>

#include <CLI/CLI.hpp>

#include "base/error.h"
#include "bodies.h"
#include "cases.h"
#include "clips.h"
#include "fabric/sycl/sycl.h"
#include "operations.h"
#include "spirv.h"

namespace isobit::harness {
namespace {

struct Options {
  std::string cases = "*";
  std::string bodies;
  uint32_t seed = 1;
  bool time = false;
  bool spirv = false;
  // With a width, this one trial replaces the seeded ones.
  Trial trial;
  std::string pattern = "natural";
};

bool matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), FNM_EXTMATCH) == 0;
}

// Where `got` first differs, or "".
std::string first_difference(const std::vector<uint64_t>& got, const std::vector<uint64_t>& want,
                             int frames) {
  const size_t at = std::ranges::mismatch(got, want).in2 - want.begin();
  if (at == want.size()) return "";
  const size_t words = want.size() / frames;
  return fmt::format("word {} of frame {} is {}, not {}", at % words, at / words, got.at(at), want[at]);
}

// Returns how many bodies failed. One that had no program for any clip is added to `skipped`.
int check(const Case& item, const std::vector<Body>& bodies, const Options& options, int& skipped) {
  const std::vector<Trial> trials =
      options.trial.format.width > 0 ? std::vector{options.trial} : make_trials(*item.kernel, options.seed);
  if (trials.empty()) throw Error("{} takes none of the clips", item.name);
  std::vector<std::string> failures(bodies.size());
  std::vector<size_t> unlisted(bodies.size());
  size_t count = 0;
  for (size_t at = 0; at < trials.size(); at += item.stride, ++count) {
    const Trial& trial = trials[at];
    const kernels::Clip clip = make_guarded_clip(trial);
    const std::vector<uint64_t> want = run_reference(*item.kernel, clip);
    for (size_t i = 0; i < bodies.size(); ++i) {
      if (!failures[i].empty()) continue;
      try {
        failures[i] = first_difference(bodies[i].run(*item.kernel, clip), want, trial.frames);
      } catch (const fabric::sycl::UnlistedProgram&) {
        ++unlisted[i];
      } catch (const Error& error) {
        failures[i] = error.what();
      }
      if (failures[i].empty()) continue;
      fmt::print("FAIL {} on {}, {}: {}\n  repeat with --case {} --body {} --seed {}\n", item.name,
                 bodies[i].name, trial.describe(), failures[i], item.name, bodies[i].name, options.seed);
    }
  }
  for (size_t i = 0; i < bodies.size(); ++i) {
    if (!failures[i].empty()) continue;
    skipped += unlisted[i] == count;
    fmt::print("{:<4} {:<16} {:<16} {} clips{}\n", unlisted[i] == count ? "skip" : "ok", item.name,
               bodies[i].name, count - unlisted[i],
               unlisted[i] > 0 ? fmt::format("; the module has no program for {} more", unlisted[i]) : "");
  }
  return static_cast<int>(bodies.size() - std::ranges::count(failures, ""));
}

void time(const std::vector<Case>& cases, const std::vector<Body>& bodies, const Trial& trial) {
  fmt::print("{}\n", trial.describe());
  const kernels::Clip clip = make_guarded_clip(trial);
  for (const Case& item : cases) {
    for (const Body& body : bodies) {
      fmt::print("{:<16} {:<16} {:10.1f} us a frame\n", item.name, body.name,
                 1e6 * body.time(*item.kernel, clip) / trial.frames);
    }
  }
}

int run(Options options) {
  std::vector<Case> cases = all_cases();
  std::vector<Body> bodies = all_bodies();
  std::erase_if(cases, [&](const Case& item) { return !matches(options.cases, item.name); });
  std::erase_if(bodies, [&](const Body& body) {
    return options.bodies.empty() ? body.on_request : !matches(options.bodies, body.name);
  });
  std::vector<kernels::OperationCase> operations;
  for (const kernels::OperationCase& item : kernels::operation_cases()) {
    if (!options.time && matches(options.cases, name_of(item))) operations.push_back(item);
  }
  const size_t count = (cases.size() + operations.size()) * bodies.size();
  if (count == 0) throw UsageError("no case or no body matches");
  if (options.spirv) return validate_spirv(cases) ? 0 : 1;

  const auto* pattern = std::ranges::find(kernels::kPatterns, options.pattern, &kernels::NamedPattern::name);
  if (pattern == kernels::kPatterns.end()) throw UsageError("there is no pattern {}", options.pattern);
  options.trial.pattern = *pattern;
  options.trial.seed = options.seed;
  if (options.time) {
    if (options.trial.format.width == 0)
      options.trial.format = {1920, 1080, Chroma::k420, options.trial.format.depth};
    time(cases, bodies, options.trial);
    return 0;
  }
  int failed = 0;
  int skipped = 0;
  for (const Case& item : cases) failed += check(item, bodies, options, skipped);
  for (const kernels::OperationCase& item : operations) failed += check_operation(item, bodies, options.seed);
  fmt::print("harness: {} passed, {} failed, {} skipped\n", count - failed - skipped, failed, skipped);
  return failed == 0 ? 0 : 1;
}

}  // namespace
}  // namespace isobit::harness

int main(int argc, char** argv) try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  isobit::harness::Options options;
  CLI::App app("Checks every kernel's fast bodies against its reference, bit for bit, or times them.");
  app.add_option("--case", options.cases, "Pattern of kernel cases, such as 'vif*'");
  app.add_option("--body", options.bodies,
                 "Pattern of bodies, such as 'cpu/*' or 'vulkan*'; by default all but the slowest");
  app.add_option("--seed", options.seed, "Chooses the sizes and samples");
  app.add_flag("--time", options.time, "Time one clip (1920x1080 by default) instead of checking");
  app.add_flag("--spirv", options.spirv, "Give each program's SPIR-V to spirv-val instead");
  auto* width = app.add_option("--width", options.trial.format.width, "Use one clip of this size");
  width->needs(app.add_option("--height", options.trial.format.height, "That clip's height"));
  app.add_option("--depth", options.trial.format.depth, "That clip's bit depth")->check(CLI::Range(8, 16));
  app.add_option("--frames", options.trial.frames, "That clip's length")->check(CLI::PositiveNumber);
  app.add_option("--videos", options.trial.videos, "That clip's distorted videos")
      ->check(CLI::PositiveNumber);
  app.add_option("--pattern", options.pattern,
                 "natural, enhanced, identical, noise, extremes, stripes or flat");
  CLI11_PARSE(app, argc, argv);
  return isobit::harness::run(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "isobit-harness: %s\n", error.what());
  return 2;
}
