#include "fabric/sycl/sycl.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/integer.h"
#include "base/sha256.h"
#include "fabric/sycl/context.h"
#include "fabric/sycl/imports.h"
#include "wave/checker.h"
#include "wave/source.h"

namespace isobit::fabric::sycl {
namespace {

struct SyclModule final : Module {
  // The hash refuses a module that was built from other kernels, or by another translator.
  explicit SyclModule(const wave::Program& program)
      : source(wave::to_source(program, wave::Language::kSycl)) {
    const char* hash = nullptr;
    handle = loaded_module().find_program(program.name.c_str(), &hash);
    if (handle == nullptr) throw UnlistedProgram("the SYCL module has no program {}", program.name);
    if (sha256(source) != hash)
      throw DeviceError("the SYCL module has another version of {}; build it again", program.name);
  }

  std::string source;
  const IsobitSyclProgram* handle;
};

// All of a device's queues feed its one in-order SYCL queue. Each waits only for its own last command.
class SyclQueue final : public Queue {
 public:
  explicit SyclQueue(SharedContext context) : context_(std::move(context)) {}
  ~SyclQueue() override {
    try {
      SyclQueue::wait();
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a failed device runs nothing more.
    }
  }

  void upload(const Buffer& to, size_t offset, std::span<const std::byte> from) override {
    submit(context_->api.copy, UsmBuffer::address(to) + offset, from.data(), from.size());
  }
  void download(std::span<std::byte> to, const Buffer& from, size_t offset) override {
    submit(context_->api.copy, to.data(), UsmBuffer::address(from) + offset, to.size());
  }
  void clear(const Buffer& buffer) override {
    submit(context_->api.clear, UsmBuffer::address(buffer), buffer.size());
  }

  void launch(const Module& module, wave::Extent grid, std::span<const Buffer* const> buffers,
              std::span<const uint32_t> scalars) override {
    std::vector<void*> addresses(buffers.size());
    std::ranges::transform(buffers, addresses.begin(),
                           [](const Buffer* each) { return UsmBuffer::address(*each); });
    const std::array groups = {grid.x, grid.y, grid.z};
    submit(context_->api.launch, static_cast<const SyclModule&>(module).handle, groups.data(),
           addresses.data(), scalars.data());
  }

  void flush() override {
    if (tail_) return;
    Event event = make_event();
    check(context_->api.join(context_->device, nullptr, event.get()));
    tail_ = std::move(event);
  }
  void wait() override {
    SyclQueue::flush();
    check(context_->api.wait(context_->device, tail_.get()));
  }

  void wait_for(const std::shared_ptr<const Fence>& fence) override {
    const auto* own = dynamic_cast<const EventFence*>(fence.get());
    if (own == nullptr) return Queue::wait_for(fence);
    for (const Event& event : own->events()) submit(context_->api.join, event.get(), nullptr);
  }
  std::shared_ptr<const Fence> mark() override {
    flush();
    return std::make_shared<EventFence>(context_, std::vector{tail_});
  }

 private:
  template <class Command, class... Args>
  void submit(Command command, Args... args) {
    tail_ = nullptr;
    check(command(context_->device, args...));
  }

  SharedContext context_;
  Event tail_ = make_event();  // Behind every command so far, or null.
};

class SyclDevice final : public Device {
 public:
  SyclDevice(int index, void* around)
      : context_(std::make_shared<Context>(index, around)), interop_(make_interop(context_)) {
    const IsobitSyclDescription& described = context_->description;
    info_.id = described.index < 0 ? "sycl" : fmt::format("sycl:{}", described.index);
    info_.name = described.name;
    info_.driver = described.driver;
    info_.limits = kLimits;
    info_.limits.threads = static_cast<int>(std::min<uint64_t>(kLimits.threads, described.threads));
    info_.limits.local_bytes = std::min<uint64_t>(kLimits.local_bytes, described.local_bytes);
    info_.limits.buffer_bytes = std::min<uint64_t>(kLimits.buffer_bytes, described.largest_allocation);
    info_.memory_bytes = described.memory_bytes;
    info_.is_software = !described.is_gpu;
    if (described.uuid != nullptr) info_.uuid.assign(described.uuid, 16);
    info_.pci_address = described.pci_address;
  }

  const DeviceInfo& info() const override { return info_; }

  std::unique_ptr<Buffer> allocate(size_t size) override {
    Bytes memory = allocate_usm(size, false);
    if (!memory) throw DeviceError("SYCL: no {} bytes of device memory are left", size);
    return std::make_unique<UsmBuffer>(std::move(memory), size);
  }
  Bytes allocate_pinned(size_t size) override { return allocate_usm(size, true); }
  std::unique_ptr<Queue> make_queue() override { return std::make_unique<SyclQueue>(context_); }

  // It fails as load() would, so that a cached verdict never vouches for a program that the module lacks.
  std::string translate(const wave::Program& program) const override { return SyclModule(program).source; }

  const Module& load(const wave::Program& program) override {
    const std::lock_guard lock(mutex_);
    if (const auto found = modules_.find(&program); found != modules_.end()) return found->second;
    wave::check_limits(program, info_.limits);
    return modules_.try_emplace(&program, program).first->second;
  }

  Interop* interop() override { return interop_.get(); }

 private:
  Bytes allocate_usm(size_t size, bool on_host) const {
    void* memory =
        context_->api.allocate(context_->device, round_up(std::max<size_t>(size, 1), kAlignment), on_host);
    if (memory == nullptr) return nullptr;
    return {static_cast<std::byte*>(memory),
            [context = context_](std::byte* own) { context->api.free(context->device, own); }};
  }

  SharedContext context_;
  std::unique_ptr<Interop> interop_;
  DeviceInfo info_;
  std::mutex mutex_;
  std::map<const wave::Program*, SyclModule> modules_;
};

}  // namespace

int device_count() {
  int count = 0;
  check(loaded_module().count_devices(&count));
  return count;
}

std::shared_ptr<Device> open(int index) { return std::make_shared<SyclDevice>(index, nullptr); }

std::shared_ptr<Device> open_around(const ExternalContext& context) {
  if (context.queue == nullptr) throw InputError("queue: a SYCL device opens around a sycl::queue, not null");
  return std::make_shared<SyclDevice>(0, context.queue);
}

// These are the nodes of the kernel's own drivers, and WSL's.
bool may_have_hardware() {
  std::error_code ignored;
  return std::filesystem::exists("/dev/dri", ignored) || std::filesystem::exists("/dev/dxg", ignored);
}

}  // namespace isobit::fabric::sycl
