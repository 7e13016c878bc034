#include "cli/commands.h"

#include <cstdio>
#include <string_view>

#include <isobit/isobit.hpp>

#include "base/error.h"
#include "base/files.h"
#include "base/printable.h"

namespace isobit::cli {
namespace {

std::string help_of(std::string_view name) {
  for (const isobit_option_info& option : api::Options::all()) {
    if (option.name == name) return option.help;
  }
  throw Error("the library has no option {}", name);
}

}  // namespace

void WorkOptions::declare(Command command) {
  command.list("--model", request.models, help_of("model"));
  command.list("--metric", request.metrics, help_of("metric"));
  command.text("--fabric", fabric, help_of("fabric"));
  command.integer("--threads", threads, 0, 1024, help_of("threads"));
}

metrics::Suite WorkOptions::make_suite() const {
  metrics::Suite suite(request);
  for (const std::string& notice : suite.notices()) complain(notice);
  return suite;
}

void require_usable_output(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (output != "-" && std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, ignored))
      throw UsageError("{}: the output would replace an input", output);
  }
  require_writable(output);
}

void complain(const std::string& message) {
  std::fprintf(stderr, "isobit: %s\n", printable(message).c_str());
}

}  // namespace isobit::cli
