#include "fabric/cuda/cuda.h"

#include <array>
#include <bit>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "fabric/cuda/context.h"
#include "fabric/cuda/import.h"
#include "fabric/cuda/stall.h"
#include "fabric/switches.h"
#include "wave/checker.h"
#include "wave/lower.h"
#include "wave/ptx.h"

namespace isobit::fabric::cuda {
namespace {

struct CudaModule final : Module {
  CudaModule(const SharedContext& context, const wave::Program& program, const std::string& ptx)
      : threads(program.threads), local_bytes(program.local_bytes) {
    const Current driver(context);
    std::array options = {kJitErrorLog, kJitErrorLogSize};
    // The driver takes the size in place of a pointer.
    std::array values = {static_cast<void*>(log.data()), std::bit_cast<void*>(log.size() - 1)};
    pass_stall(context);
    try {
      // Libraries compile on many threads at once, and modules take turns. Drivers before CUDA 12 have only
      // the second. The linker would also use threads, but its code takes up to three times the registers.
      LibraryHandle library = nullptr;
      const Result loaded = driver->load_library.unchecked(
          &library, ptx.c_str(), options.data(), values.data(), options.size(), nullptr, nullptr, 0);
      if (loaded == 0) {
        handle = own_past_stall(context, library, &Driver::unload_library);
        KernelHandle kernel = nullptr;
        driver->find_kernel(&kernel, library, program.name.c_str());
        driver->kernel_function(&function, kernel);
      } else {
        ModuleHandle module = nullptr;
        driver->load_module(&module, ptx.c_str(), options.size(), options.data(), values.data());
        handle = own_past_stall(context, module, &Driver::unload_module);
        driver->find_function(&function, module, program.name.c_str());
      }

    } catch (const DeviceError& error) {
      const std::string reason = log.data();
      throw DeviceError("{}: {} {}", program.name, error.what(), reason.substr(0, reason.find('\n')));
    }
    // Otherwise it runs with what little cache the other queues' programs have left on each core.
    if (program.prefers_cache) driver->set_function_attribute.unchecked(function, kFunctionSharedPercent, 10);
    driver->set_function_attribute(function, kFunctionMaxDynamicShared,
                                   static_cast<int>(program.local_bytes));
  }

  int threads;
  uint32_t local_bytes;
  // The driver may write to the log for as long as it has the code.
  std::array<char, 400> log{};
  std::shared_ptr<void> handle;
  FunctionHandle function = nullptr;
};

class CudaQueue final : public Queue {
 public:
  explicit CudaQueue(SharedContext context) : context_(std::move(context)) {}
  ~CudaQueue() override {
    if (try_to_pass_stall(context_, [this] { return is_idle(); }))
      Current(context_)->wait_stream.unchecked(stream_);
  }

  void upload(const Buffer& to, size_t offset, std::span<const std::byte> from) override {
    Current(context_)->upload(CudaBuffer::address(to) + offset, from.data(), from.size(), stream_);
  }
  void download(std::span<std::byte> to, const Buffer& from, size_t offset) override {
    Current(context_)->download(to.data(), CudaBuffer::address(from) + offset, to.size(), stream_);
  }
  void clear(const Buffer& buffer) override {
    Current(context_)->fill(CudaBuffer::address(buffer), 0, buffer.size(), stream_);
  }
  bool copies() const override { return true; }
  void copy(const Buffer& to, size_t to_offset, const Buffer& from, size_t from_offset,
            size_t size) override {
    Current(context_)->copy(CudaBuffer::address(to) + to_offset, CudaBuffer::address(from) + from_offset,
                            size, stream_);
  }

  void launch(const Module& module, wave::Extent grid, std::span<const Buffer* const> buffers,
              std::span<const uint32_t> scalars) override {
    const auto& loaded = static_cast<const CudaModule&>(module);
    std::vector<Address> addresses(buffers.size());
    std::vector<void*> parameters;
    for (size_t i = 0; i < buffers.size(); ++i) {
      addresses[i] = CudaBuffer::address(*buffers[i]);
      parameters.push_back(&addresses[i]);
    }
    for (const uint32_t& scalar : scalars) parameters.push_back(const_cast<uint32_t*>(&scalar));
    Current(context_)->launch(loaded.function, grid.x, grid.y, grid.z, loaded.threads, 1, 1,
                              loaded.local_bytes, stream_, parameters.data(), nullptr);
  }

  void wait() override {
    pass_stall(context_, [this] { return is_idle(); });
    Current(context_)->wait_stream(stream_);
  }

  void wait_for(const std::shared_ptr<const Fence>& fence) override {
    const auto* event = dynamic_cast<const Event*>(fence.get());
    if (event == nullptr) return Queue::wait_for(fence);
    Current(context_)->stream_wait_event(stream_, event->handle(), 0);
  }
  std::shared_ptr<const Fence> mark() override { return Event::behind(context_, stream_); }

 private:
  bool is_idle() const { return Current(context_)->query_stream.unchecked(stream_) != kNotReady; }

