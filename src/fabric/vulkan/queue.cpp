#include "fabric/vulkan/queue.h"

#include <algorithm>
#include <exception>
#include <list>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "fabric/vulkan/levels.h"
#include "fabric/vulkan/submission.h"

namespace isobit::fabric::vulkan {
namespace {

// A download that ends in ordinary memory.
struct Delivery {
  Region from;
  std::byte* to;
};

struct Work {
  std::vector<Command> commands;
  std::vector<Delivery> deliveries;
  Fences after;
};

// The work of one flush. Once that has landed, it can carry more.
class Flight {
 public:
  Flight(const SharedContext& context, size_t queue) : context_(context), rest_(context, queue) {
    if (context->queue_families.size() == 1) return;
    uploaded_ = context->make(context->vk.CreateSemaphore, context->vk.DestroySemaphore,
                              {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO}, "make a semaphore");
    uploads_.emplace(context, Context::kCopyQueue);
  }

  // The uploads that wait for nothing go to the copy engine, where they overlap other queues' programs.
  void start(Work work) {
    work_ = std::move(work);
    arrange(work_.commands);
    const std::span<const Command> commands = work_.commands;
    const auto is_first_upload = [](const Command& one) {
      return one.level == 0 && one.kind == Command::kUpload;
    };
    const size_t uploads =
        uploads_ && work_.after.empty() ? std::ranges::count_if(commands, is_first_upload) : 0;
    if (uploads > 0) uploads_->start(commands.first(uploads), {.signals = uploaded_});
    rest_.start(commands.subspan(uploads), {.after = std::move(work_.after),
                                            .awaits = uploads > 0 ? VkSemaphore{uploaded_} : VK_NULL_HANDLE});
  }

  std::shared_ptr<const Ticket> ticket() const { return rest_.ticket(); }

  void land() {
    rest_.wait();
    if (uploads_) uploads_->wait();
    for (const Delivery& delivery : work_.deliveries)
      std::copy_n(delivery.from.mapped(), delivery.from.size, delivery.to);
    work_ = {};
  }

 private:
  SharedContext context_;
  // These outlive the submissions, which wait as they go.
  Work work_;
  Owned<VkSemaphore> uploaded_;
  std::optional<Submission> uploads_;
  Submission rest_;
};

class VulkanQueue final : public Queue {
 public:
  VulkanQueue(SharedContext context, std::shared_ptr<Heaps> heaps)
      : context_(std::move(context)), heaps_(std::move(heaps)) {}

  ~VulkanQueue() override {
    try {
      VulkanQueue::wait();
    } catch (const Error&) {
      // What has not run by now is dropped.
    }
  }

  void upload(const Buffer& to, size_t offset, std::span<const std::byte> from) override {
    if (from.empty()) return;
    Command copy{Command::kUpload, {VulkanBuffer::region(to).part(offset, from.size())}};
    if (std::optional<Region> pinned = heaps_->find(from)) {
      copy.regions.push_back(std::move(*pinned));
    } else if (to.mapped() != nullptr && running_.empty() && gathered_.after.empty() && level_of(copy) == 0) {
      std::ranges::copy(from, to.mapped() + offset);
      return;
    } else {
      copy.regions.push_back(staged(from));
    }
    add(std::move(copy));
  }

  void download(std::span<std::byte> to, const Buffer& from, size_t offset) override {
    if (to.empty()) return;
    const Region source = VulkanBuffer::region(from).part(offset, to.size());
    std::optional<Region> target = heaps_->find(to);
    if (!target) {
      target = heaps_->allocate(Heaps::Use::kHost, to.size());
      gathered_.deliveries.push_back({*target, to.data()});
    }
    add({Command::kDownload, {*target, source}});
  }

  void clear(const Buffer& buffer) override { add({Command::kClear, {VulkanBuffer::region(buffer)}}); }

