#include <fmt/format.h>

#include "base/files.h"
#include "cli/commands.h"
#include "fabric/registry.h"
#include "kernels/targets.h"
#include "report/table.h"
#include "score/scorer.h"

namespace isobit::cli {
namespace {

// A GPU is judged on the default run's kernels at 8 bits.
report::Row describe(const fabric::Probe& probe, ThreadPool& pool) {
  if (!probe.device) return {probe.id, "unusable", probe.problem};
  const fabric::DeviceInfo& info = probe.device->info();
  std::string details = fmt::format("{}, {} MiB, driver {}", info.name, info.memory_bytes >> 20, info.driver);
  // Software takes long to qualify, and does so only when it is asked for.
  if (info.is_software) return {probe.id, "software", details};
  const metrics::Suite suite({});
  engine::KernelList kernels;
  for (const auto& kernel : suite.kernels()) kernels.push_back(kernel.get());
  const engine::Placement placement = engine::place_on(probe.device, kernels, {1920, 1080}, pool);
  if (!probe.same_as.empty()) details += "; the same GPU as " + probe.same_as;
  for (const std::string& fallback : placement.fallbacks) details += "; " + fallback;
  return {probe.id,
          placement.fallbacks.empty() ? "qualified"
          : placement.device          ? "partly qualified"
                                      : "unusable",
          details};
}

void run() {
  ThreadPool pool;
  std::vector<report::Row> rows = {
      {"fabric", "state", "details"},
      {"cpu", "ready", fmt::format("{} vectors, {} threads", kernels::simd_targets().front(), pool.size())},
      {"reference", "ready", "plain code on the CPU, slow, for checking"},
      {"emulator", "ready", "the GPU programs on the CPU, slow, for checking"}};
  fabric::probe_gpus([&](const fabric::Probe& probe) {
    rows.push_back(describe(probe, pool));
    return true;
  });
  write_file("-", report::format_table(rows, "<<<"));
}

}  // namespace

void add_fabrics(Command root) {
  root.subcommand("fabrics", "List where isobit can compute, and why a device is unusable").on_run(run);
}

}  // namespace isobit::cli
