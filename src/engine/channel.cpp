#include "engine/channel.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace isobit::engine {

using kernels::BufferId;

KernelList kernels_of(std::span<const Pass> passes) {
  KernelList kernels(passes.size());
  std::ranges::transform(passes, kernels.begin(), &Pass::kernel);
  return kernels;
}

kernels::BatchShape shape_for(const KernelList& kernels, const Format& format, int frames, int videos) {
  kernels::BatchShape shape{.format = format, .frames = frames, .videos = videos};
  for (const kernels::Kernel* kernel : kernels) {
    if (kernel->needs().chroma) shape.planes = format.planes();
    shape.history = std::max(shape.history, kernel->needs().history);
    shape.distorted_history = std::max(shape.distorted_history, kernel->needs().distorted_history);
  }
  return shape;
}

bool fits(const KernelList& kernels, const kernels::BatchShape& shape, const wave::Limits& limits,
          size_t budget) {
  std::vector<size_t> sizes = {shape.reference_bytes(), shape.distorted_bytes()};
  for (const kernels::Kernel* kernel : kernels) {
    kernels::Schedule schedule(shape, limits);
    kernel->wave(schedule);
    for (const kernels::Schedule::OwnBuffer& own : schedule.own_buffers()) sizes.push_back(own.size);
    sizes.push_back(8 * kernel->total_words(shape.format, shape.videos) * shape.frames);
  }
  return std::ranges::max(sizes) <= limits.buffer_bytes && std::reduce(sizes.begin(), sizes.end()) <= budget;
}

int batch_frames(const fabric::DeviceInfo& device, const KernelList& kernels, kernels::BatchShape shape,
                 uint32_t pixels) {
  constexpr size_t kMostFrames = 256;
  // Kernels give each picture of a batch, or each of its planes, a layer of a grid that has at most 65535.
  constexpr int kMostPictures = 4096;
  const size_t each = static_cast<size_t>(shape.format.width) * shape.format.height * (1 + shape.videos);
  shape.frames = static_cast<int>(std::clamp<size_t>((pixels > 0 ? pixels : kBatchPixels) / each, 1,
                                                     device.is_software ? 4 : kMostFrames));
  // The channels leave half of the memory to other users.
  const size_t budget = device.memory_bytes / 2 / kChannels;
  while (shape.frames > 1 &&
         (shape.frames * shape.videos > kMostPictures || !fits(kernels, shape, device.limits, budget))) {
    shape.frames /= 2;
  }
  return shape.frames;
}

Channel::Channel(fabric::Device& device, const std::vector<Pass>& passes, const kernels::BatchShape& capacity,
                 ThreadPool& pool, Tunings tunings)
    : tunings_(std::move(tunings)), loader_(device, capacity, pool), queue_(device.make_queue()) {
  tunings_.resize(passes.size());
  for (const Pass& pass : passes) {
    const std::shared_ptr<fabric::Device>& tuning = tunings_[steps_.size()];
    Step& step = steps_.emplace_back(Step{pass, tuning ? tuning.get() : &device, {}, {}});
    step.sums = allocate_transfer(device, 8 * words(step));
    step.buffers.push_back(allocate_buffer(device, 8 * words(step)));
    kernels::Schedule schedule(capacity, step.tuning->info().limits,
                               pass.video ? std::optional(0) : std::nullopt);
    pass.kernel->wave(schedule);
    for (const kernels::Schedule::OwnBuffer& own : schedule.own_buffers()) {
      step.buffers.push_back(allocate_buffer(device, own.size));
      if (!own.contents.empty()) queue_->upload(*step.buffers.back(), 0, own.contents);
    }
  }
}

void Channel::load(std::span<const Job> jobs, Channel* previous) {
  for (Step& step : steps_) step.only = step.pass.place_in(jobs.front());
  loader_.load(*queue_, jobs, previous != nullptr ? &previous->loader_ : nullptr);
}

void Channel::launch_step(const Step& step) {
  std::vector<const fabric::Buffer*> by_id = {&loader_.reference(), &loader_.distorted()};
  for (const auto& buffer : step.buffers) by_id.push_back(buffer.get());
  const fabric::Buffer& sums = *by_id[static_cast<size_t>(BufferId::kSums)];

  kernels::Schedule schedule(loader_.shape(), step.tuning->info().limits, step.only);
  step.pass.kernel->wave(schedule);
  queue_->clear(sums);
  for (size_t i = 0; i < schedule.own_buffers().size(); ++i) {
    if (schedule.own_buffers()[i].zeroed) queue_->clear(*by_id[static_cast<size_t>(BufferId::kFirstOwn) + i]);
  }
  for (const kernels::Launch& launch : schedule.launches()) enqueue(*step.tuning, *queue_, launch, by_id);
  queue_->download({step.sums.get(), 8 * words(step)}, sums, 0);
}

void Channel::launch() {
  for (const Step& step : steps_) {
    if (step.only < loader_.shape().videos) launch_step(step);
  }
  queue_->flush();
}

kernels::Sums Channel::sums(size_t kernel) const {
  return {reinterpret_cast<uint64_t*>(steps_[kernel].sums.get()), words(steps_[kernel])};
}

}  // namespace isobit::engine
