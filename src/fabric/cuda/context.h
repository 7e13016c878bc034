// A CUDA context, and the plain objects that live in one.
#pragma once

#include <chrono>
#include <memory>
#include <utility>

#include "fabric/cuda/driver.h"
#include "fabric/interop.h"

namespace isobit::fabric::cuda {

// Everything that is made in a context keeps it alive.
struct Context {
  // Takes a device's primary context, which the process shares with any other user of CUDA.
  explicit Context(int of_device) : device(of_device), retained(true) {
    driver.retain_context(&handle, device);
  }
  // Borrows the caller's context.
  explicit Context(ContextHandle borrowed);
  Context(const Context&) = delete;
  ~Context() {
    if (retained) driver.release_context.unchecked(device);
  }

  const Driver& driver = Driver::get();
  int device = 0;
  bool retained = false;
  ContextHandle handle = nullptr;
};
using SharedContext = std::shared_ptr<const Context>;

// The driver, with a context current on this thread for as long as this lives. If the context cannot be made
// current, the call that follows says so.
class Current {
 public:
  explicit Current(const SharedContext& context)
      : driver_(context->driver), pushed_(driver_.push_context.unchecked(context->handle) == 0) {}
  Current(const Current&) = delete;
  ~Current() {
    ContextHandle popped = nullptr;
    if (pushed_) driver_.pop_context.unchecked(&popped);
  }
  const Driver* operator->() const { return &driver_; }

 private:
  const Driver& driver_;
  bool pushed_;
};

// Gives a handle an owner, who passes it to that entry point.
template <class Object>
std::shared_ptr<Object> own(const SharedContext& context, Object* handle, Call<Object*> Driver::*destroy) {
  return {handle, [context, destroy](Object* owned) {
            const Current current(context);
            (context->driver.*destroy).unchecked(owned);
          }};
}

// Such a stream does not wait for the default stream. Work that is queued outlives it.
using Stream = std::shared_ptr<OpaqueStream>;
Stream make_stream(const SharedContext& context);

class CudaBuffer final : public Buffer {
 public:
  // `owner` keeps the memory, unless that is the caller's.
  CudaBuffer(Address address, size_t size, std::shared_ptr<const void> owner = nullptr)
      : address_(address), size_(size), owner_(std::move(owner)) {}
  static std::unique_ptr<CudaBuffer> allocate(const SharedContext& context, size_t size);
  // Frees the memory when it goes, which waits for all work in the context.
  static std::unique_ptr<CudaBuffer> adopt(const SharedContext& context, Address address, size_t size);

  size_t size() const override { return size_; }
  static Address address(const Buffer& buffer) { return static_cast<const CudaBuffer&>(buffer).address_; }

 private:
  Address address_;
  size_t size_;
  std::shared_ptr<const void> owner_;
};

// An event counts as done until it is recorded.
class Event final : public Fence {
 public:
  explicit Event(SharedContext context);
  // Makes an event that is done once the stream has run what it holds now.
  static std::shared_ptr<const Event> behind(const SharedContext& context, StreamHandle stream);

  void record(StreamHandle stream) { Current(context_)->record_event(handle(), stream); }
  bool wait(std::chrono::nanoseconds timeout) const override;
  bool waits_on_device() const override { return true; }
  // Never throws, so destructors may call it. A device that has failed runs nothing more, so it counts as
  // done.
  bool is_over() const { return Current(context_)->query_event.unchecked(handle()) != kNotReady; }
  void finish() const override;

  EventHandle handle() const { return handle_.get(); }

 private:
  SharedContext context_;
  std::shared_ptr<OpaqueEvent> handle_;
};

}  // namespace isobit::fabric::cuda
