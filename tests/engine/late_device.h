// An emulator whose commands run as late as they may, so that a test decides when.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "fabric/emulator.h"
#include "fabric/interop.h"

namespace isobit::test {

// A producer's write, which happens only when a queue reaches its wait for it.
struct LateWrite final : fabric::Fence {
  explicit LateWrite(std::function<void()> action) : write(std::move(action)) {}
  bool wait(std::chrono::nanoseconds /*timeout*/) const override { return false; }
  bool waits_on_device() const override { return true; }

  std::function<void()> write;
};

class LateDevice final : public fabric::Device {
 public:
  bool lost = false;

  // Runs each queue as far as its next mark.
  void advance() {
    for (const std::shared_ptr<Commands>& commands : queues_) {
      while (!commands->empty() && run_next(*commands)) {
      }
    }
  }

  const fabric::DeviceInfo& info() const override { return real_->info(); }
  std::unique_ptr<fabric::Buffer> allocate(size_t size) override { return real_->allocate(size); }
  Bytes allocate_pinned(size_t size) override { return real_->allocate_pinned(size); }
  std::unique_ptr<fabric::Queue> make_queue() override { return std::make_unique<LateQueue>(*this); }
  std::string translate(const wave::Program& program) const override { return real_->translate(program); }
  const fabric::Module& load(const wave::Program& program) override { return real_->load(program); }
  fabric::Interop* interop() override { return real_->interop(); }

 private:
  struct Mark final : fabric::Fence {
    bool wait(std::chrono::nanoseconds /*timeout*/) const override { return passed; }
    bool passed = false;
  };

  struct Command {
    std::function<void()> run;
    bool is_mark = false;
  };
  using Commands = std::deque<Command>;

  // False after a mark.
  static bool run_next(Commands& commands) {
    const Command command = std::move(commands.front());
    commands.pop_front();
    command.run();
    return !command.is_mark;
  }

  class LateQueue final : public fabric::Queue {
   public:
    explicit LateQueue(LateDevice& device) : device_(device) { device.queues_.push_back(commands_); }
    ~LateQueue() override { commands_->clear(); }

    void upload(const fabric::Buffer& to, size_t offset, std::span<const std::byte> from) override {
      commands_->push_back({[this, &to, offset, from] { real_->upload(to, offset, from); }});
    }
    void download(std::span<std::byte> to, const fabric::Buffer& from, size_t offset) override {
      commands_->push_back({[this, to, &from, offset] { real_->download(to, from, offset); }});
    }
    void clear(const fabric::Buffer& buffer) override {
      commands_->push_back({[this, &buffer] { real_->clear(buffer); }});
    }
    void launch(const fabric::Module& module, wave::Extent grid,
                std::span<const fabric::Buffer* const> buffers, std::span<const uint32_t> scalars) override {
      commands_->push_back({[this, &module, grid, bound = std::vector(buffers.begin(), buffers.end()),
                             values = std::vector(scalars.begin(), scalars.end())] {
        real_->launch(module, grid, bound, values);
      }});
    }
    void wait() override {
      if (device_.lost) throw DeviceError("the device was lost");
      while (!commands_->empty()) run_next(*commands_);
    }
    void wait_for(const std::shared_ptr<const fabric::Fence>& fence) override {
      const auto* late = dynamic_cast<const LateWrite*>(fence.get());
      if (late == nullptr) return Queue::wait_for(fence);
      commands_->push_back({late->write});
    }
    std::shared_ptr<const fabric::Fence> mark() override {
      const auto fence = std::make_shared<Mark>();
      commands_->push_back({[fence] { fence->passed = true; }, true});
      return fence;
    }

   private:
    LateDevice& device_;
    std::unique_ptr<fabric::Queue> real_ = device_.real_->make_queue();
    std::shared_ptr<Commands> commands_ = std::make_shared<Commands>();
  };

  std::shared_ptr<fabric::Device> real_ = fabric::open_emulator();
  std::vector<std::shared_ptr<Commands>> queues_;
};

}  // namespace isobit::test
