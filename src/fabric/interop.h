// Memory and fences that belong to someone else: a decoder, an encoder or a caller of the library.
//
// A refusal names the field and the cause. It is an InputError if the description is wrong, and an
// UnsupportedError if it may be right but this device cannot take it. Nothing here passes through the host.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "fabric/device.h"

namespace isobit::fabric {

class UnsupportedError : public InputError {
 public:
  using InputError::InputError;
};

// A fence that stayed pending. The device has not failed.
class TimeoutError : public Error {
 public:
  using Error::Error;
};

// How long work waits for a caller's fence, and the error after that.
inline constexpr std::chrono::seconds kFencePatience(10);
[[noreturn]] void time_out();

enum class MemoryKind : uint8_t {
  kDevicePointer,  // CUDA or SYCL USM. On the emulator, any address.
  kCudaArray,
  kVulkanBuffer,
  kVulkanImage,
  kOpaqueFd,  // Exported Vulkan memory.
  kDmaBuf,
  kGlTexture,
};

enum class FenceKind : uint8_t { kHost, kCudaEvent, kSyclEvent, kVulkanTimeline, kSyncFile, kGlSync };

// Returns a name for messages, such as "CUDA array".
std::string_view name_of(MemoryKind kind);
std::string_view name_of(FenceKind kind);

// One stored plane. Handles are borrowed until the imported plane goes; descriptors only for the call.
struct ExternalPlane {
  MemoryKind kind = MemoryKind::kDevicePointer;
  uint64_t handle = 0;  // An address, CUarray, VkBuffer, VkImage or texture name.
  int fd = -1;
  size_t offset = 0;
  size_t pitch = 0;
  size_t size = 0;  // Of the allocation, from `handle`. 0 where the device is to find out.

  // These give what will be read, which the pixel layout decides. A tiled plane counts its whole tiles.
  size_t row_bytes = 0;
  int rows = 0;
  int texel_bytes = 1;  // Of an array, image or texture.

  // Whether memory that no program can read, such as an array, may be copied on the device.
  bool allow_copy = false;

  // Only Vulkan's images and exported memory use the rest.
  uint32_t image_layout = 0;  // A VkImageLayout, which the image keeps.
  int image_plane = -1;       // The aspect of an image that has several planes.
  bool optimal_tiling = false;
  bool dedicated = false;
};

struct ExternalFence {
  FenceKind kind = FenceKind::kHost;
  uint64_t handle = 0;  // A CUevent, sycl::event*, VkSemaphore or GLsync.
  int fd = -1;          // A sync_file, or an exported timeline semaphore.
  uint64_t value = 0;   // Of a timeline.
};

// Work that will be done. Thread-safe.
class Fence {
 public:
  virtual ~Fence() = default;
  // Returns false if the work is still pending after the timeout. A timeout of 0 polls.
  virtual bool wait(std::chrono::nanoseconds timeout) const = 0;
  // Waits for as long as the work may yet run.
  virtual void finish() const { wait(std::chrono::years(100)); }
  // Whether the queues of the device that made it can wait for it without the host.
  virtual bool waits_on_device() const { return false; }
};

// A fence for a frame's release, which its holder signals once every reader has run.
class Signal : public Fence {
 public:
  virtual void signal() = 0;
  // The handle by which its producer may wait. It lives as long as this does.
  virtual ExternalFence external() const = 0;
};

// Rows that programs can read.
struct ImportedPlane {
  std::shared_ptr<const Buffer> buffer;
  size_t offset = 0;
  size_t pitch = 0;
  // If there is such a fence, a reader's queue must wait for it.
  std::shared_ptr<const Fence> ready = {};
  bool copied = false;
  // The DRM modifier that the exporter of a GL texture chose. The buffer then holds all of its tiles.
  uint64_t modifier = 0;
};

// Thread-safe, and no call blocks on a fence.
class Interop {
 public:
  virtual ~Interop() = default;

  virtual std::vector<MemoryKind> memory_kinds() const = 0;
  // Lists the kinds that this device imports. Host fences, sync_files and GL syncs need no device; see
  // host_fences.h.
  virtual std::vector<FenceKind> fence_kinds() const = 0;

  // `acquire` is null, or waits on this device. It is passed on as `ready`, or a copy waits for it.
  virtual ImportedPlane import_plane(const ExternalPlane& plane, std::shared_ptr<const Fence> acquire) = 0;
  // The result no longer needs the caller's handle, unless that is a VkSemaphore.
  virtual std::shared_ptr<const Fence> import_fence(const ExternalFence& fence) = 0;
  // A timeline is the caller's, named by `fence`. An event is made here, and only the kind is read.
  virtual std::shared_ptr<Signal> make_signal(const ExternalFence& fence) = 0;

  // How a producer names the start of a buffer from Device::allocate: the kind, handle and size.
  virtual ExternalPlane expose(const Buffer& buffer) const = 0;
};

// The caller's context and queue, which outlive the device that is opened around them.
struct ExternalContext {
  // CUDA: a CUcontext and a CUstream. SYCL: only `queue`, a sycl::queue*. Vulkan: a VkDevice and a VkQueue.
  // Imports of CUDA and SYCL are ordered after what that queue holds at the time.
  void* context = nullptr;
  void* queue = nullptr;

  // Only Vulkan uses the rest.
  void* instance = nullptr;
  void* physical_device = nullptr;
  uint32_t queue_family = 0;
  const void* enabled_features = nullptr;  // The VkPhysicalDeviceFeatures2 chain that made the device.
  std::vector<std::string> enabled_extensions = {};
  // If given, it is called with true before each use of the queue, and with false after. It does not throw.
  std::function<void(bool)> lock_queue = {};
};

}  // namespace isobit::fabric
