#include "engine/engine.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "base/error.h"
#include "engine/qualify.h"
#include "fabric/interop.h"

namespace isobit::engine {
namespace {

void append_pictures(std::vector<Picture>& pictures, std::span<const AnyFrame> frames) {
  for (const AnyFrame& frame : frames) {
    const Frame* own = std::get_if<Frame>(&frame);
    pictures.push_back(
        (own != nullptr ? *own : std::get<std::shared_ptr<ForeignFrame>>(frame)->converted()).picture);
  }
}

void run_on_cpu(const Pass& pass, Place place, const Job& job, kernels::Sums sums) {
  const kernels::Kernel& kernel = *pass.kernel;
  const kernels::Needs needs = kernel.needs();
  std::vector<Picture> reference;
  std::vector<Picture> earlier;
  std::vector<Picture> distorted;
  std::vector<Picture> earlier_distorted;
  append_pictures(reference, {&job.reference, 1});
  append_pictures(earlier, std::span(job.earlier).first(needs.history));
  const size_t videos = job.distorted.size();
  const size_t first = pass.place_in(job).value_or(0);
  const size_t count = pass.video ? 1 : videos;
  if (needs.distorted) append_pictures(distorted, std::span(job.distorted).subspan(first, count));
  for (int back = 0; back < needs.distorted_history; ++back)
    append_pictures(earlier_distorted,
                    std::span(job.earlier_distorted).subspan(back * videos + first, count));
  const kernels::Inputs inputs{reference.front(), earlier, distorted, earlier_distorted};
  if (place == Place::kReference) return kernel.reference(inputs, sums);
  thread_local Scratch scratch;
  scratch.reset();
  kernel.simd(inputs, sums, scratch);
}

template <class Test>
bool any_frame(std::span<const Job> jobs, Test test) {
  bool found = false;
  for (const Job& job : jobs)
    for_each_frame(job, [&](const AnyFrame& frame) { found = found || test(frame); });
  return found;
}

bool is_borrowed(const AnyFrame& frame) {
  const auto* resident = std::get_if<DeviceFrame>(&frame);
  return resident != nullptr && resident->owner;
}

bool has_passed(const fabric::Fence& fence) { return fence.wait(std::chrono::nanoseconds(0)); }

}  // namespace

// The tasks write into the batch.
Engine::Batch::~Batch() {
  for (const std::future<void>& task : tasks) {
    if (task.valid()) task.wait();
  }
}

Engine::Engine(std::vector<Pass> passes, const Format& format, int videos, Placement placement,
               ThreadPool& pool, Sink sink)
    : passes_(std::move(passes)),
      kernels_(kernels_of(passes_)),
      placement_(std::move(placement)),
      pool_(pool),
      sink_(std::move(sink)),
      shape_(shape_for(kernels_, format, 1, videos)),
      conformer_(format, shape_.planes, pool) {
  size_batches();
}

void Engine::size_batches() {
  placement_.tunings.resize(kernels_.size());
  shape_.frames = device() ? batch_frames(device()->info(), kernels_, shape_, placement_.batch_pixels) : 1;
  const size_t job_bytes = FrameLayout(shape_.format, shape_.format.planes()).size * (1 + shape_.videos);
  const size_t jobs = most_bytes_ / job_bytes;
  shape_.frames = static_cast<int>(std::clamp<size_t>(jobs / (kChannels + 1), 1, shape_.frames));
  most_in_flight_ = device() ? kChannels : std::clamp<size_t>(jobs, 1, pool_.size() + 2);
}

void Engine::hold_at_most(size_t bytes) {
  most_bytes_ = bytes;
  size_batches();
}

void Engine::move_to(Placement placement) {
  drain();
  placement.fallbacks.insert(placement.fallbacks.begin(), placement_.fallbacks.begin(),
                             placement_.fallbacks.end());
  placement_ = std::move(placement);
  last_loaded_ = nullptr;
  conformer_.forget_routes();
  jobs_with_old_frames_ = std::max(shape_.history, shape_.distorted_history);
  size_batches();
}

size_t Engine::most_frames_held() const {
  return (most_in_flight_ + 1) * shape_.frames + std::max(shape_.history, shape_.distorted_history);
}

// Why the frame cannot be scored where it is. If it can, it has been given its conversion.
std::optional<std::string> Engine::obstacle(DeviceFrame& frame) {
  std::string names;
  for (size_t i = 0; i < kernels_.size(); ++i) {
    if (placement_.places[i] != Place::kDevice)
      names += fmt::format("{}{}", names.empty() ? "" : ", ", kernels_[i]->name());
  }
  if (!device() || !names.empty()) return fmt::format("the CPU runs {}", names);
  const std::pair key(frame.layout, frame.format.depth);
  if (!ingest_verdicts_.contains(key))
    ingest_verdicts_[key] = disqualify_ingest(*device(), frame.layout, frame.format.depth);
  if (const std::optional<std::string>& reason = ingest_verdicts_[key])
    return fmt::format("{} did not qualify to unpack it: {}", device()->info().id, *reason);
  if (!conformer_.admit(frame, placement_)) return "the CPU runs conform";
  return std::nullopt;
}

AnyFrame Engine::admit(const AnyFrame& frame) {
  throw_if_failed();
  if (const Frame* host = std::get_if<Frame>(&frame)) return conformer_.admit(*host, placement_);
  if (!std::holds_alternative<DeviceFrame>(frame)) return frame;
  DeviceFrame resident = std::get<DeviceFrame>(frame);
  check(resident);
  const std::optional<std::string> reason = obstacle(resident);
  if (!reason) {
    took_device_frames_ = true;
    return resident;
  }
  if (!resident.may_visit_host || !device())
    throw fabric::UnsupportedError("a frame on a device cannot be scored there, since {}", *reason);
  if (host_copies_++ == 0)
    placement_.fallbacks.push_back(fmt::format("frames are copied to the host, since {}", *reason));
  if (!downloads_ || downloads_->format() != resident.format) downloads_.emplace(resident.format);
  return conformer_.admit(copy_to_host(*device(), resident, *downloads_), placement_);
}

void Engine::throw_if_failed() const {
  if (failure_) throw DeviceError("{}", *failure_);
}

// The jobs of a batch have equal counts of videos.
size_t Engine::next_batch_size() const {
  const size_t most = std::min<size_t>(gathering_.size(), shape_.frames);
  size_t size = 1;
  while (size < most && gathering_[size].distorted.size() == gathering_.front().distorted.size()) ++size;
  return size;
}

void Engine::submit(Job job) {
  throw_if_failed();
  if (jobs_with_old_frames_ > 0) {
    --jobs_with_old_frames_;
    for_each_frame(job, [](AnyFrame& frame) {
      if (const auto* foreign = std::get_if<std::shared_ptr<ForeignFrame>>(&frame))
        frame = Frame((*foreign)->converted());
    });
  }
  gathering_.push_back(std::move(job));
  drop_read_frames();
  while (!gathering_.empty() && (std::ssize(gathering_) >= shape_.frames ||
                                 gathering_.front().distorted.size() != gathering_.back().distorted.size())) {
    start_batch();
  }
}

void Engine::flush() {
  throw_if_failed();
  while (!gathering_.empty()) start_batch();
}

void Engine::drain() {
  flush();
  while (!in_flight_.empty()) retire_oldest();
}

void Engine::poll() {
  throw_if_failed();
  drop_read_frames();
  while (!in_flight_.empty() && has_finished(in_flight_.front())) retire_oldest();
}

// Kernels read only the channel's own buffers, so a producer gets its frames back before they have run.
void Engine::drop_read_frames() try {
  for (Batch& batch : in_flight_) {
    if (!batch.read) continue;
    if (!has_passed(*batch.read)) return;
    batch.read = nullptr;
    for (Job& job : batch.jobs) {
      for_each_frame(job, [](AnyFrame& frame) {
        if (is_borrowed(frame)) frame = Frame();
      });
    }
  }
} catch (const DeviceError& error) {
  abandon_device(error.what());
}

bool Engine::has_finished(Batch& batch) {
  try {
    if (batch.channel && !batch.finished) batch.finished = batch.channel->mark();
    if (batch.channel && !has_passed(*batch.finished)) return false;
  } catch (const DeviceError& error) {
    abandon_device(error.what());
  }
  return std::ranges::all_of(batch.tasks, [](const std::future<void>& task) {
    return !task.valid() || task.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
}

// A device's sums are read where they were downloaded, since a copy can cost as much as a light kernel.
kernels::Sums Engine::sums_of(Batch& batch, size_t kernel, size_t job) const {
  const size_t words = passes_[kernel].words(shape_.format, batch.videos);
  const auto step = std::ranges::count(std::span(batch.places).first(kernel), Place::kDevice);
  return (batch.places[kernel] == Place::kDevice ? batch.channel->sums(step)
                                                 : kernels::Sums(batch.sums[kernel]))
      .subspan(job * words, words);
}

void Engine::start_batch() {
  while (!has_room()) retire_oldest();
  Batch& batch = in_flight_.emplace_back();
  const auto end = gathering_.begin() + static_cast<ptrdiff_t>(next_batch_size());
  batch.jobs.assign(std::move_iterator(gathering_.begin()), std::move_iterator(end));
  gathering_.erase(gathering_.begin(), end);
  batch.videos = batch.jobs.front().distorted.size();
  batch.converts = any_frame(batch.jobs, conversion_of);
  batch.places = placement_.places;
  batch.sums.resize(passes_.size());
  for (size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
    if (batch.places[kernel] != Place::kDevice) start_on_cpu(batch, kernel);
  }
  if (std::ranges::count(batch.places, Place::kDevice) == 0) return;
  try {
    start_on_device(batch);
  } catch (const fabric::TimeoutError&) {
    take_back_newest();
    throw;
  } catch (const InputError&) {
    take_back_newest();  // A fence's producer has failed.
    throw;
  } catch (const DeviceError& error) {
    abandon_device(error.what());
  }
}

// For a batch whose fences stopped it, and of which nothing has therefore started.
void Engine::take_back_newest() {
  Batch& batch = in_flight_.back();
  gathering_.insert(gathering_.begin(), batch.jobs.begin(), batch.jobs.end());
  if (batch.channel) idle_channels_.push_back(std::move(batch.channel));
  in_flight_.pop_back();
}

void Engine::start_on_cpu(Batch& batch, size_t kernel) {
  const Pass& pass = passes_[kernel];
  batch.sums[kernel].resize(batch.jobs.size() * pass.words(shape_.format, batch.videos));
  for (size_t job = 0; job < batch.jobs.size(); ++job) {
    if (!pass.serves(batch.jobs[job]) || !(batch.jobs[job].scored || pass.every_frame)) continue;
    batch.tasks.push_back(pool_.submit([&pass, place = batch.places[kernel], frames = &batch.jobs[job],
                                        sums = sums_of(batch, kernel, job), spent = &batch.cpu_nanoseconds] {
      const auto start = std::chrono::steady_clock::now();
      run_on_cpu(pass, place, *frames, sums);
      *spent += std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
    }));
  }
}

void Engine::start_on_device(Batch& batch) {
  if (idle_channels_.empty()) {
    std::vector<Pass> placed;
    Tunings tunings;
    for (size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
      if (batch.places[kernel] != Place::kDevice) continue;
      placed.push_back(passes_[kernel]);
      tunings.push_back(placement_.tunings[kernel]);
    }
    idle_channels_.push_back(std::make_unique<Channel>(*device(), placed, shape_, pool_, std::move(tunings)));
  }
  batch.channel = std::move(idle_channels_.back());
  idle_channels_.pop_back();
  batch.channel->load(batch.jobs, last_loaded_);
  last_loaded_ = batch.channel.get();
  if (any_frame(batch.jobs, is_borrowed)) batch.read = batch.channel->mark();
  batch.channel->launch();
}

void Engine::abandon_device(const std::string& reason) {
  const std::string failure = fmt::format("{} failed: {}", device()->info().id, reason);
  lost_device_ = true;
  if (took_device_frames_) {
    failure_ = failure;
    gathering_.clear();
    in_flight_.clear();
    throw_if_failed();
  }
  placement_.fallbacks.push_back(fmt::format("the CPU finished the run, since {}", failure));
  std::ranges::replace(placement_.places, Place::kDevice, Place::kCpu);
  last_loaded_ = nullptr;
  idle_channels_.clear();
  for (Batch& batch : in_flight_) {
    batch.channel.reset();
    for (size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
      if (batch.places[kernel] != Place::kDevice) continue;
      batch.places[kernel] = Place::kCpu;
      start_on_cpu(batch, kernel);
    }
  }
  placement_.device = nullptr;
  placement_.tunings.clear();
  size_batches();
}

void Engine::note_steps(const Batch& batch) {
  const std::string host_conform = converts_plainly(placement_) ? "reference" : "cpu";
  for (size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
    const Place place = batch.places[kernel];
    const std::string fabric = place == Place::kDevice ? device()->info().id
                               : place == Place::kCpu  ? "cpu"
                                                       : "reference";
    steps_[std::string(kernels_[kernel]->name())].insert(fabric);
    if (batch.converts) steps_["conform"].insert(place == Place::kDevice ? fabric : host_conform);
  }
  if (conformer_.stood_in()) steps_["conform"].insert(host_conform);
}

void Engine::retire_oldest() {
  Batch& batch = in_flight_.front();
  try {
    if (batch.channel) batch.channel->wait();
  } catch (const DeviceError& error) {
    abandon_device(error.what());
  }
  for (std::future<void>& task : batch.tasks) task.get();
  note_steps(batch);
  cpu_time_.seconds += 1e-9 * static_cast<double>(batch.cpu_nanoseconds);
  cpu_time_.frames += std::ssize(batch.jobs);
  std::vector<kernels::Sums> sums(kernels_.size());
  for (size_t job = 0; job < batch.jobs.size(); ++job) {
    for (size_t kernel = 0; kernel < kernels_.size(); ++kernel) sums[kernel] = sums_of(batch, kernel, job);
    sink_(sums);
  }
  if (batch.channel) idle_channels_.push_back(std::move(batch.channel));
  in_flight_.pop_front();
}

}  // namespace isobit::engine
