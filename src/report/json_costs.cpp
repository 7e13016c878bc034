// The JSON of plans, energy and benchmarks.
#include "report/json.h"
#include "report/json_parts.h"

namespace isobit::report {
namespace {

Tree costs_json(const measure::DeviceCosts& costs) {
  Tree batches = Tree::array();
  for (const measure::DeviceCosts::Batch& batch : costs.batches)
    batches.push_back(
        {{"blocks", batch.blocks}, {"cpu_seconds", batch.cpu}, {"device_seconds", batch.device}});
  return {{"pipeline_seconds", costs.pipeline},
          {"dispatch_seconds", costs.dispatch},
          {"submit_and_wait_seconds", costs.submit_and_wait},
          {"celsius", or_null(costs.celsius)},
          {"break_even_blocks", or_null(costs.break_even)},
          {"batches", batches}};
}

Tree describe(const std::optional<costs::Amount>& amount) {
  if (!amount) return nullptr;
  return {{"seconds", amount->seconds}, {"joules", or_null(amount->joules)}};
}

Tree describe(const costs::Plan& plan, const std::string& table) {
  const auto named = [](const std::string& name) { return name.empty() ? Tree(nullptr) : Tree(name); };
  Tree steps = Tree::object();
  for (const costs::Choice& choice : plan.choices) {
    Tree& step = steps[choice.step];
    step = {{"fabric", choice.fabric},
            {"on_cpu", describe(choice.on_cpu)},
            {"on_device", describe(choice.on_device)}};
    if (const engine::Variant& variant = choice.variant; variant != engine::Variant()) {
      step["variant"] = {{"local_bytes", variant.local_bytes},
                         {"registers", variant.registers},
                         {"batch_pixels", variant.batch_pixels}};
    }
  }
  return {{"optimize", plan.goal == costs::Goal::kTime ? "time" : "energy"},
          {"costs", named(table)},
          {"class", costs::kSizeNames[static_cast<size_t>(plan.size)]},
          {"candidate", named(plan.candidate)},
          {"steps", steps},
          {"total", describe(plan.total)},
          {"without_device", describe(plan.without_device)},
          {"with_device", describe(plan.with_device)},
          {"notes", plan.notes}};
}

Tree describe(const meter::Measurement& energy) {
  const auto millionths = [](std::optional<uint64_t> count) {
    return count ? Tree(static_cast<double>(*count) / 1e6) : Tree(nullptr);
  };
  Tree fabrics = Tree::object();
  for (const meter::Reading& reading : energy.readings) {
    Tree& json = fabrics[reading.fabric];
    json = {{"joules", millionths(reading.microjoules)},
            {"class", reading.counter_class},
            {"scope", reading.scope}};
    if (reading.microjoules) {
      json["uncertainty_joules"] = millionths(reading.uncertainty_microjoules);
      json["seconds"] = millionths(reading.microseconds);
    } else {
      json["reason"] = reading.reason;
    }
    if (reading.share_permille) json["share"] = *reading.share_permille / 1000.0;
  }
  return {{"joules", millionths(energy.total_microjoules)},
          {"lower_bound", energy.is_lower_bound},
          {"fabrics", fabrics}};
}

}  // namespace

void add_account(Tree& run, const plan::Account& account) {
  for (const costs::Plan& plan : account.plans) run["plans"].push_back(describe(plan, account.table));
  if (account.energy) run["energy"] = describe(*account.energy);
}

std::string to_json(const plan::Account& account) {
  Tree run = Tree::object();
  add_account(run, account);
  return text_of_tree(run);
}

std::string to_json(const measure::BenchResult& result, const std::string& frames_on) {
  return text_of_tree(
      {{"fps", static_cast<double>(result.frames) / result.seconds},
       {"frames", result.frames},
       {"seconds", result.seconds},
       {"fabric", result.fabric},
       {"device", result.device},
       {"frames_on", frames_on},
       {"width", result.format.width},
       {"height", result.format.height},
       {"bit_depth", result.format.depth},
       {"threads", result.threads},
       {"first_pass", {{"series", result.series}, {"frames", result.clip_frames}, {"mean", result.mean}}}});
}

std::string to_json(const measure::OperationTimes& times) {
  Tree json = {{"kernel", times.item->step},
               {"variant", times.item->variant},
               {"unit", times.item->unit},
               {"rate", times.rate},
               {"resident_rate", or_null(times.resident_rate)},
               {"fabric", times.fabric},
               {"device", times.device},
               {"threads", times.threads},
               {"width", times.shape.width},
               {"height", times.shape.height},
               {"count", times.shape.count}};
  if (times.item->step == "search") json["range"] = times.shape.range;
  if (times.costs) json["costs"] = costs_json(*times.costs);
  return text_of_tree(json);
}

}  // namespace isobit::report
