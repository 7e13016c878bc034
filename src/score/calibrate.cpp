#include "score/calibrate.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <system_error>

#include "base/error.h"
#include "plan/costs/store.h"
#include "plan/costs/timer.h"
#include "plan/placer.h"
#include "plan/qualify.h"
#include "score/files.h"
#include "score/programs.h"
#include "score/scorer.h"

namespace isobit::score {
namespace {

namespace costs = plan::costs;
namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr costs::Effort kQuick{.seconds = 0.005, .tries_batches = true};
constexpr costs::Effort kThorough{.seconds = 0.05, .tries_batches = true, .tries_programs = true};
constexpr double kMeteredSeconds = 0.6;
constexpr double kFrameRate = 25;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}
int64_t pixels_of(const Format& format) { return int64_t{format.width} * format.height; }
double frame_bytes(const Format& format) { return 1.5 * static_cast<double>(pixels_of(format)); }

// A temporary file that reads as raw 4:2:0 video of any size.
class RawFile {
 public:
  explicit RawFile(size_t bytes) : folder_((fs::temp_directory_path() / "isobit-XXXXXX").string()) {
    if (::mkdtemp(folder_.data()) == nullptr) throw InputError("{}: cannot make the folder", folder_);
    std::string block(1 << 16, 0);
    for (size_t i = 0; i < block.size(); ++i) block[i] = static_cast<char>(16 + i * i / 64 % 220);
    std::ofstream file(path(), std::ios::binary);
    for (size_t done = 0; done < bytes; done += block.size())
      file.write(block.data(), static_cast<std::streamsize>(std::min(block.size(), bytes - done)));
    if (file.flush()) return;
    const std::string cause = std::generic_category().message(errno);
    remove();
    throw InputError("{}: cannot write a trial clip: {}; TMPDIR can name another folder", path(), cause);
  }
  RawFile(const RawFile&) = delete;
  ~RawFile() { remove(); }

  std::string path() const { return folder_ + "/clip.yuv"; }

 private:
  void remove() const {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  std::string folder_;
};

// The pace of a run that has next to nothing to compute, for small frames and large. A call is a frame.
costs::Entry time_reading(int threads) {
  constexpr int64_t kLargeFrames = 48;
  const std::array<Format, 2> formats = {{{320, 180}, {1280, 720}}};
  const RawFile file(static_cast<size_t>(frame_bytes(formats.back())) * kLargeFrames);
  std::vector<costs::Sample> samples;
  for (const Format& format : formats) {
    std::vector<Clock::time_point> times;
    FileOptions options;
    options.reference = file.path();
    options.distorted = {file.path()};
    options.raw = {format.width, format.height};
    options.fabric = {"cpu"};
    options.threads = threads;
    options.progress = [&](int64_t /*frames*/, int64_t /*expected*/) { times.push_back(Clock::now()); };
    score_files(metrics::Suite({.models = {}, .metrics = {"psnr"}}), options);
    // The first half touches new memory.
    const size_t half = times.size() / 2;
    const double seconds =
        std::chrono::duration<double>(times.back() - times[times.size() - 1 - half]).count();
    samples.push_back({2 * frame_bytes(format), seconds / static_cast<double>(half)});
  }
  return {costs::fit(samples)};
}

void time_decoding(const std::string& path, const std::shared_ptr<fabric::Device>& device, ThreadPool& pool,
                   costs::Fabric& fabric) {
  constexpr double kMostSeconds = 2;
  const std::unique_ptr<media::Source> source = media::open_source(path, {.pool = &pool});
  if (!source->info().compressed) throw UsageError("--clip {}: it is not compressed", path);
  const Clock::time_point start = Clock::now();
  source->accelerate({device ? media::open_hardware(device) : nullptr});
  FramePool frames(source->info().format);
  const int64_t pixels = pixels_of(frames.format());
  std::vector<costs::Sample> samples;
  while (const std::optional<media::TimedFrame> frame = source->read(frames)) {
    if (device && !frame->on_device) throw DeviceError("its decoder does not take {}", path);
    samples.push_back({static_cast<double>(pixels * (std::ssize(samples) + 1)), seconds_since(start)});
    if (samples.back().cost > kMostSeconds) break;
  }
  costs::Entry entry{costs::fit(samples)};
  if (!device) entry.seconds.per_unit *= pool.size();
  fabric.set("decode", costs::size_of(pixels), entry);
}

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
  BreakEven find_break_even(const Format& format) const;

