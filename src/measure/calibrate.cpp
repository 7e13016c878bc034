#include "measure/calibrate.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <map>
#include <set>

#include "base/error.h"
#include "costs/store.h"
#include "engine/qualify.h"
#include "measure/file_timing.h"
#include "plan/placer.h"
#include "plan/timer.h"
#include "score/programs.h"
#include "score/scorer.h"

namespace isobit::measure {
namespace {

namespace costs = costs;
using plan::Clock;

constexpr plan::Effort kQuick{.seconds = 0.005, .tries_batches = true};
constexpr plan::Effort kThorough{.seconds = 0.05, .tries_batches = true, .tries_programs = true};
constexpr double kMeteredSeconds = 0.6;
constexpr double kFrameRate = 25;
constexpr Format kOpeningFrame{320, 320};  // Every model takes it.
constexpr Format kSmallFrame{320, 180};
constexpr Format kLargeFrame{1280, 720};
constexpr size_t kLargeFrames = 48;

class Calibrator {
 public:
  explicit Calibrator(CalibrateOptions options);
  Calibration run();

 private:
  std::map<std::string, double> find_devices();
  std::map<std::string, double> time_openings();
  double time_process(const std::string& fabric, const RawFile& file) const;
  std::vector<std::shared_ptr<const kernels::Kernel>> kernels_for(const Format& format) const;
  void attempt(const std::string& fabric, std::string_view step, const std::function<void()>& timing) const;
  void time_fabric(const std::shared_ptr<fabric::Device>& device, double opening);
  void time_runs();
  BreakEven find_break_even(const Format& format) const;

