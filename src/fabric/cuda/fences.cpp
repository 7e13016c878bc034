#include "fabric/cuda/fences.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "fabric/cuda/stall.h"
#include "fabric/descriptor.h"
#include "fabric/host_fences.h"

namespace isobit::fabric::cuda {
namespace {

// With an engine's three channels and the stream for signals, these fill the driver's eight hardware queues.
constexpr size_t kMostRelays = 4;

[[noreturn]] void refuse(FenceKind kind) { throw UnsupportedError("fence: CUDA takes no {}", name_of(kind)); }

}  // namespace

void import_descriptor(int fd, std::string_view what, const std::function<Result(int)>& import) {
  FileDescriptor copy = duplicate_fd(fd);
  const Result result = import(copy.get());
  if (result == 0) {
    copy.release();
    return;
  }
  if (result == kNotSupported) throw UnsupportedError("fd: this CUDA driver takes no {}", what);
  throw InputError("fd: CUDA does not take it as {} of this GPU: {}", what, describe(result));
}

// Its holder signals it once the readers have run, so nothing is queued before the event.
class Fences::Release final : public Signal {
 public:
  Release(std::shared_ptr<Fences> fences, const ExternalFence& fence)
      : fences_(std::move(fences)), event_(std::make_shared<Event>(fences_->context_)) {
    if (fence.kind == FenceKind::kCudaEvent) {
      external_ = {.kind = fence.kind, .handle = std::bit_cast<uint64_t>(event_->handle())};
      return;
    }
    semaphore_ = fences_->import_semaphore(fence);
    descriptor_.emplace(duplicate_fd(fence.fd));
    external_ = {.kind = fence.kind, .fd = descriptor_->get(), .value = fence.value};
  }

  void signal() override {
    const std::lock_guard lock(fences_->mutex_);
    if (queued_->wait({})) return;
    StreamHandle stream = fences_->signal_stream();
    if (SemaphoreHandle semaphore = semaphore_.get()) {
      const SemaphoreParameters parameters{.value = external_.value};
      Current(fences_->context_)->signal_semaphores(&semaphore, &parameters, 1, stream);
    }
    event_->record(stream);
    fences_->forget_finished_uses();
    if (semaphore_) fences_->uses_.push_back({std::move(semaphore_), event_});
    queued_->signal();
  }

  bool wait(std::chrono::nanoseconds timeout) const override {
    const auto start = std::chrono::steady_clock::now();
    return queued_->wait(timeout) && event_->wait(timeout - (std::chrono::steady_clock::now() - start));
  }
  ExternalFence external() const override { return external_; }

 private:
  std::shared_ptr<Fences> fences_;
  std::shared_ptr<Event> event_;
  std::shared_ptr<Signal> queued_ = make_host_fence();
  Semaphore semaphore_;
  std::optional<FileDescriptor> descriptor_;
  ExternalFence external_;
};

Fences::~Fences() {
  free_past_stall(context_, [uses = std::move(uses_), mappings = std::move(discarded_)] {
    for (const SemaphoreUse& use : uses) use.done->finish();
  });
}

StreamHandle Fences::relay() {
  const std::lock_guard lock(stream_mutex_);
  const Current driver(context_);
  for (const Stream& stream : relays_) {
    if (driver->query_stream.unchecked(stream.get()) == 0) return stream.get();
  }
  if (relays_.size() < kMostRelays) return relays_.emplace_back(make_stream(context_)).get();
  return relays_[next_relay_++ % kMostRelays].get();
}

// One stream keeps a timeline's values in order.
StreamHandle Fences::signal_stream() {
  if (!signals_) signals_ = make_stream(context_);
  return signals_.get();
}

void Fences::wait_on(StreamHandle stream, const Fence* fence) const {
  if (fence == nullptr) return;
  const auto* event = dynamic_cast<const Event*>(fence);
  if (event != nullptr) {
    Current(context_)->stream_wait_event(stream, event->handle(), 0);
  } else if (!fence->wait({})) {
    throw UnsupportedError("fence: it is pending, and is not one of CUDA's");
  }
}

Fences::Semaphore Fences::import_semaphore(const ExternalFence& fence) const {
  if (fence.handle != 0)
    throw UnsupportedError("fence: CUDA takes a Vulkan timeline semaphore only as an exported fd");
  SemaphoreHandle semaphore = nullptr;
  import_descriptor(fence.fd, name_of(fence.kind), [&](int fd) {
    const SemaphoreDescription description{.type = kTimelineSemaphoreFd, .handle = {.fd = fd}};
    return Current(context_)->import_semaphore.unchecked(&semaphore, &description);
  });
  return own(context_, semaphore, &Driver::destroy_semaphore);
}

// A stream's wait captures the event's work at the time of the call, so the caller may then destroy the event
// or record it again.
std::shared_ptr<const Fence> Fences::import(const ExternalFence& fence) {
  const Current driver(context_);
  const auto watched_behind = [&](StreamHandle stream) {
    std::shared_ptr<const Event> passed = Event::behind(context_, stream);
    watch_for_stall(context_, passed);
    return passed;
  };
  if (fence.kind == FenceKind::kCudaEvent) {
    if (fence.handle == 0) throw InputError("fence: no CUevent is given");
    auto* const event = std::bit_cast<EventHandle>(fence.handle);
    const Result state = driver->query_event.unchecked(event);
    if (state == 0) return std::make_shared<Event>(context_);
    if (state == kInvalidHandle) throw InputError("fence: {:#x} is not a CUevent", fence.handle);
    StreamHandle stream = relay();
    driver->stream_wait_event(stream, event, 0);
    return watched_behind(stream);
  }
  if (fence.kind != FenceKind::kVulkanTimeline) refuse(fence.kind);
  const Semaphore semaphore = import_semaphore(fence);
  SemaphoreHandle handle = semaphore.get();
  const SemaphoreParameters parameters{.value = fence.value};
  const std::lock_guard lock(mutex_);
  forget_finished_uses();
  StreamHandle stream = relay();
  driver->wait_semaphores(&handle, &parameters, 1, stream);
  return uses_.emplace_back(SemaphoreUse{semaphore, watched_behind(stream)}).done;
}

std::shared_ptr<Signal> Fences::make_signal(const ExternalFence& fence) {
  if (fence.kind != FenceKind::kCudaEvent && fence.kind != FenceKind::kVulkanTimeline) refuse(fence.kind);
  return std::make_shared<Release>(shared_from_this(), fence);
}

void Fences::forget_finished_uses() {
  std::erase_if(uses_, [](const SemaphoreUse& use) { return use.done->is_over(); });
}

void Fences::discard(std::shared_ptr<const void> mapping) {
  const std::lock_guard lock(mutex_);
  discarded_.push_back(std::move(mapping));
  forget_finished_uses();
  if (uses_.empty()) free_past_stall(context_, [mappings = std::exchange(discarded_, {})] {});
}

}  // namespace isobit::fabric::cuda