  CalibrateOptions options_;
  ThreadPool pool_;
  std::vector<metrics::Suite> suites_;
  costs::Table table_ = costs::blank_table();
};

Calibrator::Calibrator(CalibrateOptions options) : options_(std::move(options)), pool_(options_.threads) {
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
  for (const metrics::Request& request : each_metric()) suites_.emplace_back(request);
}

// With the time of each one's first opening, which includes starting a driver that nothing was using.
std::map<std::string, double> Calibrator::find_devices() {
  std::map<std::string, double> found;
  for (const plan::FabricName& name : options_.devices) {
    if (name.is_device()) found[name.id()] = costs::seconds_of([&] { plan::open_named(name, pool_); });
  }
  if (!options_.devices.empty()) return found;
  Clock::time_point start = Clock::now();
  fabric::probe_distinct_hardware([&](const fabric::Probe& probe) {
    if (probe.device) found[probe.id] = seconds_since(start);
    if (probe.found && !probe.device)
      options_.notice(fmt::format("{} is unusable: {}", probe.id, probe.problem));
    start = Clock::now();
    return found.empty() || !options_.quick;
  });
  return found;
}

// The quickest of a few runs on one small frame. The first may have to qualify the device.
double Calibrator::time_process(const std::string& fabric, const RawFile& file) const {
  std::vector<std::string> arguments = {"score",    file.path(), file.path(), "--width", "320",
                                        "--height", "180",       "--fabric",  fabric};
  for (const std::string& model : options_.requests.front().models)
    arguments.insert(arguments.end(), {"--model", model});
  for (const std::string& metric : options_.requests.front().metrics)
    arguments.insert(arguments.end(), {"--metric", metric});
  double least = options_.time_process(arguments);
  for (int run = options_.quick ? 2 : 4; run > 0; --run)
    least = std::min(least, options_.time_process(arguments));
  return least;
}

// NVIDIA's driver opens sooner while any process has it loaded, and this one never unloads it. So its first
// GPU is timed before the search for devices, and the others take at least as long as they did in that.
std::map<std::string, double> Calibrator::time_openings() {
  const std::string first = "cuda:0";
  const RawFile frame(320 * 180 * 3 / 2);
  std::optional<double> alone;
  try {
    if (options_.devices.empty() || std::ranges::count(options_.devices, first, &plan::FabricName::id) > 0)
      alone = time_process(first, frame);
  } catch (const Error&) {
    // The search tells why, if there is such a GPU.
  }
  std::map<std::string, double> openings = find_devices();
  const double without = openings.empty() ? 0 : time_process("cpu", frame);
  for (auto& [id, seconds] : openings) {
    seconds = id == first && alone ? std::max(*alone - without, 0.0)
                                   : std::max(seconds, time_process(id, frame) - without);
  }
  return openings;
}

// The first of each name.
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
    costs::Effort effort = options_.quick ? kQuick : kThorough;
    if (&format == &metered && !options_.quick) effort.metered_seconds = kMeteredSeconds;
    costs::Timer timer(device, pool_, effort);
    for (const auto& kernel : kernels_for(format)) {
      attempt(id, kernel->name(), [&] {
        const auto reason = device ? plan::disqualify(*device, *kernel, format, pool_) : std::nullopt;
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
  if (!options_.clip.empty())
    attempt(id, "decode", [&] { time_decoding(options_.clip, device, pool_, table_.fabrics[id]); });
}

BreakEven Calibrator::find_break_even(const Format& format) const {
  constexpr int64_t kMostFrames = 10'000'000;
  const metrics::Suite suite = suites_.front().for_video(format, kFrameRate);
  const plan::Workload workload{
      .kernels = kernels_of(suite), .parts = {{format}}, .read_bytes = 2 * frame_bytes(format)};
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
  table_.fabrics["cpu"].set_for_any_size("read", time_reading(options_.threads));
  for (const auto& [id, seconds] : openings)
    time_fabric(plan::open_named(plan::FabricName::parse(id), pool_), seconds);

  Calibration result{table_, pool_.size(), {}};
  for (const Format& format :
       std::array<Format, 5>{{{320, 180}, {576, 324}, {1280, 720}, {1920, 1080}, {3840, 2160}}})
    result.break_evens.push_back(find_break_even(format));
  return result;
}

}  // namespace

Calibration calibrate(const CalibrateOptions& options) { return Calibrator(options).run(); }

}  // namespace isobit::score
