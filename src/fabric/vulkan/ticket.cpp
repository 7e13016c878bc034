#include "fabric/vulkan/ticket.h"

#include <algorithm>
#include <utility>

#include "fabric/vulkan/timeline.h"

namespace isobit::fabric::vulkan {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

}  // namespace

Ticket::Ticket(SharedContext context, size_t queue, VkCommandBuffer commands, Order order)
    : context_(std::move(context)),
      queue_(queue),
      commands_(commands),
      fence_(context_->take_fence()),
      order_(std::move(order)) {}

std::shared_ptr<Ticket> Ticket::issue(SharedContext context, size_t queue, VkCommandBuffer commands,
                                      Order order) {
  auto ticket = std::make_shared<Ticket>(std::move(context), queue, commands, std::move(order));
  if (!ticket->wait_until_submitted(0ns)) {
    const std::lock_guard lock(ticket->context_->held_mutex);
    ticket->context_->held.push_back(ticket);
  }
  return ticket;
}

void Ticket::submit_ready(const Context& gpu) {
  const std::lock_guard lock(gpu.held_mutex);
  std::erase_if(gpu.held, [](const std::weak_ptr<const Ticket>& weak) {
    const std::shared_ptr<const Ticket> ticket = weak.lock();
    return !ticket || !ticket->advance();
  });
}

bool Ticket::holds_back(const Fence& fence) const {
  const auto* ticket = dynamic_cast<const Ticket*>(&fence);
  const bool shares_queue = ticket != nullptr && ticket->context_ == context_ && ticket->queue_ == queue_;
  return !(shares_queue ? ticket->wait_until_submitted(0ns) : fence.wait(0ns));
}

void Ticket::submit() const {
  std::vector<VkSemaphore> semaphores;
  std::vector<uint64_t> values;
  // What remains must outlive the work.
  std::erase_if(order_.after, [&](const std::shared_ptr<const Fence>& fence) {
    const auto* timeline = dynamic_cast<const Timeline*>(fence.get());
    if (timeline == nullptr || !timeline->belongs_to(*context_)) return true;
    semaphores.push_back(timeline->semaphore());
    values.push_back(timeline->value());
    return false;
  });
  const bool has_timelines = !values.empty();
  if (order_.awaits != VK_NULL_HANDLE) semaphores.push_back(order_.awaits);
  values.resize(semaphores.size());
  const std::vector<VkPipelineStageFlags> stages(semaphores.size(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  const VkTimelineSemaphoreSubmitInfo timelines{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .waitSemaphoreValueCount = static_cast<uint32_t>(values.size()),
      .pWaitSemaphoreValues = values.data()};
  const VkSubmitInfo work{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = has_timelines ? &timelines : nullptr,
                          .waitSemaphoreCount = static_cast<uint32_t>(semaphores.size()),
                          .pWaitSemaphores = semaphores.data(),
                          .pWaitDstStageMask = stages.data(),
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands_,
                          .signalSemaphoreCount = order_.signals != VK_NULL_HANDLE ? 1U : 0U,
                          .pSignalSemaphores = &order_.signals};
  context_->submit(queue_, work, fence_);
}

std::shared_ptr<const Fence> Ticket::advance() const {
  const std::lock_guard lock(mutex_);
  if (!held_) return nullptr;
  try {
    for (const std::shared_ptr<const Fence>& fence : order_.after) {
      if (holds_back(*fence)) return fence;
    }
    submit();
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
  held_ = false;
  return nullptr;
}

bool Ticket::wait_until_submitted(std::chrono::nanoseconds timeout) const {
  const Clock::time_point start = Clock::now();
  while (const std::shared_ptr<const Fence> fence = advance()) {
    const std::chrono::nanoseconds left = timeout - (Clock::now() - start);
    if (left <= 0ns || !fence->wait(left)) return false;
  }
  // `failure_` no longer changes once the work is not held back.
  if (failure_) std::rethrow_exception(failure_);
  return true;
}

bool Ticket::wait_until_run(std::chrono::nanoseconds timeout) const {
  context_->require_alive();
  VkFence fence = fence_;
  const VkResult result =
      context_->vk.WaitForFences(context_->device, 1, &fence, VK_TRUE, std::max(timeout, 0ns).count());
  require(result, "finish work");
  return result == VK_SUCCESS;
}

bool Ticket::wait(std::chrono::nanoseconds timeout) const {
  const Clock::time_point start = Clock::now();
  return wait_until_submitted(timeout) && wait_until_run(timeout - (Clock::now() - start));
}

void Ticket::complete() {
  submit_ready(*context_);
  try {
    if (!wait_until_submitted(kFencePatience)) time_out();
  } catch (const Error&) {
    // The failure stands, unless another thread has just submitted the work.
    if (withdraw() || failure_) throw;
  }
  if (!wait_until_run(context_->patience())) context_->give_up();
}

bool Ticket::withdraw() {
  const std::lock_guard lock(mutex_);
  if (!std::exchange(held_, false)) return false;
  failure_ = std::make_exception_ptr(TimeoutError("work was dropped while its fence was pending"));
  order_.after.clear();
  return true;
}

}  // namespace isobit::fabric::vulkan
