// The one interface behind which every GPU, and the emulator, runs WAVE programs.
//
// Every call may throw DeviceError. Buffers, queues and pinned memory may outlive their device. A queue
// belongs to one thread at a time; the rest is thread-safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>

#include "base/memory.h"
#include "wave/ir.h"

namespace isobit::fabric {

class Fence;
class Interop;

struct DeviceInfo {
  std::string id;    // As --fabric takes it: "cuda:0".
  std::string name;  // "NVIDIA H100 80GB HBM3".
  std::string driver;
  wave::Limits limits;
  size_t memory_bytes = 0;
  // A stand-in for a GPU, which `auto` never picks.
  bool is_software = false;
  // Two fabrics that reach one GPU give it the same UUID. It is empty if it is unknown.
  std::string uuid = {};
  std::string pci_address = {};  // "0000:3b:00.0". Empty if unknown.
};

// Device memory, with arbitrary contents at first.
class Buffer {
 public:
  virtual ~Buffer() = default;
  virtual size_t size() const = 0;
  // On a device that shares memory with the host, the bytes themselves, aligned to kAlignment; else null. The
  // host may write those that no queued command touches.
  virtual std::byte* mapped() const { return nullptr; }
};

// A program made ready for one device.
class Module {
 public:
  virtual ~Module() = default;
};

// Runs commands in order, apart from the host and from other queues. The host memory, buffers and modules
// that a command names must stay as they are until wait() returns. The destructor waits.
class Queue {
 public:
  virtual ~Queue() = default;

  // These overlap with other work only if the host memory is pinned.
  virtual void upload(const Buffer& to, size_t offset, std::span<const std::byte> from) = 0;
  virtual void download(std::span<std::byte> to, const Buffer& from, size_t offset) = 0;

  virtual void clear(const Buffer& buffer) = 0;
  // A queue offers copies between buffers only if it also waits for another's mark at little cost. The two
  // ranges do not overlap.
  virtual bool copies() const { return false; }
  virtual void copy(const Buffer& to, size_t to_offset, const Buffer& from, size_t from_offset, size_t size);
  virtual void launch(const Module& module, wave::Extent grid, std::span<const Buffer* const> buffers,
                      std::span<const uint32_t> scalars) = 0;
  // While this is on, the caller promises that no command touches bytes which another of them writes, though
  // they may share buffers. They may then run at the same time.
  virtual void set_independent(bool /*on*/) {}
  // Starts the commands so far, which a queue may otherwise hold back until wait().
  virtual void flush() {}
  // Returns when every command so far has run.
  virtual void wait() = 0;

  // Later commands run only after the fence. By default the host waits for it, and throws TimeoutError.
  virtual void wait_for(const std::shared_ptr<const Fence>& fence);
  // A fence behind the commands so far, which it starts. By default the host waits for them.
  virtual std::shared_ptr<const Fence> mark();
};

class Device {
 public:
  // The sets of programs, by their names, that have given the reference's output since the device was opened.
  struct Qualified {
    std::mutex mutex;
    std::set<std::string> programs;
  };
  mutable Qualified qualified;

  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;
  virtual std::unique_ptr<Buffer> allocate(size_t size) = 0;
  // Host memory that the device reads and writes directly, or null if none is left.
  virtual Bytes allocate_pinned(size_t size) = 0;
  virtual std::unique_ptr<Queue> make_queue() = 0;

  // The code that load() hands to the driver. It identifies the program in cached verdicts.
  virtual std::string translate(const wave::Program& program) const = 0;
  // Compiles a program once. It must outlive the device, which owns the module.
  virtual const Module& load(const wave::Program& program) = 0;

  // Returns null if the device takes no memory but its own. The result lives as long as the device.
  virtual Interop* interop() { return nullptr; }
};

}  // namespace isobit::fabric
