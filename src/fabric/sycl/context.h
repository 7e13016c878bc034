// An open device of the SYCL module, and the memory and events that keep it alive.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "fabric/interop.h"
#include "fabric/sycl/module_interface.h"

namespace isobit::fabric::sycl {

// Loads the module on first use. Throws DeviceError with the reason.
const IsobitSyclModule& loaded_module();

// Throws DeviceError unless the call succeeded.
void check(IsobitSyclError error);

struct Context {
  // The arguments are those of IsobitSyclModule::open.
  Context(int index, void* around) : has_caller(around != nullptr) {
    check(api.open(index, around, &device, &description));
  }
  Context(const Context&) = delete;
  ~Context() { api.close(device); }

  const IsobitSyclModule& api = loaded_module();
  const bool has_caller;
  IsobitSyclDevice* device = nullptr;
  IsobitSyclDescription description{};
};
using SharedContext = std::shared_ptr<const Context>;

class UsmBuffer final : public Buffer {
 public:
  // `memory` is aligned to 16 bytes, and frees itself if it is ours.
  UsmBuffer(std::shared_ptr<void> memory, size_t size) : memory_(std::move(memory)), size_(size) {}

  size_t size() const override { return size_; }
  static std::byte* address(const Buffer& buffer) {
    return static_cast<std::byte*>(static_cast<const UsmBuffer&>(buffer).memory_.get());
  }

 private:
  std::shared_ptr<void> memory_;
  size_t size_;
};

using Event = std::shared_ptr<IsobitSyclEvent>;

// The argument is that of IsobitSyclModule::make_event.
Event make_event(const void* original = nullptr);

// This fence is done when all its events are.
class EventFence final : public Fence {
 public:
  EventFence(SharedContext context, std::vector<Event> events)
      : context_(std::move(context)), events_(std::move(events)) {}

  bool wait(std::chrono::nanoseconds timeout) const override;
  bool waits_on_device() const override { return true; }
  const std::vector<Event>& events() const { return events_; }

 private:
  SharedContext context_;
  std::vector<Event> events_;
};

}  // namespace isobit::fabric::sycl
