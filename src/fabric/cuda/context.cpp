#include "fabric/cuda/context.h"

#include <thread>

#include "base/integer.h"
#include "fabric/cuda/stall.h"

namespace isobit::fabric::cuda {

Context::Context(ContextHandle borrowed) : handle(borrowed) {
  if (handle == nullptr) throw InputError("context: no CUcontext is given");
  if (const Result result = driver.push_context.unchecked(handle); result != 0)
    throw InputError("context: {}", describe(result));
  const Result result = driver.context_device.unchecked(&device);
  ContextHandle popped = nullptr;
  driver.pop_context(&popped);
  if (result != 0) throw InputError("context: {}", describe(result));
}

Stream make_stream(const SharedContext& context) {
  StreamHandle stream = nullptr;
  Current(context)->create_stream(&stream, kStreamNonBlocking);
  return own(context, stream, &Driver::destroy_stream);
}

std::unique_ptr<CudaBuffer> CudaBuffer::allocate(const SharedContext& context, size_t size) {
  Address address = 0;
  Current(context)->allocate(&address, round_up<size_t>(size, 4));
  return adopt(context, address, size);
}

std::unique_ptr<CudaBuffer> CudaBuffer::adopt(const SharedContext& context, Address address, size_t size) {
  const auto free = [context, address](const void*) {
    free_past_stall(context, [=] { Current(context)->free.unchecked(address); });
  };
  return std::make_unique<CudaBuffer>(address, size, std::shared_ptr<const void>(nullptr, free));
}

Event::Event(SharedContext context) : context_(std::move(context)) {
  EventHandle event = nullptr;
  Current(context_)->create_event(&event, kEventWithoutTiming);
  handle_ = own(context_, event, &Driver::destroy_event);
}

std::shared_ptr<const Event> Event::behind(const SharedContext& context, StreamHandle stream) {
  const auto event = std::make_shared<Event>(context);
  event->record(stream);
  return event;
}

void Event::finish() const {
  if (try_to_pass_stall(context_, [this] { return is_over(); }))
    Current(context_)->wait_event.unchecked(handle());
}

// The driver has no wait with a timeout.
bool Event::wait(std::chrono::nanoseconds timeout) const {
  const Current driver(context_);
  const auto start = std::chrono::steady_clock::now();
  while (true) {
    const Result result = driver->query_event.unchecked(handle());
    if (result == 0) return true;
    if (result != kNotReady) fail(driver->query_event.symbol, result);
    if (std::chrono::steady_clock::now() - start >= timeout) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
}

}  // namespace isobit::fabric::cuda
