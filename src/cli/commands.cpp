#include "cli/commands.h"

#include <cstdio>
#include <string_view>

#include <isobit/isobit.hpp>

#include "base/error.h"
#include "base/printable.h"
#include "base/shortage.h"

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

void declare_force(const Command& command, bool& force) { command.flag("--force", force, help_of("force")); }

void attempt_each(const std::vector<std::function<void()>>& steps) {
  std::exception_ptr first;
  for (const std::function<void()>& step : steps) {
    try {
      step();
    } catch (const std::exception& error) {
      if (first) complain(explain(error));
      if (!first) first = std::current_exception();
    }
  }
  if (first) std::rethrow_exception(first);
}

void complain(const std::string& message) {
  std::fprintf(stderr, "isobit: %s\n", printable(message).c_str());
}

}  // namespace isobit::cli
