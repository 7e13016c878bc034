// usage: isobit-sycl-generate FOLDER
// Writes the built-in programs as SYCL, in the parts that runtime/programs.h names. A part that has not
// changed is left alone, so that it is not compiled again.
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/sha256.h"
#include "engine/programs.h"
#include "fabric/sycl/sycl.h"
#include "metrics/model_store.h"
#include "score/programs.h"
#include "wave/source.h"

namespace isobit {
namespace {

struct Part {
  std::string programs;
  std::string table;
};

// Models that are scored together share kernels, whose programs then differ. These are the usual sets.
std::vector<std::vector<std::string>> model_sets() {
  std::vector<std::vector<std::string>> sets = {
      {"vmaf_v0.6.1", "vmaf_v0.6.1neg"},
      {"vmaf_v1.0.16_3d0h", "vmaf_v1.0.16_5d0h"},
      {"vmaf_v1.0.16_3d0h", "vmaf_v1.0.16_5d0h", "vmaf_v1.0.16_3d0h_2160", "vmaf_v1.0.16_1d5h_2160"}};
  for (const metrics::KnownModel& model : metrics::model_catalogue())
    sets.push_back({std::string(model.name)});
  return sets;
}

// Qualification runs the programs for several videos even where there is one.
score::Coverage coverage() {
  score::Coverage all{.requests = score::each_metric(), .limits = {fabric::sycl::kLimits}, .videos = {1, 2}};
  all.requests.push_back({.models = {}, .metrics = {}});
  const metrics::ModelStore store = metrics::ModelStore::standard();
  const auto is_installed = [&](const std::string& name) { return store.installed(*store.find(name)); };
  for (const std::vector<std::string>& models : model_sets()) {
    if (std::ranges::all_of(models, is_installed)) all.requests.push_back({.models = models, .metrics = {}});
  }
  return all;
}

// VIF and ADM have most of the code.
std::string part_of(std::string_view step) {
  if (step == "vif" || step == "adm") return std::string(step);
  return std::ranges::count(engine::fixed_steps(), step, &engine::FixedStep::name) > 0 ? "steps" : "metrics";
}

void generate(const std::filesystem::path& folder) {
  std::map<std::string, Part> parts;
  score::for_each_program(coverage(), [&](std::string_view step, const wave::Program& program) {
    const std::string source = wave::to_source(program, wave::Language::kSycl);
    Part& part = parts[part_of(step)];
    part.programs += source;
    part.table += fmt::format("    {{\"{0}\", \"{1}\", wave_{0}}},\n", program.name, sha256(source));
    return true;
  });
  for (const auto& [name, part] : parts) {
    const std::filesystem::path path = folder / (name + ".cpp");
    const std::string text = fmt::format(
        "#include \"programs.h\"\n\n{}\nconst IsobitSyclProgram isobit_sycl_{}[] = {{\n{}    {{}}}};\n",
        part.programs, name, part.table);
    if (!std::filesystem::exists(path) || read_file(path, size_t{1} << 30) != text) write_file(path, text);
  }
}

}  // namespace
}  // namespace isobit

int main(int argc, char** argv) try {
  if (argc != 2) throw isobit::UsageError("expected a folder");
  isobit::generate(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "isobit-sycl-generate: %s\n", error.what());
  return 1;
}