  void launch(const Module& module, wave::Extent grid, std::span<const Buffer* const> buffers,
              std::span<const uint32_t> scalars) override {
    const auto& pipeline = static_cast<const Pipeline&>(module);
    if (buffers.size() != pipeline.writes.size() || scalars.size() != pipeline.scalars)
      throw DeviceError("a launch has other arguments than its program");
    const auto& most = context_->properties.limits.maxComputeWorkGroupCount;
    if (grid.x > most[0] || grid.y > most[1] || grid.z > most[2])
      throw DeviceError("a grid of {}x{}x{} workgroups is too large", grid.x, grid.y, grid.z);
    Command command{Command::kLaunch, {}, &pipeline, grid};
    for (const Buffer* buffer : buffers) {
      if (buffer->size() > context_->info.limits.buffer_bytes)
        throw DeviceError("a program cannot reach a buffer of {} bytes", buffer->size());
      command.regions.push_back(VulkanBuffer::region(*buffer));
    }
    if (pipeline.pushes_scalars) {
      command.pushed.assign(scalars.begin(), scalars.end());
    } else {
      command.regions.push_back(staged(std::as_bytes(scalars)));
    }
    if (pipeline.takes_addresses) {
      for (const Region& region : command.regions) {
        if (region.block->address == 0) throw DeviceError("a trusted program was given imported memory");
        const VkDeviceAddress address = region.block->address + region.offset;
        command.pushed.insert(command.pushed.end(),
                              {static_cast<uint32_t>(address), static_cast<uint32_t>(address >> 32)});
      }
    }
    add(std::move(command));
  }

  void set_independent(bool on) override {
    independent_ = on;
    independent_from_ = gathered_.commands.size();
  }

  void flush() override {
    guard([&] { start_gathered(); });
  }

  void wait() override {
    guard([&] {
      start_gathered();
      while (!running_.empty()) land_oldest();
    });
  }

  // The commands gathered so far wait too, since they share a submission.
  void wait_for(const std::shared_ptr<const Fence>& fence) override { gathered_.after.push_back(fence); }

  std::shared_ptr<const Fence> mark() override {
    flush();
    return running_.empty() ? Queue::mark() : running_.back().ticket();
  }

 private:
  Region staged(std::span<const std::byte> bytes) {
    Region region = heaps_->allocate(Heaps::Use::kHost, bytes.size());
    std::ranges::copy(bytes, region.mapped());
    return region;
  }

  // Returns the first level after every command that this one must follow. Unrelated chains thus share
  // barriers.
  int level_of(const Command& command) const {
    int level = 0;
    for (size_t i = independent_ ? independent_from_ : gathered_.commands.size(); i-- > 0;) {
      const Command& earlier = gathered_.commands[i];
      if (earlier.level >= level && conflict(earlier, command)) level = earlier.level + 1;
    }
    return level;
  }

  void add(Command command) {
    command.level = level_of(command);
    gathered_.commands.push_back(std::move(command));
  }

  // A failure leaves nothing running, so the caller may free what the commands named. Some of them are lost,
  // so the queue fails for good.
  template <class Action>
  void guard(const Action& action) {
    if (failure_) std::rethrow_exception(failure_);
    try {
      action();
    } catch (const Error&) {
      failure_ = std::current_exception();
      running_.clear();
      throw;
    }
  }

  void start_gathered() {
    Ticket::submit_ready(*context_);
    if (gathered_.commands.empty() && gathered_.after.empty()) return;
    Work work = std::exchange(gathered_, {});
    independent_from_ = 0;
    while (!running_.empty() && running_.front().ticket()->wait({})) land_oldest();
    if (!running_.empty()) work.after.push_back(running_.back().ticket());
    std::list<Flight> flight;
    if (idle_.empty()) idle_.emplace_back(context_, queue_);
    flight.splice(flight.end(), idle_, idle_.begin());
    flight.front().start(std::move(work));
    running_.splice(running_.end(), flight);
  }

  void land_oldest() {
    std::list<Flight> flight;
    flight.splice(flight.end(), running_, running_.begin());
    flight.front().land();
    idle_.splice(idle_.end(), flight);
  }

  SharedContext context_;
  std::shared_ptr<Heaps> heaps_;
  size_t queue_ = context_->take_compute_queue();
  Work gathered_;
  // A flight that fails is in neither list.
  std::list<Flight> running_;
  std::list<Flight> idle_;
  std::exception_ptr failure_;
  bool independent_ = false;
  size_t independent_from_ = 0;
};

}  // namespace

std::unique_ptr<Queue> make_queue(SharedContext context, std::shared_ptr<Heaps> heaps) {
  return std::make_unique<VulkanQueue>(std::move(context), std::move(heaps));
}

}  // namespace isobit::fabric::vulkan
