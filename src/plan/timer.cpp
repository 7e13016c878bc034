#include "plan/timer.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/error.h"
#include "engine/engine.h"
#include "engine/qualify.h"
#include "kernels/examples.h"
#include "kernels/patterns.h"
#include "kernels/targets.h"
#include "meter/meter.h"
#include "plan/operations.h"

namespace isobit::plan {
namespace {

constexpr size_t kClipFrames = 3;
// A variant must win by more than timings vary.
constexpr double kLeastGain = 1.04;
// A call that takes this long is timed well enough by one run.
constexpr double kLongSeconds = 0.05;
// Several of the blocks that a fabric pins at once, since it keeps the last for later.
constexpr size_t kPinnedBytes = 64 << 20;

double pixels_of(const Format& format) { return static_cast<double>(format.width) * format.height; }
costs::Size class_of(const Format& format) { return costs::size_of(int64_t{format.width} * format.height); }

}  // namespace

double seconds_of(const std::function<void()>& action) {
  const Clock::time_point start = Clock::now();
  action();
  return seconds_since(start);
}

double least_seconds(double budget, const std::function<void()>& action) {
  double least = seconds_of(action);
  if (least > std::max(kLongSeconds, budget)) return least;
  double spent = 0;
  do {
    const double seconds = seconds_of(action);
    least = std::min(least, seconds);
    spent += seconds;
  } while (spent < budget);
  return least;
}

double units_of(const kernels::Operation& call) {
  if (const auto* search = dynamic_cast<const kernels::Search*>(&call)) return search->differences();
  const kernels::Dispatch dispatch = call.wave();
  return static_cast<double>(call.items()) * (dispatch.input_bytes + dispatch.output_bytes);
}

Timer::Timer(std::shared_ptr<fabric::Device> device, ThreadPool& pool, const Effort& effort,
             meter::System system)
    : device_(std::move(device)), pool_(pool), effort_(effort), system_(std::move(system)) {
  const fabric::DeviceInfo* info = device_ ? &device_->info() : nullptr;
  measured_ = info != nullptr ? costs::Fabric{info->name, info->driver, info->is_software}
                              : costs::Fabric{std::string(kernels::simd_targets().front())};
  if (effort_.metered_seconds > 0 && !meter::has_counter(info, system_)) effort_.metered_seconds = 0;
}

costs::Table Timer::table() const { return {.fabrics = {{device_ ? device_->info().id : "cpu", measured_}}}; }

// Nothing if the counter is not ours alone.
std::optional<double> Timer::joules_of(const Call& call) const {
  meter::Meter meter({}, system_);
  if (device_) meter.add(device_->info());
  int calls = 0;
  for (double spent = 0; spent < effort_.metered_seconds; ++calls) spent += seconds_of(call.run);
  const std::optional<uint64_t> microjoules = std::move(meter).stop().readings.back().microjoules;
  if (!microjoules) return std::nullopt;
  return 1e-6 * static_cast<double>(*microjoules) / calls;
}

// The counts ascend. Energy is read at the least and the most.
costs::Entry Timer::measure(const CallMaker& make, std::span<const int> counts) const {
  std::vector<costs::Sample> times;
  std::vector<costs::Sample> energies;
  bool metered = effort_.metered_seconds > 0;
  for (const int count : counts) {
    const Call call = make(count);
    // Memory is touched, and programs are loaded. A GPU's buffers grow with the call.
    if (times.empty() || (device_ && !device_->info().is_software)) call.run();
    times.push_back({call.units, least_seconds(effort_.seconds, call.run)});
    if (!metered || (count != counts.front() && count != counts.back())) continue;
    const std::optional<double> joules = joules_of(call);
    metered = joules.has_value();
    energies.push_back({call.units, joules.value_or(0)});
  }
  costs::Entry entry{costs::fit(times), metered ? std::optional(costs::fit(energies)) : std::nullopt};
  if (!device_) entry.seconds.per_unit *= pool_.size();
  return entry;
}

// Frames in a call: rounds of the CPU's threads, or parts of a batch.
std::vector<int> Timer::counts_for(const engine::KernelList& kernels, const Format& format,
                                   const engine::Variant& variant) const {
  if (!device_) return {pool_.size(), 3 * pool_.size()};
  const int most = engine::batch_frames(device_->info(), kernels, engine::shape_for(kernels, format, 1, 1),
                                        variant.batch_pixels);
  return {1, (most + 2) / 3, most};
}

const std::vector<Frame>& Timer::frames_of(const Format& format) {
  if (!frames_.empty() && frames_.front().picture.format == format) return frames_;
  FramePool frames(format, [&](size_t size) { return device_ ? device_->allocate_pinned(size) : nullptr; });
  frames_.assign(2 * kClipFrames, {});
  pool_.parallel_for(frames_.size(), [&](size_t i) {
    frames_[i] = frames.take();
    kernels::paint(frames_[i], kernels::Pattern::kNatural, 1, static_cast<int>(i % kClipFrames),
                   static_cast<int>(i / kClipFrames));
  });
  return frames_;
}

std::vector<engine::Job> Timer::make_jobs(const kernels::BatchShape& shape) {
  const std::vector<Frame>& frames = frames_of(shape.format);
  std::vector<engine::Job> jobs;
  for (int i = 0; i < shape.frames; ++i) {
    const size_t now = i % kClipFrames;
    const size_t before = (i + kClipFrames - 1) % kClipFrames;
    jobs.push_back({frames[now],
                    std::vector<engine::AnyFrame>(shape.history, frames[before]),
                    {frames[kClipFrames + now]},
                    std::vector<engine::AnyFrame>(shape.distorted_history, frames[kClipFrames + before])});
  }
  return jobs;
}

Timer::Call Timer::kernel_call(const kernels::Kernel& kernel, const Format& format,
                               const engine::Variant& variant, int frames) {
  const kernels::BatchShape shape = engine::shape_for({&kernel}, format, frames, 1);
  const std::vector<engine::Job> jobs = make_jobs(shape);
  const double units = pixels_of(format) * frames;
  if (!device_) {
    const auto engine =
        std::make_shared<engine::Engine>(std::vector<engine::Pass>{{&kernel}}, format, 1,
                                         engine::Placement{nullptr, {engine::Place::kCpu}, {}}, pool_,
                                         [](std::span<const kernels::Sums> /*sums*/) {});
    return {units, [engine, jobs] {
              for (const engine::Job& job : jobs) engine->submit(job);
              engine->drain();
            }};
  }
  const auto channel =
      std::make_shared<engine::Channel>(*device_, std::vector<engine::Pass>{{&kernel}}, shape, pool_,
                                        engine::Tunings{engine::tuned(device_, variant)});
  channel->load(jobs);
  channel->wait();
  return {units, [channel] {
            channel->launch();
            channel->wait();
          }};
}

engine::Variant Timer::fastest_variant(const kernels::Kernel& kernel, const Format& format) {
  engine::Variant best;
  if (!device_ || (!effort_.tries_programs && !effort_.tries_batches)) return best;
  const auto frames_in = [&](const engine::Variant& variant) {
    return counts_for({&kernel}, format, variant).back();
  };
  const auto pace_of = [&](const engine::Variant& variant) {
    const Call call = kernel_call(kernel, format, variant, frames_in(variant));
    call.run();
    return least_seconds(effort_.seconds, call.run) / call.units;
  };
  double least = pace_of(best);
  const auto consider = [&](const engine::Variant& variant) {
    const double pace = pace_of(variant);
    if (pace * kLeastGain >= least) return;
    least = pace;
    best = variant;
  };
  if (effort_.tries_programs) {
    for (const engine::Variant& variant : engine::propose_variants(device_, kernel, format)) {
      if (!engine::disqualify(*engine::tuned(device_, variant), kernel, format, pool_)) consider(variant);
    }
  }
  if (!effort_.tries_batches) return best;
  for (const uint32_t pixels :
       {engine::kBatchPixels / 2, 2 * engine::kBatchPixels, 4 * engine::kBatchPixels}) {
    const engine::Variant variant{best.local_bytes, best.registers, pixels};
    if (frames_in(variant) != frames_in(best) && frames_in(variant) != frames_in({})) consider(variant);
  }
  return best;
}

void Timer::time_kernel(const kernels::Kernel& kernel, const Format& format) {
  const engine::Variant variant = fastest_variant(kernel, format);
  costs::Entry entry = measure([&](int frames) { return kernel_call(kernel, format, variant, frames); },
                               counts_for({&kernel}, format, variant));
  entry.variant = variant;
  measured_.set(std::string(kernel.name()), class_of(format), entry);
}

Timer::Call Timer::load_call(std::vector<engine::Job> jobs, const kernels::BatchShape& shape, double units) {
  const auto channel = std::make_shared<engine::Channel>(*device_, std::vector<engine::Pass>(), shape, pool_);
  return {units, [channel, jobs = std::move(jobs)] {
            channel->load(jobs);
            channel->wait();
          }};
}

// Both pictures of each pair are enlarged by a half, as 720p is to 1080p.
void Timer::time_conform(const Format& format) {
  Format from = format;
  from.width = std::max(format.width * 2 / 3, 1);
  from.height = std::max(format.height * 2 / 3, 1);
  const Frame source = frames_of(from).front();
  const auto conversion = std::make_shared<const kernels::Conversion>(from, format, 1);
  const auto foreign = [source, conversion, targets = FramePool(format)] {
    return std::make_shared<engine::ForeignFrame>(source, conversion, targets, false);
  };
  const auto make = [&](int frames) -> Call {
    const double units = 2 * pixels_of(format) * frames;
    if (device_) {
      return load_call(std::vector(frames, engine::Job{foreign(), {}, {foreign()}}),
                       engine::shape_for({}, format, frames, 1), units);
    }
    return {units, [&, frames] {
              pool_.parallel_for(2 * static_cast<size_t>(frames), [&](size_t) { foreign()->converted(); });
            }};
  };
  measured_.set("conform", class_of(format), measure(make, counts_for({}, format, {})));
}

void Timer::time_copies(const Format& format) {
  if (!device_) return;
  const std::vector<int> counts = counts_for({}, format, {});
  FramePool sources(format, [&](size_t size) { return device_->allocate_pinned(size); });
  const auto time_loads = [&](bool pinned) {
    const auto make = [&](int frames) {
      const kernels::BatchShape shape = engine::shape_for({}, format, frames, 1);
      std::vector<engine::Job> jobs = make_jobs(shape);
      for (engine::Job& job : jobs) {
        // A frame that came twice would come from a cache.
        engine::for_each_frame(job, [&](engine::AnyFrame& frame) {
          Frame own = sources.take();
          own.pinned &= pinned;
          frame = std::move(own);
        });
      }
      return load_call(std::move(jobs), shape, 2.0 * static_cast<double>(shape.layout().size) * frames);
    };
    return measure(make, counts);
  };
  measured_.set("transfer", class_of(format), time_loads(true));
  measured_.set("stage", class_of(format), time_loads(false));
  // The frames are held together, as in a run, since a driver pins large blocks and shares them out.
  const size_t bytes = FrameLayout(format, format.planes()).size;
  const auto pin = [&](int frames) {
    return Call{static_cast<double>(bytes) * frames, [&, frames] {
                  std::vector<Bytes> held(frames);
                  for (Bytes& block : held) block = device_->allocate_pinned(bytes);
                }};
  };
  const auto most = static_cast<int>(std::clamp<size_t>(kPinnedBytes / bytes, 2, 256));
  measured_.set("pin", class_of(format), measure(pin, std::array{1, most}));
}

void Timer::time_operation(const std::string& step) {
  const auto item = std::ranges::find(kernels::operation_cases(), step, &kernels::OperationCase::step);
  const auto operations = device_ ? std::make_shared<Operations>(device_, pool_)
                                  : std::make_shared<Operations>(engine::FabricName{"cpu"}, pool_);
  const bool is_software = device_ && device_->info().is_software;
  // A package makes thousands of small calls, so the cost of a call is measured on one that is next to empty.
  // Extrapolated from large ones, it is that of waking every thread on the CPU, and noise on a GPU.
  const auto make = [&](int count) {
    const bool small = is_software || count == 1;
    const auto example = std::make_shared<kernels::Example>(
        item->make({.width = small ? 16 : 1280, .height = small ? 16 : 720, .count = count}));
    return Call{units_of(*example->call), [operations, example] { operations->run(*example->call); }};
  };
  const costs::Entry entry = measure(make, std::array{1, 4});
  if (!operations->fallbacks().empty()) throw DeviceError("{}", operations->fallbacks().front());
  measured_.set_for_any_size(step, entry);
}

void Timer::set_opening(double seconds) {
  costs::Entry entry{{seconds, 0}};
  const auto rest = [&] { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); };
  if (const std::optional<double> joules = effort_.metered_seconds > 0 ? joules_of({0, rest}) : std::nullopt)
    entry.joules = {*joules, 0};
  measured_.set_for_any_size("open", entry);
}

}  // namespace isobit::plan
