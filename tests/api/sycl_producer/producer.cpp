#include "producer.h"

#include <array>
#include <chrono>
#include <deque>
#include <future>
#include <sycl/sycl.hpp>
#include <utility>
#include <vector>

namespace {

using Which = SyclProducer::Which;

struct State {
  sycl::device device;
  sycl::property_list in_order{sycl::property::queue::in_order()};
  sycl::context context{device};
  std::array<sycl::queue, 4> queues = {
      sycl::queue(context, device, in_order), sycl::queue(context, device, in_order),
      sycl::queue(sycl::context(device), device, in_order), sycl::queue(context, device)};
  std::deque<sycl::event> events;
  std::deque<std::promise<void>> holds;
  std::vector<std::pair<void*, Which>> allocations;
};

// Never destroyed, since the SYCL runtime may go first.
State& state() {
  static State& own = *new State;
  return own;
}

void* queue(Which which) { return &state().queues[which]; }

std::byte* allocate(Which which, SyclProducer::Kind kind, size_t size) {
  constexpr std::array kKinds = {sycl::usm::alloc::device, sycl::usm::alloc::host, sycl::usm::alloc::shared};
  auto* memory = sycl::malloc<std::byte>(size, state().queues[which], kKinds[kind]);
  state().allocations.emplace_back(memory, which);
  return memory;
}

void* copy(Which which, void* to, const void* from, size_t size, const void* after) {
  const sycl::event earlier = after != nullptr ? *static_cast<const sycl::event*>(after) : sycl::event();
  return &state().events.emplace_back(state().queues[which].memcpy(to, from, size, earlier));
}

void wait_for(void* event) { static_cast<sycl::event*>(event)->wait_and_throw(); }

void* hold(Which which, int milliseconds) {
  const std::shared_future<void> let_go = state().holds.emplace_back().get_future().share();
  return &state().events.emplace_back(state().queues[which].submit([&](sycl::handler& handler) {
    handler.host_task([=] { let_go.wait_for(std::chrono::milliseconds(milliseconds)); });
  }));
}

void reset() {
  for (std::promise<void>& each : state().holds) each.set_value();
  for (sycl::queue& each : state().queues) each.wait_and_throw();
  for (const auto& [memory, which] : state().allocations) sycl::free(memory, state().queues[which]);
  state().holds.clear();
  state().events.clear();
  state().allocations.clear();
}

}  // namespace

const SyclProducer* isobit_sycl_producer() {
  static constexpr SyclProducer kProducer = {queue, allocate, copy, wait_for, hold, reset};
  return &kProducer;
}
