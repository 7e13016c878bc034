#include "plan/placer.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "fabric/emulator.h"
#include "plan/timer.h"

namespace isobit::plan {
namespace {

using costs::Wish;

// What a run of unknown length that cannot move is planned as.
constexpr double kEndlessFrames = 1e6;
// A thread's time for a sample in the average kernel of VMAF, for a run that can be neither timed nor
// watched.
constexpr double kUsualSecondsPerPixel = 6e-9;
// A run is taken to be slower than the table says only by this part of what is seen, since a device that is
// opened in vain costs more than one that is opened late.
constexpr double kTrust = 0.8;
// Pinning a frame takes several times as long as scoring it, and every frame in flight is pinned, so a short
// run has smaller batches.
constexpr double kLeastBatches = 128;
constexpr double kLeastBatchPixels = engine::kBatchPixels / 8.0;
constexpr Format kTimedFormat{576, 324};

double pixels_of(const Format& format) { return static_cast<double>(format.width) * format.height; }

uint32_t batch_pixels_for(const Workload::Part& part, double frames, uint32_t most) {
  const double share = pixels_of(part.format) * (1 + part.videos) * frames / kLeastBatches;
  return static_cast<uint32_t>(std::min<double>(std::max(share, kLeastBatchPixels), most));
}

void add(std::vector<costs::Work>& steps, const costs::Work& work) {
  const auto found = std::ranges::find(steps, work.step, &costs::Work::step);
  if (found == steps.end()) return steps.push_back(work);
  found->units += work.units;
  found->calls += work.calls;
  found->tasks += work.tasks;
  found->device_calls += work.device_calls;
}

void add_part(costs::Job& job, const Workload& workload, const Workload::Part& part, double frames) {
  const double pixels = pixels_of(part.format);
  const double pictures = 1 + part.videos;
  const double batch =
      std::max(batch_pixels_for(part, frames, engine::kBatchPixels) / pixels / pictures, 1.0);
  const double batches = std::ceil(frames / batch);
  for (const auto& [kernel, every_frame, video] : part.passes) {
    const double scored = every_frame ? frames : frames / workload.subsample;
    const int videos = kernel->needs().distorted && !video ? part.videos : 1;
    add(job.steps,
        {std::string(kernel->name()), pixels * scored * videos, 1, batches, Wish::kEither, scored});
  }
  if (part.conformed > 0) {
    if (!job.conform) job.conform = {"conform", 0, 1, batches};
    job.conform->units += pixels * part.conformed * frames;
  }
  // Y4M and raw frames are read into pinned memory, and a decoder's are copied there.
  const auto bytes =
      static_cast<double>(engine::shape_for(kernels_of(part.passes), part.format, 1, 1).layout().size);
  add(job.copies,
      {workload.decoded_pixels > 0 ? "stage" : "transfer", bytes * pictures * frames, 0, batches});
  const double held = std::min(frames, (engine::kChannels + 1) * batch) * pictures;
  const auto frame_bytes = static_cast<double>(FrameLayout(part.format, part.format.planes()).size);
  add(job.copies, {"pin", frame_bytes * held, 0, 1});
}

// Recording the programs takes tens of milliseconds, which can pass while a driver starts. The limits are
// those of a large GPU, which choose what CUDA's do.
std::future<void> record_programs(const Workload& workload) {
  return std::async(std::launch::async, [&workload] {
    for (const Workload::Part& part : workload.parts) {
      for (const kernels::Kernel* kernel : kernels_of(part.passes)) {
        for (const int videos : {1, 2}) {
          kernels::Schedule schedule(engine::shape_for({kernel}, part.format, 1, videos),
                                     fabric::EmulatorOptions().limits);
          kernel->wave(schedule);
        }
      }
    }
  });
}

}  // namespace

engine::KernelList Workload::kernels() const {
  engine::KernelList all;
  for (const Part& part : parts) std::ranges::copy(kernels_of(part.passes), std::back_inserter(all));
  return all;
}

costs::Job job_of(const Workload& workload, double frames, int threads) {
  const Format& first = workload.parts.front().format;
  // A task is one kernel on one frame, so a few frames leave threads idle.
  const double tasks = frames * static_cast<double>(workload.kernels().size());
  costs::Job job{costs::size_of(int64_t{first.width} * first.height),
                 static_cast<int>(std::clamp<double>(tasks, 1, threads))};
  for (const Workload::Part& part : workload.parts) add_part(job, workload, part, frames);
  if (workload.decoded_pixels > 0 || workload.decode == Wish::kDevice)
    job.decode = {"decode", workload.decoded_pixels * frames, 1, 1, workload.decode};
  job.trusts_decoder = workload.decode == Wish::kEither && workload.needs_device_at_once;
  if (workload.read_bytes > 0) job.read = {"read", workload.read_bytes * frames, frames};
  return job;
}

Placer::Placer(Session& session, Workload workload)
    : session_(session), workload_(std::move(workload)), pool_(session.threads()) {}

Placer::~Placer() { stop_.request_stop(); }

std::optional<engine::FabricName> Placer::named_device() const {
  std::vector<std::string> steps;
  for (const kernels::Kernel* kernel : workload_.kernels()) steps.emplace_back(kernel->name());
  for (const char* step : {"conform", "decode"}) {
    if (session_.preferences().places.contains(step)) steps.emplace_back(step);
  }
  std::optional<engine::FabricName> named;
  for (const std::string& step : steps) {
    const engine::FabricName name = session_.wish(step);
    if (!name.is_device()) continue;
    if (named && named->id() != name.id())
      throw UsageError("--place: scoring uses one device beside the CPU, not {} and {}", named->id(),
                       name.id());
    named = name;
  }
  return named;
}

// A run of unknown length is expected to last as long again.
double Placer::frames_ahead() const {
  if (workload_.frames > done_) return static_cast<double>(workload_.frames - done_);
  return workload_.can_move && !named_ ? static_cast<double>(std::max<int64_t>(done_, 1)) : kEndlessFrames;
}

costs::Plan Placer::make_plan(double slowdown) {
  costs::Job job = job_of(workload_, frames_ahead(), pool_.size());
  job.device = named_ ? named_->info().id : session_.chosen_device();
  job.device_is_open = !job.device.empty();
  job.slowdown = slowdown;
  for (costs::Work& work : job.steps) {
    work.wish = wish_of(session_.wish(work.step));
    if (work.wish == Wish::kEither && named_ && named_->info().is_software) work.wish = Wish::kCpu;
  }
  if (job.conform) job.conform->wish = wish_of(session_.wish("conform"));
  // A device that the user has named converts its own frames, timed or not.
  if (job.conform && job.conform->wish == Wish::kEither && named_) job.conform->wish = Wish::kDevice;
  // With the CPU named, the table is read only to be shown.
  const bool reads = chooses_ || named_ || session_.preferences().explain;
  return costs::make_plan(reads ? *session_.table() : costs::Table(), job, session_.preferences().goal);
}

bool Placer::lacks(const costs::Plan& plan, const std::string& step) const {
  const costs::Choice* choice = plan.find(step);
  return learns_ && choice != nullptr && session_.wish(step).kind == "auto" &&
         !(choice->on_cpu && choice->on_device);
}

bool Placer::lacks_timings(const costs::Plan& plan) const {
  return std::ranges::any_of(workload_.kernels(),
                             [&](const auto* kernel) { return lacks(plan, std::string(kernel->name())); });
}

bool Placer::looks_long() const {
  double units = 0;
  for (const costs::Work& work : job_of(workload_, frames_ahead(), 1).steps) units += work.units;
  return units * kUsualSecondsPerPixel / pool_.size() >= session_.preferences().least_untimed_seconds;
}

std::vector<engine::Placement> Placer::all_on_cpu() const {
  std::vector<engine::Placement> placements(workload_.parts.size());
  std::ranges::transform(workload_.parts, placements.begin(),
                         [](const Workload::Part& part) { return engine::on_cpu(kernels_of(part.passes)); });
  return placements;
}

// Runs on any thread, and touches nothing that the placer's own changes.
Placer::Prepared Placer::prepare(const costs::Plan& plan, const std::stop_token& stop) const {
  Prepared prepared;
  prepared.device = named_ ? named_ : session_.open_automatically(plan.candidate, prepared.problems);
  if (!prepared.device) return prepared;
  // Opening a device may show that its costs are stale.
  const bool untimed = learns_ && !session_.table()->fabrics.contains(prepared.device->info().id);
  prepared.placements = all_on_cpu();
  for (size_t index = 0; index < workload_.parts.size(); ++index) {
    const Workload::Part& part = workload_.parts[index];
    engine::Placement& placement = prepared.placements[index];
    const auto try_kernel = [&](size_t i, engine::Placement& into) {
      const std::string step(part.passes[i].kernel->name());
      const bool may_go = lacks(plan, step) || (untimed && session_.wish(step).kind == "auto");
      if (stop.stop_requested() || (!plan.on_device(step) && !may_go)) return;
      const engine::Variant variant = untimed ? engine::Variant() : plan.find(step)->variant;
      engine::try_on_device(into, i, prepared.device, variant, *part.passes[i].kernel, part.format, pool_);
    };
    // The kernels qualify side by side, since a first run waits for the driver's compiler.
    std::vector tried(part.passes.size(), placement);
    pool_.parallel_for(tried.size(), [&](size_t i) { try_kernel(i, tried[i]); });
    for (size_t i = 0; i < tried.size(); ++i) {
      if (tried[i].device) placement.device = tried[i].device;
      placement.places[i] = tried[i].places[i];
      placement.tunings[i] = tried[i].tunings[i];
      std::ranges::copy(tried[i].fallbacks, std::back_inserter(placement.fallbacks));
    }
  }
  return prepared;
}

// Small pictures of the run's own kind take a few milliseconds for each kernel.
void Placer::time_what_lacks(const Prepared& prepared) try {
  const costs::Plan plan = make_plan();
  if (!lacks_timings(plan) && !lacks(plan, "conform")) return;
  const auto format_for = [](const Workload::Part& part) {
    const Format& own = part.format;
    const Format small{kTimedFormat.width, kTimedFormat.height, own.chroma, own.depth, own.colour};
    const auto refuses = [&](const engine::Pass& pass) { return pass.kernel->refusal(small).has_value(); };
    return pixels_of(small) < pixels_of(own) && std::ranges::none_of(part.passes, refuses) ? small : own;
  };
  const Format format = format_for(workload_.parts.front());

  costs::Table measured;
  for (const std::shared_ptr<fabric::Device>& device : {std::shared_ptr<fabric::Device>(), prepared.device}) {
    Timer timer(device, pool_, {});
    std::set<std::string> timed;
    for (size_t index = 0; index < workload_.parts.size(); ++index) {
      const Workload::Part& part = workload_.parts[index];
      for (size_t i = 0; i < part.passes.size(); ++i) {
        const std::string step(part.passes[i].kernel->name());
        if (prepared.placements[index].places[i] == engine::Place::kDevice && lacks(plan, step) &&
            timed.insert(step).second)
          timer.time_kernel(*part.passes[i].kernel, format_for(part));
      }
    }
    const std::shared_ptr<const costs::Table> table = session_.table();
    const auto known = table->fabrics.find(prepared.device->info().id);
    if (known == table->fabrics.end() || !known->second.steps.contains("transfer")) timer.time_copies(format);
    if (lacks(plan, "conform")) timer.time_conform(format);
    measured.merge(timer.table());
  }
  session_.learn(measured);
} catch (const DeviceError& error) {
  fallbacks_.push_back(fmt::format("steps stay on the CPU, since {} could not be timed: {}",
                                   prepared.device->info().id, error.what()));
}

std::vector<engine::Placement> Placer::settle(Prepared prepared) {
  for (const std::string& problem : prepared.problems) fallbacks_.push_back("--fabric auto: " + problem);
  if (prepared.device) time_what_lacks(prepared);
  const costs::Plan before = std::exchange(plan_, make_plan(slowdown_));
  if (!prepared.device) {
    // The device has left the table, which may have another.
    if (!plan_.device.empty() && done_ == 0) return settle(prepare(plan_, {}));
    prepared.placements = all_on_cpu();
  } else if (done_ == 0 && !before.device.empty() && before.total &&
             session_.table()->fabrics.contains(before.device) && !lacks(before, "conform")) {
    plan_ = before;  // It counts the opening.
  }
  return apply(std::move(prepared.placements));
}

// Takes back from the device what the plan does not put there.
std::vector<engine::Placement> Placer::apply(std::vector<engine::Placement> placements) {
  for (size_t part = 0; part < placements.size(); ++part) {
    engine::Placement& placement = placements[part];
    uint32_t most_pixels = 0;
    for (size_t i = 0; i < placement.places.size(); ++i) {
      const std::string step(workload_.parts[part].passes[i].kernel->name());
      if (!plan_.on_device(step)) {
        placement.places[i] =
            session_.wish(step).kind == "reference" ? engine::Place::kReference : engine::Place::kCpu;
        continue;
      }
      const uint32_t own = plan_.find(step)->variant.batch_pixels;
      most_pixels =
          std::max(most_pixels, own > 0                                   ? own
                                : session_.preferences().frames_on_device ? engine::kResidentBatchPixels
                                                                          : engine::kBatchPixels);
    }
    if (std::ranges::count(placement.places, engine::Place::kDevice) == 0) placement.device = nullptr;
    const double frames = workload_.frames > 0 ? frames_ahead() : kEndlessFrames;
    placement.batch_pixels = batch_pixels_for(workload_.parts[part], frames, most_pixels);
    const engine::FabricName conform = session_.wish("conform");
    if (plan_.find("conform") != nullptr ? !plan_.on_device("conform") : wish_of(conform) == Wish::kCpu)
      placement.conform = conform.kind == "reference" ? engine::Place::kReference : engine::Place::kCpu;
    placement.fallbacks.insert(placement.fallbacks.begin(), fallbacks_.begin(), fallbacks_.end());
  }
  return placements;
}

std::vector<engine::Placement> Placer::start() {
  std::future<void> recording;
  if (const std::optional<engine::FabricName> name = named_device()) {
    if (name->kind == "cuda") recording = record_programs(workload_);
    named_ = session_.open(*name);
  }
  chooses_ = (!named_ || !named_->info().is_software) &&
             std::ranges::any_of(workload_.kernels(), [&](const kernels::Kernel* kernel) {
               return session_.wish(std::string(kernel->name())).kind == "auto";
             });
  learns_ = chooses_ && session_.learns();
  plan_ = make_plan();
  const bool cannot_wait = workload_.needs_device_at_once || (!workload_.can_move && looks_long());
  const bool opens = named_ || !plan_.device.empty() || (lacks_timings(plan_) && cannot_wait);
  if (!named_ && plan_.device.starts_with("cuda")) recording = record_programs(workload_);
  watching_ = !opens && chooses_ && workload_.can_move && (learns_ || workload_.frames == 0);
  std::vector<engine::Placement> placements = opens ? settle(prepare(plan_, {})) : apply(all_on_cpu());
  if (lacks_timings(plan_))
    plan_.notes.emplace_back("the CPU keeps the steps that have not been timed on a GPU");
  if (const costs::Choice* decode = plan_.find("decode");
      decode != nullptr && workload_.decode == Wish::kEither && !(decode->on_cpu && decode->on_device)) {
    plan_.notes.emplace_back("decoding has not been timed; isobit calibrate --clip FILE does that");
  }
  if (workload_.frames == 0 && watching_)
    plan_.notes.emplace_back("the length is unknown, so this plan is for one frame, and the run may move");
  session_.record(plan_);
  return placements;
}

void Placer::note_decoding(bool on_device) {
  const auto decode = std::ranges::find(plan_.choices, "decode", &costs::Choice::step);
  if (decode == plan_.choices.end() || plan_.on_device("decode") == on_device) return;
  decode->fabric = on_device ? plan_.device : "cpu";
  plan_.notes.emplace_back(
      on_device ? "decoding is on the GPU by the rule of thumb, which saves copies that these figures count"
                : "the GPU has no decoder for this run, so it pays for copies that these figures leave out");
  session_.record(plan_);
}

bool Placer::should_move(const engine::CpuTime& spent) {
  if (!watching_) return false;
  done_ = spent.frames;
  if (preparing_.valid()) return preparing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  if (done_ < std::max<int64_t>(next_look_, pool_.size())) return false;
  next_look_ = done_ + std::max<int64_t>(done_ / 4, pool_.size());
  // Each thread's first frame pays for its memory.
  if (!warm_) {
    warm_ = spent;
    return false;
  }
  const double pace = (spent.seconds - warm_->seconds) / static_cast<double>(done_ - warm_->frames);
  const double ahead = pace * frames_ahead() / pool_.size();
  costs::Plan plan = make_plan();
  if (learns_ && plan.without_device && plan.without_device->seconds > 0) {
    slowdown_ = std::max(kTrust * ahead / plan.without_device->seconds, 1.0);
    plan = make_plan(slowdown_);
  }
  const bool explores = lacks_timings(plan) && ahead >= session_.preferences().least_untimed_seconds;
  if (explores || !plan.device.empty())
    preparing_ = std::async(std::launch::async, [this, plan] { return prepare(plan, stop_.get_token()); });
  return false;
}

std::vector<engine::Placement> Placer::move() {
  watching_ = false;
  std::vector<engine::Placement> placements = settle(preparing_.get());
  if (placements.front().device)
    plan_.notes.push_back(
        fmt::format("this plan is for what was left after about {} frames on the CPU", done_));
  session_.record(plan_);
  return placements;
}

void Placer::finish() {
  if (!preparing_.valid() || !lacks_timings(plan_)) return;
  watching_ = false;
  if (const Prepared prepared = preparing_.get(); prepared.device) time_what_lacks(prepared);
}

}  // namespace isobit::plan