  CalibrateOptions options_;
  // The cost of a dispatch serves every run, so only the default metrics measure it.
  bool times_dispatch_ = options_.requests.empty();
  ThreadPool pool_;
  std::vector<metrics::Suite> suites_;
  costs::Table table_ = costs::blank_table();
};

Calibrator::Calibrator(CalibrateOptions options) : options_(std::move(options)), pool_(options_.threads) {
  if (!options_.clip.empty()) require_compressed(options_.clip);
  if (options_.formats.empty()) {
    options_.formats = {{576, 324}, {1920, 1080}};
    if (!options_.quick) options_.formats.push_back({3840, 2160});
  }
  for (const metrics::Request& request : options_.requests) suites_.emplace_back(request);
  if (!suites_.empty()) return;
  options_.requests = {{}};
  suites_.emplace_back(metrics::Request());
  for (const char* metric : {"cambi", "speed_chroma"}) suites_.emplace_back(metrics::Request{{}, {metric}});
  if (options_.quick) return;
  for (const metrics::Request& request : score::each_metric()) suites_.emplace_back(request);
}

// Also returns the time of each device's first opening, which includes starting a driver that nothing was
// using.
std::map<std::string, double> Calibrator::find_devices() {
  std::map<std::string, double> found;
  for (const engine::FabricName& name : options_.devices) {
    if (name.is_device()) found[name.id()] = plan::seconds_of([&] { engine::open_named(name, pool_); });
  }
  if (!options_.devices.empty()) return found;
  Clock::time_point start = Clock::now();
  fabric::probe_distinct_hardware([&](const fabric::Probe& probe) {
    if (probe.device) found[probe.id] = plan::seconds_since(start);
    if (probe.found && !probe.device)
      options_.notice(fmt::format("{} is unusable: {}", probe.id, probe.problem));
    start = Clock::now();
    return found.empty() || !options_.quick;
  });
  return found;
}

// Returns the quickest of a few runs on one small frame. The first may have to qualify the device.
double Calibrator::time_process(const std::string& fabric, const RawFile& file) const {
  std::vector<std::string> arguments = {"score", file.path(), file.path(), "--fabric", fabric};
  arguments.insert(arguments.end(), {"--width", std::to_string(kOpeningFrame.width), "--height",
                                     std::to_string(kOpeningFrame.height)});
  for (const std::string& model : options_.requests.front().models)
    arguments.insert(arguments.end(), {"--model", model});
  for (const std::string& metric : options_.requests.front().metrics)
    arguments.insert(arguments.end(), {"--metric", metric});
  double least = options_.time_process(arguments);
  for (int run = options_.quick ? 2 : 4; run > 0; --run)
    least = std::min(least, options_.time_process(arguments));
  return least;
}

// NVIDIA's driver opens sooner while any process has it loaded, and this one never unloads it. So the named
// devices, or CUDA's first, are timed before the search for devices, and the others take at least as long as
// they did in that.
std::map<std::string, double> Calibrator::time_openings() {
  const RawFile frame(raw_bytes(kOpeningFrame));
  std::map<std::string, double> alone;
  for (const engine::FabricName& name :
       options_.devices.empty() ? std::vector{engine::FabricName::parse("cuda:0")} : options_.devices) {
    try {
      if (name.is_device()) alone[name.id()] = time_process(name.id(), frame);
    } catch (const Error&) {
      // If there is such a GPU, the search for devices reports why it failed.
    }
  }
  std::map<std::string, double> openings = find_devices();
  const double without = openings.empty() ? 0 : time_process("cpu", frame);
  for (auto& [id, seconds] : openings) {
    seconds = alone.contains(id) ? std::max(alone[id] - without, 0.0)
                                 : std::max(seconds, time_process(id, frame) - without);
  }
  return openings;
}

// Returns the first kernel of each name.
std::vector<std::shared_ptr<const kernels::Kernel>> Calibrator::kernels_for(const Format& format) const {
  std::vector<std::shared_ptr<const kernels::Kernel>> kernels;
  std::set<std::string> names;
  for (const metrics::Suite& requested : suites_) {
    const metrics::Suite suite = requested.for_video(format, kFrameRate);
    for (const auto& kernel : suite.kernels()) {
      if (!kernel->refusal(format) && names.emplace(kernel->name()).second) kernels.push_back(kernel);
    }
  }
  return kernels;
}

void Calibrator::attempt(const std::string& fabric, std::string_view step,
                         const std::function<void()>& timing) const try {
  timing();
} catch (const DeviceError& error) {
  options_.notice(fmt::format("{} is not timed on {}: {}", step, fabric, error.what()));
}

void Calibrator::time_fabric(const std::shared_ptr<fabric::Device>& device, double opening) {
  const std::string id = device ? device->info().id : "cpu";
  // Energy takes long to read, so one size of picture stands for all.
  const Format& metered = options_.formats[options_.formats.size() / 2];
  for (const Format& format : options_.formats) {
    options_.notice(fmt::format("timing {} at {}x{}", id, format.width, format.height));
    plan::Effort effort = options_.quick ? kQuick : kThorough;
    if (&format == &metered && !options_.quick) effort.metered_seconds = kMeteredSeconds;
    plan::Timer timer(device, pool_, effort);
    for (const auto& kernel : kernels_for(format)) {
      attempt(id, kernel->name(), [&] {
        const auto reason = device ? engine::disqualify(*device, *kernel, format, pool_) : std::nullopt;
        if (reason) throw DeviceError("{}", *reason);
        timer.time_kernel(*kernel, format);
      });
    }
    attempt(id, "transfer", [&] { timer.time_copies(format); });
    attempt(id, "conform", [&] { timer.time_conform(format); });
    if (&format == &metered) {
      for (const char* step : {"search", "idct", "sse", "blake3"})
        attempt(id, step, [&] { timer.time_operation(step); });
      if (device) timer.set_opening(opening);
    }
    table_.merge(timer.table());
  }
  if (options_.clip.empty()) return;
  attempt(id, "decode", [&] {
    time_decoding(options_.clip, device, pool_, options_.quick ? 0 : kMeteredSeconds, table_.fabrics[id]);
  });
}

// Whole runs show what timing the kernels alone does not.
void Calibrator::time_runs() {
  const RawFile file(raw_bytes(kLargeFrame) * kLargeFrames);
  const metrics::Suite light({.models = {}, .metrics = {"psnr"}});
  std::vector<costs::Sample> reads;
  for (const Format& format : {kSmallFrame, kLargeFrame})
    reads.push_back(
        {2.0 * static_cast<double>(raw_bytes(format)), time_frame(light, file, format, options_.threads)});
  costs::Fabric& cpu = table_.fabrics["cpu"];
  cpu.set_for_any_size("read", {costs::fit(reads)});

  if (!times_dispatch_) return;
  double beyond = time_frame(suites_.front(), file, kSmallFrame, options_.threads) * pool_.size();
  const metrics::Suite suite = suites_.front().for_video(kSmallFrame, kFrameRate);
  for (const auto& kernel : suite.kernels()) {
    const std::optional<costs::Entry> entry = cpu.find(std::string(kernel->name()), costs::Size::kSmall);
    if (entry) beyond -= entry->seconds.per_unit * kSmallFrame.width * kSmallFrame.height;
  }
  cpu.set_for_any_size("dispatch",
                       {{0, std::max(beyond, 0.0) / static_cast<double>(suite.kernels().size())}});
}

BreakEven Calibrator::find_break_even(const Format& format) const {
  constexpr int64_t kMostFrames = 10'000'000;
  const metrics::Suite suite = suites_.front().for_video(format, kFrameRate);
  const plan::Workload workload{
      .parts = score::Scorer({suite}, 1, plan::Context::shared().threads(1)).parts(),
      .read_bytes = 2.0 * static_cast<double>(raw_bytes(format))};
  for (int64_t frames = 1; frames < kMostFrames; frames += 1 + frames / 50) {
    const costs::Job job = job_of(workload, static_cast<double>(frames), pool_.size());
    const std::string device = make_plan(table_, job, costs::Goal::kTime).device;
    if (!device.empty()) return {format, frames, device};
  }
  return {format};
}

Calibration Calibrator::run() {
  const std::map<std::string, double> openings = time_openings();
  time_fabric(nullptr, 0);
  time_runs();
  for (const auto& [id, seconds] : openings)
    time_fabric(engine::open_named(engine::FabricName::parse(id), pool_), seconds);

  Calibration result{table_, pool_.size(), {}};
  for (const Format& format :
       std::array<Format, 5>{{{320, 180}, {576, 324}, {1280, 720}, {1920, 1080}, {3840, 2160}}})
    result.break_evens.push_back(find_break_even(format));
  return result;
}

}  // namespace

Calibration calibrate(const CalibrateOptions& options) { return Calibrator(options).run(); }

}  // namespace isobit::measure