  SharedContext context_;
  Stream owner_ = make_stream(context_);
  StreamHandle stream_ = owner_.get();
};

// The API gives only the CUDA version; the release, which decides the compiler, is the kernel module's.
std::string driver_version(const Driver& driver) {
  int version = 0;
  driver.version(&version);
  std::string text = fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10);
  std::ifstream module("/proc/driver/nvidia/version");
  for (std::string word; module >> word;) {
    if (word.find('.') != std::string::npos && word.find_first_not_of("0123456789.") == std::string::npos) {
      return fmt::format("{}, {}", word, text);
    }
  }
  return text;
}

std::string pci_address_of(int device) {
  std::array<char, 32> text{};
  if (Driver::get().pci_address.unchecked(text.data(), text.size() - 1, device) != 0) return "";
  for (char& letter : text) letter = static_cast<char>(std::tolower(letter));
  return text.data();
}

int device_at(int index) {
  int device = 0;
  Driver::get().device(&device, index);
  return device;
}

class CudaDevice final : public Device {
 public:
  // Without a context, the device takes the primary one.
  CudaDevice(int index, SharedContext context, std::optional<StreamHandle> producer)
      : context_(std::move(context)) {
    const Driver& driver = Driver::get();
    const int device = device_at(index);
    const auto attribute = [&](int which) {
      int value = 0;
      driver.device_attribute(&value, which, device);
      return value;
    };
    std::array<char, 256> name{};
    driver.device_name(name.data(), name.size() - 1, device);
    info_.id = fmt::format("cuda:{}", index);
    info_.name = name.data();
    info_.driver = driver_version(driver);
    info_.limits.threads = attribute(kMaxThreadsPerBlock);
    info_.limits.local_bytes = attribute(kMaxSharedMemoryOptIn);
    info_.limits.buffer_bytes = UINT32_MAX;
    if (at_floor_) {
      info_.name += kFloorSuffix;
      info_.limits = {};
    }
    info_.uuid.resize(16);
    driver.device_uuid(info_.uuid.data(), device);
    info_.pci_address = pci_address_of(device);
    driver.device_memory(&info_.memory_bytes, device);
    capability_ = 10 * attribute(kCapabilityMajor) + attribute(kCapabilityMinor);
    if (capability_ < wave::kMinPtxCapability) {
      throw DeviceError("{} has compute capability {:.1f}, and {:.1f} is needed", info_.name,
                        capability_ / 10.0, wave::kMinPtxCapability / 10.0);
    }
    if (!context_) context_ = std::make_shared<Context>(device);
    interop_ = make_interop(context_, producer);
  }

  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Buffer> allocate(size_t size) override { return CudaBuffer::allocate(context_, size); }

  Bytes allocate_pinned(size_t size) override {
    void* block = nullptr;
    if (Current(context_)->allocate_host.unchecked(&block, size, 0) != 0) return nullptr;
    return {static_cast<std::byte*>(block), [context = context_](std::byte* bytes) {
              free_past_stall(context, [=] { Current(context)->free_host.unchecked(bytes); });
            }};
  }

  std::unique_ptr<Queue> make_queue() override { return std::make_unique<CudaQueue>(context_); }
  std::string translate(const wave::Program& program) const override {
    return wave::to_ptx(prepare(program), capability_);
  }

  // Programs compile side by side.
  const Module& load(const wave::Program& program) override {
    std::unique_lock listing(mutex_);
    auto& [compiling, module] = modules_[&program];
    listing.unlock();
    const std::lock_guard lock(compiling);
    if (module) return *module;
    const wave::Program prepared = prepare(program);
    wave::check_limits(prepared, info_.limits);
    return module.emplace(context_, prepared, wave::to_ptx(prepared, capability_));
  }

  Interop* interop() override { return interop_.get(); }

 private:
  wave::Program prepare(const wave::Program& program) const {
    return at_floor_ ? wave::lower(program, {}) : program;
  }

  const bool at_floor_ = floor_is_forced();
  DeviceInfo info_;
  int capability_ = 0;
  SharedContext context_;
  std::mutex mutex_;
  std::map<const wave::Program*, std::pair<std::mutex, std::optional<CudaModule>>> modules_;
  std::unique_ptr<Interop> interop_;
};

}  // namespace

bool hides(std::string_view uuid) try {
  if (std::getenv("CUDA_VISIBLE_DEVICES") == nullptr) return false;
  for (int index = 0; index < device_count(); ++index) {
    int handle = 0;
    std::string own(16, '\0');
    Driver::get().device(&handle, index);
    Driver::get().device_uuid(own.data(), handle);
    if (own == uuid) return false;
  }
  return true;
} catch (const DeviceError&) {
  return true;  // CUDA does not start when it sees no device.
}

int device_count() {
  int count = 0;
  Driver::get().device_count(&count);
  return count;
}

std::shared_ptr<Device> open(int index) { return std::make_shared<CudaDevice>(index, nullptr, std::nullopt); }

std::shared_ptr<Device> open_around(const ExternalContext& context) {
  const auto borrowed = std::make_shared<Context>(static_cast<ContextHandle>(context.context));
  int index = 0;
  while (device_at(index) != borrowed->device) ++index;
  return std::make_shared<CudaDevice>(index, borrowed, static_cast<StreamHandle>(context.queue));
}

}  // namespace isobit::fabric::cuda
