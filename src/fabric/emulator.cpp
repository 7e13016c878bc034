#include "fabric/emulator.h"

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>
#include <vector>

#include "base/error.h"
#include "base/integer.h"
#include "base/version.h"
#include "fabric/interop.h"
#include "fabric/switches.h"
#include "fabric/window.h"
#include "wave/checker.h"
#include "wave/emulator.h"
#include "wave/lower.h"

namespace isobit::fabric {
namespace {

class EmulatedBuffer final : public Buffer {
 public:
  // Junk exposes a program that reads what nothing wrote.
  explicit EmulatedBuffer(size_t size) : bytes_(allocate_aligned(round_up<size_t>(size, 4))), size_(size) {
    std::fill_n(bytes_.get(), round_up<size_t>(size, 4), std::byte{0xd9});
  }
  // Wraps the caller's memory.
  explicit EmulatedBuffer(const Window& window)
      : bytes_(Bytes(), std::bit_cast<std::byte*>(window.start)), size_(window.size) {}
  size_t size() const override { return size_; }

  static std::span<std::byte> range(const Buffer& buffer, size_t offset, size_t size) {
    if (offset + size > buffer.size()) throw DeviceError("a copy passes the end of its buffer");
    return {static_cast<const EmulatedBuffer&>(buffer).bytes_.get() + offset, size};
  }
  // A lowered program reads and updates whole words.
  static std::span<std::byte> reach(const Buffer& buffer, bool lowered) {
    return {range(buffer, 0, 0).data(), round_up<size_t>(buffer.size(), lowered ? 4 : 1)};
  }

 private:
  Bytes bytes_;
  size_t size_;
};

bool stores_local_bytes(const wave::Program& program) {
  return std::ranges::any_of(program.code, [&](const wave::Instruction& in) {
    return in.op == wave::Op::kStore && in.bytes < 4 &&
           program.memories[in.slot].kind == wave::MemorySlot::kLocal;
  });
}

struct EmulatedModule final : Module {
  EmulatedModule(const wave::Program& loaded, bool floor)
      : program(floor ? wave::lower(loaded, {}) : loaded),
        lowered(floor),
        shares_local_words(floor && stores_local_bytes(loaded)) {}

  wave::Program program;
  bool lowered;
  bool shares_local_words;
};

// Runs each command at once.
class EmulatedQueue final : public Queue {
 public:
  EmulatedQueue(int wave_width, ThreadPool* pool) : wave_width_(wave_width), pool_(pool) {}

  void upload(const Buffer& to, size_t offset, std::span<const std::byte> from) override {
    std::ranges::copy(from, EmulatedBuffer::range(to, offset, from.size()).begin());
  }
  void download(std::span<std::byte> to, const Buffer& from, size_t offset) override {
    std::ranges::copy(EmulatedBuffer::range(from, offset, to.size()), to.begin());
  }
  void clear(const Buffer& buffer) override {
    std::ranges::fill(EmulatedBuffer::range(buffer, 0, buffer.size()), std::byte{0});
  }
  bool copies() const override { return true; }
  void copy(const Buffer& to, size_t to_offset, const Buffer& from, size_t from_offset,
            size_t size) override {
    upload(to, to_offset, EmulatedBuffer::range(from, from_offset, size));
  }
  void launch(const Module& module, wave::Extent grid, std::span<const Buffer* const> buffers,
              std::span<const uint32_t> scalars) override {
    const auto& loaded = static_cast<const EmulatedModule&>(module);
    std::vector<std::span<std::byte>> memories;
    for (const Buffer* buffer : buffers) memories.push_back(EmulatedBuffer::reach(*buffer, loaded.lowered));
    wave::emulate(loaded.program, {.grid = grid,
                                   .buffers = memories,
                                   .scalars = scalars,
                                   .wave_width = wave_width_,
                                   .pool = pool_,
                                   .shares_local_words = loaded.shares_local_words});
  }
  void wait() override {}

 private:
  int wave_width_;
  ThreadPool* pool_;
};

// Any address is a device pointer, so only a stated size can show that an allocation is short.
class EmulatedInterop final : public Interop {
 public:
  std::vector<MemoryKind> memory_kinds() const override { return {MemoryKind::kDevicePointer}; }
  std::vector<FenceKind> fence_kinds() const override { return {}; }

  ImportedPlane import_plane(const ExternalPlane& plane, std::shared_ptr<const Fence> acquire) override {
    if (plane.kind != MemoryKind::kDevicePointer)
      throw UnsupportedError("memory: the emulator takes no {}", name_of(plane.kind));
    if (plane.handle == 0) throw InputError("handle: the address is null");
    const Window window(plane, plane.handle, plane.size != 0 ? plane.size : reach_of(plane));
    return {std::make_shared<EmulatedBuffer>(window), window.offset, plane.pitch, std::move(acquire)};
  }
  std::shared_ptr<const Fence> import_fence(const ExternalFence& fence) override { refuse(fence.kind); }
  std::shared_ptr<Signal> make_signal(const ExternalFence& fence) override { refuse(fence.kind); }
  ExternalPlane expose(const Buffer& buffer) const override {
    return {.handle = std::bit_cast<uint64_t>(EmulatedBuffer::range(buffer, 0, 0).data()),
            .size = buffer.size()};
  }

 private:
  [[noreturn]] static void refuse(FenceKind kind) {
    throw UnsupportedError("fence: the emulator takes no {}", name_of(kind));
  }
};

class Emulator final : public Device {
 public:
  Emulator(const EmulatorOptions& options, ThreadPool* pool)
      : info_{.id = "emulator",
              .name = fmt::format("WAVE emulator, waves of {}{}", options.wave_width,
                                  options.floor ? kFloorSuffix : ""),
              .driver = fmt::format("isobit {}", version()),
              .limits = options.limits,
              .memory_bytes = size_t{4} << 30,
              .is_software = true},
        wave_width_(options.wave_width),
        floor_(options.floor),
        pool_(pool) {}

  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Buffer> allocate(size_t size) override { return std::make_unique<EmulatedBuffer>(size); }
  Bytes allocate_pinned(size_t size) override { return allocate_aligned(size); }
  std::unique_ptr<Queue> make_queue() override { return std::make_unique<EmulatedQueue>(wave_width_, pool_); }
  std::string translate(const wave::Program& program) const override {
    return wave::listing(floor_ ? wave::lower(program, {}) : program);
  }

  const Module& load(const wave::Program& program) override {
    const std::lock_guard lock(mutex_);
    const EmulatedModule& module = modules_.try_emplace(&program, program, floor_).first->second;
    wave::check_limits(module.program, info_.limits);
    return module;
  }

  Interop* interop() override { return &interop_; }

 private:
  DeviceInfo info_;
  int wave_width_;
  bool floor_;
  ThreadPool* pool_;
  std::mutex mutex_;
  std::map<const wave::Program*, EmulatedModule> modules_;
  EmulatedInterop interop_;
};

}  // namespace

std::shared_ptr<Device> open_emulator(const EmulatorOptions& options, ThreadPool* pool) {
  const EmulatorOptions floor{static_cast<int>(wave::Features{}.wave_width), {}, true};
  return std::make_shared<Emulator>(options.floor || floor_is_forced() ? floor : options, pool);
}

}  // namespace isobit::fabric
