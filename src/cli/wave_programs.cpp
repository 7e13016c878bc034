#include "cli/wave_programs.h"

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "fabric/emulator.h"
#include "isa/binary.h"
#include "isa/export.h"
#include "isa/lift.h"
#include "isa/text.h"
#include "score/programs.h"

namespace isobit::cli {
namespace {

namespace isa = wave::isa;

isa::Module read_module(const std::string& path) {
  const std::string contents = read_file(path, kMaxWaveBytes);
  const bool is_binary =
      path.ends_with(".wbin") || (contents.starts_with(isa::kMagic) && !path.ends_with(".wave"));
  return is_binary ? isa::read_binary(contents, path) : isa::assemble(contents, path);
}

}  // namespace

void for_each_built_in(const std::vector<std::string>& metrics,
                       const std::function<bool(std::string_view, const wave::Program&)>& visit) {
  score::Coverage coverage{.fixed_steps = metrics.empty(),
                           .requests = {},
                           .limits = {fabric::EmulatorOptions{}.limits, wave::Limits{}}};
  if (metrics.empty()) coverage.requests = score::each_metric();
  for (const std::string& name : metrics) coverage.requests.push_back({.models = {}, .metrics = {name}});
  score::for_each_program(coverage, visit);
}

wave::Program WaveKernel::program() const { return from_file ? isa::lift(*from_file) : *built_in; }
isa::Kernel WaveKernel::kernel() const { return from_file ? *from_file : isa::export_kernel(*built_in); }

void WaveSource::declare(Command command) {
  command.text("PROGRAM", path, "A .wave or .wbin file, or a name from `isobit wave list`");
  command.text("--kernel", kernel, "Only this kernel of the file");
  command.list("--metric", metrics, "Look for a built-in program among this metric's, with any options");
}

std::vector<WaveKernel> WaveSource::load() {
  std::vector<WaveKernel> found;
  std::error_code ignored;
  if (path.find_first_of("./") == std::string::npos && !std::filesystem::exists(path, ignored)) {
    for_each_built_in(metrics, [&](std::string_view, const wave::Program& program) {
      if (program.name == path) found.push_back({&program, std::nullopt});
      return found.empty();
    });
    if (found.empty()) throw InputError("{}: no such file, and no such program in `isobit wave list`", path);
    return found;
  }
  isa::Module module = read_module(path);
  stripped = module.stripped;
  for (isa::Kernel& each : module.kernels) {
    if (kernel.empty() || each.name == kernel) found.push_back({nullptr, std::move(each)});
  }
  if (found.empty()) throw InputError("{}: it has no kernel{}{}", path, kernel.empty() ? "" : " ", kernel);
  return found;
}

isa::Module WaveSource::load_module() {
  isa::Module module;
  for (const WaveKernel& each : load()) module.kernels.push_back(each.kernel());
  module.stripped = stripped;
  return module;
}

}  // namespace isobit::cli
