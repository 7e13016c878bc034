#include "report/placement.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/printable.h"
#include "measure/calibrate.h"
#include "report/table.h"

namespace isobit::report {
namespace {

namespace costs = costs;

std::string describe(const std::optional<costs::Amount>& amount) {
  if (!amount) return "-";
  const std::string time = fmt::format("{:.1f} ms", 1e3 * amount->seconds);
  return amount->joules ? fmt::format("{}, {:.3g} J", time, *amount->joules) : time;
}

std::string describe(const engine::Variant& variant) {
  std::vector<std::string> parts;
  if (variant.local_bytes > 0) parts.push_back(fmt::format("tile in {} KiB", variant.local_bytes >> 10));
  if (variant.registers > 0) parts.push_back(fmt::format("{} registers", variant.registers));
  if (variant.batch_pixels > 0)
    parts.push_back(fmt::format("{:.0f} Mpx a launch", 1e-6 * variant.batch_pixels));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe(const costs::Plan& plan, const std::string& table) {
  std::string text =
      printable(fmt::format("plan for the least {}, {}", plan.goal == costs::Goal::kTime ? "time" : "energy",
                            table.empty() ? "with no table of costs" : "from " + table));
  std::vector<Row> rows = {
      {"step", "fabric", "on cpu", plan.candidate.empty() ? "on a GPU" : "on " + plan.candidate, ""}};
  for (const costs::Choice& choice : plan.choices) {
    rows.push_back({choice.step, choice.fabric, describe(choice.on_cpu), describe(choice.on_device),
                    plan.on_device(choice.step) ? describe(choice.variant) : ""});
  }
  rows.push_back({"in all", plan.device.empty() ? "cpu" : plan.device, describe(plan.without_device),
                  describe(plan.with_device), ""});
  text += '\n' + format_table(rows, "<<>><");
  for (const std::string& note : plan.notes) text += note + '\n';
  return text;
}

std::string describe(const meter::Measurement& energy) {
  const auto joules = [](uint64_t microjoules) { return 1e-6 * static_cast<double>(microjoules); };
  std::string text;
  for (const meter::Reading& reading : energy.readings) {
    const std::string figure =
        reading.microjoules
            ? fmt::format("{:.2f} J +/- {:.2f} ({}: {}), with {:.1f}% of its use",
                          joules(*reading.microjoules), joules(reading.uncertainty_microjoules),
                          reading.counter_class, reading.scope, reading.share_permille.value_or(0) / 10.0)
            : "no figure: " + reading.reason;
    text += printable(fmt::format("energy of {}: {}", reading.fabric, figure)) + '\n';
  }
  if (!energy.total_microjoules) return text;
  return text + fmt::format("energy in all: {:.2f} J{}\n", joules(*energy.total_microjoules),
                            energy.is_lower_bound ? ", a lower bound" : "");
}

void add_rows(std::vector<Row>& rows, const std::string& id, const std::string& name, const costs::Step& step,
              int threads) {
  const bool alike = std::ranges::count(step, step.front()) == std::ssize(step);
  const int sharers = id == "cpu" && name != "read" ? threads : 1;
  for (size_t size = 0; size < (alike ? 1 : step.size()); ++size) {
    const std::optional<costs::Entry>& entry = step[size];
    if (!entry) continue;
    rows.push_back({name, std::string(alike ? "any" : costs::kSizeNames[size]), id,
                    fmt::format("{:.1f}", 1e6 * entry->seconds.per_call),
                    fmt::format("{:.3g}", 1e9 * entry->seconds.per_unit / sharers),
                    entry->joules ? fmt::format("{:.3g}", 1e9 * entry->joules->per_unit) : "-",
                    describe(entry->variant)});
  }
}

}  // namespace

std::string summary(const plan::Account& account) {
  std::string text;
  for (const costs::Plan& plan : account.plans) text += describe(plan, account.table);
  return account.energy ? text + describe(*account.energy) : text;
}

std::string summary(const measure::Calibration& calibration) {
  std::string text;
  std::vector<Row> rows = {{"step", "class", "fabric", "us a call", "ns a unit", "nJ a unit", "variant"}};
  for (const auto& [id, fabric] : calibration.table.fabrics) {
    const std::string rest =
        id == "cpu" ? fmt::format("{} threads", calibration.threads) : "driver " + fabric.driver;
    text += printable(fmt::format("{}: {}, {}", id, fabric.device, rest)) + '\n';
    for (const auto& [name, step] : fabric.steps) add_rows(rows, id, name, step, calibration.threads);
  }
  std::stable_sort(rows.begin() + 1, rows.end(),
                   [](const Row& a, const Row& b) { return a.front() < b.front(); });
  text += '\n' + format_table(rows, "<<<>>><");

  rows = {{"size", "break-even frames", "fabric"}};
  for (const measure::BreakEven& point : calibration.break_evens) {
    rows.push_back({fmt::format("{}x{}", point.format.width, point.format.height),
                    point.frames ? std::to_string(*point.frames) : "none",
                    point.frames ? point.device : "cpu"});
  }
  return text + '\n' + format_table(rows, "<><");
}

}  // namespace isobit::report
