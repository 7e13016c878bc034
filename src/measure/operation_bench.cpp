#include "measure/operation_bench.h"

#include <algorithm>

#include "base/error.h"
#include "engine/operation_channel.h"
#include "fabric/registry.h"
#include "kernels/targets.h"
#include "meter/meter.h"
#include "plan/operations.h"
#include "plan/timer.h"

namespace isobit::measure {
namespace {

using kernels::Example;
using kernels::OperationCase;
using plan::least_seconds;
using plan::seconds_of;

// That is sixteen 1080p planes.
constexpr int kMostSamples = 1 << 25;
constexpr size_t kMostResidentBytes = 128 << 20;

double time_call(plan::Operations& operations, const Example& example, double budget) {
  const double seconds = least_seconds(budget, [&] { operations.run(*example.call); });
  if (!operations.fallbacks().empty()) throw DeviceError("{}", operations.fallbacks().front());
  return seconds;
}

// The time of one launch among `launches`, which are followed by one wait.
double time_launches(engine::OperationChannel& channel, const kernels::Dispatch& dispatch, int launches,
                     double budget) {
  const auto burst = [&] {
    for (int i = 0; i < launches; ++i) channel.launch(dispatch);
    channel.wait();
  };
  channel.wait();
  return least_seconds(budget, burst) / launches;
}

double resident_rate(fabric::Device& device, const Example& example, double budget, ThreadPool& pool) {
  const kernels::Dispatch dispatch = example.call->wave();
  const size_t items = example.call->items();
  const size_t taken =
      std::min(items, engine::batch_items(dispatch, device.info().limits, kMostResidentBytes));
  engine::OperationChannel channel(device, pool);
  channel.load(*example.call, dispatch, 0, taken);
  const double work = example.work * static_cast<double>(taken) / static_cast<double>(items);
  return work / time_launches(channel, dispatch, device.info().is_software ? 1 : 8, budget);
}

void time_overheads(fabric::Device& device, const OperationCase& item, double budget, ThreadPool& pool,
                    DeviceCosts& costs) {
  const Example least = item.make({});
  const kernels::Dispatch dispatch = least.call->wave();
  engine::OperationChannel channel(device, pool);
  channel.load(*least.call, dispatch, 0, 1);
  costs.dispatch = time_launches(channel, dispatch, 100, budget / 2);
  costs.submit_and_wait = time_launches(channel, dispatch, 1, budget / 2);
}

void find_break_even(plan::Operations& on_device, const OperationCase& item, double budget, ThreadPool& pool,
                     DeviceCosts& costs) {
  constexpr int kSizes = 16;
  plan::Operations on_cpu(engine::FabricName{"cpu"}, pool);
  for (int i = 0; i < kSizes; ++i) {
    const Example example = item.make({.count = 16 << i});
    const double each = budget / kSizes / 2;
    const DeviceCosts::Batch batch{16 << i, time_call(on_cpu, example, each),
                                   time_call(on_device, example, each)};
    costs.batches.push_back(batch);
    costs.break_even =
        batch.device < batch.cpu ? std::optional(costs.break_even.value_or(batch.blocks)) : std::nullopt;
    if (batch.device > std::max(budget / 4, 0.05)) break;
  }
}

// Only the search repays its copies on a discrete GPU.
engine::FabricName resolve(const engine::FabricName& name, const OperationCase& item) {
  if (name.kind != "auto") return name;
  std::string id = "cpu";
  if (item.step == "search") {
    fabric::probe_distinct_hardware([&](const fabric::Probe& probe) {
      if (probe.device) id = probe.id;
      return !probe.device;
    });
  }
  return engine::FabricName::parse(id);
}

// The calls are long enough to hide their overhead, and short enough to repeat.
Example time_rate(plan::Operations& operations, const OperationCase& item, kernels::ExampleShape shape,
                  double budget, OperationTimes& times) {
  time_call(operations, item.make({}), 0);
  shape.count = 1;
  const double one = time_call(operations, item.make(shape), budget / 20);
  const double most = std::clamp(kMostSamples / (shape.width * shape.height), 1, 4096);
  shape.count = static_cast<int>(std::clamp(budget / 20 / one, 1.0, most));
  times.shape = shape;
  Example example = item.make(shape);
  times.rate = example.work / time_call(operations, example, budget);
  return example;
}

}  // namespace

OperationTimes time_operation(const OperationCase& item, kernels::ExampleShape shape,
                              const engine::FabricName& fabric, double seconds, ThreadPool& pool) {
  const engine::FabricName name = resolve(fabric, item);
  OperationTimes times;
  times.item = &item;
  times.threads = pool.size();
  if (name.kind == "cpu" || name.kind == "reference") {
    times.fabric = name.kind;
    times.device = name.kind == "cpu" ? kernels::simd_targets().front() : "plain C++";
    plan::Operations operations(name, pool);
    time_rate(operations, item, std::move(shape), seconds, times);
    return times;
  }
  const std::shared_ptr<fabric::Device> device = engine::open_named(name, pool);
  times.fabric = device->info().id;
  times.device = device->info().name;
  const wave::Program& program = program_of(item);
  const double pipeline = seconds_of([&] { device->load(program); });
  plan::Operations operations(device, pool);
  times.resident_rate = resident_rate(
      *device, time_rate(operations, item, std::move(shape), seconds / 2, times), seconds / 2, pool);
  if (item.step != "idct") return times;
  DeviceCosts& costs = times.costs.emplace();
  costs.pipeline = pipeline;
  if (const std::optional<int> heat = meter::temperature(&device->info())) costs.celsius = *heat / 1000.0;
  time_overheads(*device, item, seconds / 10, pool, costs);
  find_break_even(operations, item, seconds / 2, pool, costs);
  return times;
}

}  // namespace isobit::measure
