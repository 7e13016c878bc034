#include "cli/bench_kernel.h"

#include <algorithm>

#include "base/error.h"
#include "kernels/search/search.h"
#include "measure/operation_bench.h"
#include "report/json.h"

namespace isobit::cli {
namespace {

const kernels::OperationCase& find_case(const KernelBench& kernel, int depth) {
  if (depth > 8 && kernel.name != "sse") throw UsageError("--kernel {} takes 8 bits only", kernel.name);
  const std::string variant = kernel.name == "search" ? "block" + kernel.block
                              : kernel.name == "sse"  ? fmt::format("depth{}", depth > 8 ? 16 : 8)
                                                      : "";
  return *std::ranges::find_if(kernels::operation_cases(), [&](const kernels::OperationCase& item) {
    return item.step == kernel.name && item.variant.starts_with(variant);
  });
}

std::string with_prefix(double rate) {
  const char* prefix = "kMGT";
  for (rate /= 1000; rate >= 1000 && *prefix != 'T'; rate /= 1000) ++prefix;
  return fmt::format("{:.4g} {}", rate, *prefix);
}

std::string describe(const measure::DeviceCosts& costs) {
  std::string text = fmt::format(
      "Creating the pipeline takes {:.1f} ms, a dispatch {:.1f} us, and a submit and wait {:.1f} us\n",
      1e3 * costs.pipeline, 1e6 * costs.dispatch, 1e6 * costs.submit_and_wait);
  text += costs.celsius ? fmt::format("The device is at {:.0f} C\n", *costs.celsius)
                        : "The device's temperature cannot be read\n";
  return text +
         (costs.break_even
              ? fmt::format("With transfers, it overtakes the CPU at {} blocks a call\n", *costs.break_even)
              : fmt::format("With transfers, it does not overtake the CPU at up to {} blocks a call\n",
                            costs.batches.back().blocks));
}

std::string describe(const measure::OperationTimes& times) {
  std::string text =
      fmt::format("{} {} a second: {} ({}) at {}x{}, on {} ({}) with {} threads\n", with_prefix(times.rate),
                  times.item->unit, times.item->step, times.item->variant, times.shape.width,
                  times.shape.height, times.fabric, times.device, times.threads);
  if (times.resident_rate)
    text += fmt::format("{} {} a second without transfers\n", with_prefix(*times.resident_rate),
                        times.item->unit);
  return times.costs ? text + describe(*times.costs) : text;
}

}  // namespace

void KernelBench::declare(Command command) {
  command.choice("--kernel", name, {"search", "idct", "sse", "blake3"}, "Time this kernel instead of scores");
  command.choice("--block", block, {"8", "16"}, "The side of a search's blocks (16)");
  command.integer("--range", range, 0, kernels::SearchOptions::kMaxRange,
                  "How far a search looks each way (16)");
}

Figures KernelBench::run(const measure::BenchOptions& bench) const {
  ThreadPool pool(bench.threads);
  const measure::OperationTimes times =
      measure::time_operation(find_case(*this, bench.format.depth),
                              {.width = bench.format.width, .height = bench.format.height, .range = range},
                              bench.fabric, bench.seconds, pool);
  return {report::to_json(times), describe(times)};
}

}  // namespace isobit::cli
