#include "measure/calibrate.h"

#include <filesystem>
#include <memory>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/value.h"
#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "cli/commands.h"
#include "costs/store.h"
#include "plan/timer.h"
#include "report/placement.h"
#include "score/inputs.h"

namespace isobit::cli {
namespace {

constexpr std::string_view kTableStart = R"(\{\n  "format": \d+,\n  "program": ".+",\n  "machine": ")";

struct Arguments {
  measure::CalibrateOptions options;
  metrics::Request request;
  std::string costs;
  bool force = false;
};

Format format_of(const std::string& size) {
  Format format;
  std::tie(format.width, format.height) = library::Value{"size", {}, size}.size();
  return format;
}

double time_process(const std::vector<std::string>& arguments) {
  return plan::seconds_of([&] {
    if (!run_own_program(arguments)) throw Error("a trial run failed: isobit {}", fmt::join(arguments, " "));
  });
}

void run(Arguments& arguments) {
  measure::CalibrateOptions& options = arguments.options;
  std::filesystem::path file = arguments.costs;
  if (file.empty()) {
    file = costs::kept_file(costs::blank_table());
    if (file.empty())
      throw InputError("there is no cache folder: set HOME or XDG_CACHE_HOME, or give --costs");
    std::error_code ignored;
    create_directories(file.parent_path(), ignored);
  }
  // The kept table is isobit's own, even if it is damaged.
  OutputGuard(score::files_read({options.clip}, arguments.request.models),
              arguments.force || arguments.costs.empty())
      .admit(file, {"a table of isobit calibrate", kTableStart});
  if (!arguments.request.models.empty() || !arguments.request.metrics.empty())
    options.requests = {arguments.request};
  options.time_process = time_process;
  options.notice = complain;

  const measure::Calibration calibration = measure::calibrate(options);
  const bool quiet = is_standard_output(file);
  attempt_each({[&] {
                  arguments.costs.empty() ? costs::keep(calibration.table)
                                          : write_file(file, to_json(calibration.table));
                },
                [&] {
                  if (!quiet) write_file("-", report::summary(calibration));
                }});
  if (!quiet) complain("the table is in " + file.string());
}

}  // namespace

void add_calibrate(Command root) {
  const Command command =
      root.subcommand("calibrate", "Measure what each step costs on each fabric, for --fabric auto");
  const auto arguments = std::make_shared<Arguments>();
  measure::CalibrateOptions& options = arguments->options;
  command.flag("--quick", options.quick,
               "Take a few seconds: the first GPU and VMAF's steps, without energy");
  command.text("--costs", arguments->costs,
               "Write the table to this file, or - for standard output, and keep none");
  command.each(
      "--fabric", "TEXT", true,
      [&](const std::string& text) { options.devices.push_back(engine::FabricName::parse(text)); },
      "A device to time beside the CPU; by default, every GPU. May be repeated");
  command.list("--model", arguments->request.models, "Time only this model's kernels. May be repeated");
  command.list("--metric", arguments->request.metrics, "Time only this metric's kernels. May be repeated");
  command.each(
      "--size", "TEXT", true, [&](const std::string& text) { options.formats.push_back(format_of(text)); },
      "WIDTHxHEIGHT stands for its resolution class, and only the classes given are timed. May be repeated");
  command.text("--clip", options.clip, "A compressed video, typical of yours, on which to time decoding");
  command.integer("--threads", options.threads, 0, 1024,
                  "Threads for computing; 0, the default, means one for each core");
  declare_force(command, arguments->force);
  command.on_run([arguments] { run(*arguments); });
}

}  // namespace isobit::cli
