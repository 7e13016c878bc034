// A table of costs that is read gives plans, and a text that reads back.
#include "base/error.h"
#include "costs/planner.h"
#include "fuzz/target.h"

namespace isobit::fuzz {
namespace {

using namespace costs;

void plan_with(const Table& table, Job job) {
  for (const Goal goal : {Goal::kTime, Goal::kEnergy}) {
    for (const Size size : {Size::kSmall, Size::kLarge}) {
      job.size = size;
      require(make_plan(table, job, goal).find("vif") != nullptr, "a plan places every step");
    }
  }
}

bool run(std::string_view input) {
  Table table;
  if (!succeeds<InputError>([&] { table = parse_table(input); })) return false;
  Job job{.steps = {{"vif", 1e15}, {"psnr", 1}},
          .conform = Work{"conform", 1},
          .decode = Work{"decode", 1},
          .copies = {{"transfer", 1}},
          .read = Work{"read", 1}};
  plan_with(table, job);
  job.device = "cuda:0";
  job.steps.back().wish = Wish::kDevice;
  plan_with(table, job);

  Table merged;
  merged.merge(parse_table(to_json(table)));
  require(merged.fabrics.size() == table.fabrics.size(), "a table's text reads back");
  return true;
}

Seeds seeds() {
  Table table{"0.1.0+hash", "a machine"};
  for (const char* step : {"vif", "psnr", "conform", "decode", "read"})
    table.fabrics["cpu"].set_for_any_size(step, {{1e-6, 1e-9}, Line{0, 2e-8}});
  Fabric& gpu = table.fabrics["cuda:0"] = {"a GPU", "1.2"};
  for (const char* step : {"open", "vif", "psnr", "conform", "decode", "transfer"})
    gpu.set(step, Size::kLarge, {{1e-5, 1e-11}, Line{1e-3, 1e-9}});
  gpu.set("vif", Size::kSmall, {.seconds = {1, 0}, .variant = {.local_bytes = 16384, .registers = 64}});
  return {to_json(table),
          R"({"format": 1, "fabrics": {"cpu": {"steps": {"vif": {"any": {"seconds": {"per_unit": 1}}}}},
      "vulkan": {"software": true, "steps": {"vif": {"medium": {"seconds": {}}}}}, "later:0": []}})"};
}

}  // namespace

const Target kCosts = {"costs", seeds, run};

}  // namespace isobit::fuzz
