#include "fabric/cuda/stall.h"

#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace isobit::fabric::cuda {
namespace {

struct Stall {
  // It needs the lock.
  bool is_pending() {
    while (!fences.empty() && fences.front()->is_over()) fences.pop_front();
    given_up = given_up && !fences.empty();
    return !fences.empty();
  }

  std::mutex mutex;
  std::deque<std::shared_ptr<const Event>> fences;
  bool given_up = false;
  std::vector<std::function<void()>> frees;
};

// Several devices may share a context. Nothing here is destroyed, since that could block the process's exit.
Stall& stall_of(const SharedContext& context) {
  static std::mutex mutex;
  static auto* const stalls = new std::map<ContextHandle, Stall>;
  const std::lock_guard lock(mutex);
  return (*stalls)[context->handle];
}

bool poll(const SharedContext& context, const std::function<bool()>& is_done, bool tries_again) {
  Stall& stall = stall_of(context);
  const auto deadline = std::chrono::steady_clock::now() + kFencePatience;
  for (;; std::this_thread::sleep_for(std::chrono::microseconds(50))) {
    const std::lock_guard lock(stall.mutex);
    if (!stall.is_pending() || (is_done && is_done())) return true;
    if ((stall.given_up && !tries_again) || std::chrono::steady_clock::now() > deadline) {
      stall.given_up = true;
      return false;
    }
  }
}

}  // namespace

void watch_for_stall(const SharedContext& context, std::shared_ptr<const Event> event) {
  Stall& stall = stall_of(context);
  const std::lock_guard lock(stall.mutex);
  stall.is_pending();
  stall.fences.push_back(std::move(event));
}

void pass_stall(const SharedContext& context, const std::function<bool()>& is_done) {
  if (!poll(context, is_done, true)) time_out();
}

bool try_to_pass_stall(const SharedContext& context, const std::function<bool()>& is_done) {
  return poll(context, is_done, false);
}

void free_past_stall(const SharedContext& context, std::function<void()> free) {
  const bool moves = try_to_pass_stall(context);
  Stall& stall = stall_of(context);
  std::unique_lock lock(stall.mutex);
  stall.frees.push_back(std::move(free));
  if (!moves) return;
  const std::vector<std::function<void()>> due = std::exchange(stall.frees, {});
  lock.unlock();
  for (const std::function<void()>& one : due) one();
}

}  // namespace isobit::fabric::cuda
