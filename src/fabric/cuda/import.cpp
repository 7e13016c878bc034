#include "fabric/cuda/import.h"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <mutex>

#include "base/integer.h"
#include "fabric/cuda/fences.h"
#include "fabric/window.h"

namespace isobit::fabric::cuda {
namespace {

// cuMemAllocPitch gives this alignment, without which a copy from an array may fail.
constexpr size_t kCopyPitchAlignment = 512;

// Returns 0 for floats, and for compressed and multi-planar formats.
size_t texel_bytes(const ArrayDescription& array) {
  const int format = array.format;
  if (format >= kUnorm8x1 && format <= kUnorm16x4) {
    constexpr std::array<size_t, 6> kBytes = {1, 2, 4, 2, 4, 8};
    return kBytes.at(format - kUnorm8x1);
  }
  if (format == kUnorm1010102) return 4;
  if (format < kUnsigned8 || format > kUnsigned32) return 0;
  return size_t{array.channels} << (format - kUnsigned8);
}

// The layout of an optimal image depends on the size of a texel, and not on its channels.
ArrayDescription array_holding(const ExternalPlane& plane) {
  const auto bytes = static_cast<unsigned>(plane.texel_bytes);
  if (!std::has_single_bit(bytes) || bytes > 8)
    throw UnsupportedError("layout: no CUDA array has texels of {} bytes", bytes);
  return {.width = plane.row_bytes / bytes,
          .height = static_cast<size_t>(plane.rows),
          .format = bytes == 1 ? kUnsigned8 : kUnsigned16,
          .channels = std::max(1U, bytes / 2)};
}

void require_copy_allowed(const ExternalPlane& plane) {
  if (plane.allow_copy) return;
  throw UnsupportedError("flags: {}{} can be read only by a copy on the device, which is not allowed",
                         plane.kind == MemoryKind::kOpaqueFd ? "optimally tiled " : "a ",
                         name_of(plane.kind));
}

// Takes back the buffers of copies, since freeing one waits for all work in the context.
class Spares {
 public:
  std::shared_ptr<const Buffer> take(const SharedContext& context, size_t size) {
    const std::lock_guard lock(mutex_);
    const auto found = buffers_.lower_bound(size);
    if (found == buffers_.end()) return CudaBuffer::allocate(context, size);
    return std::move(buffers_.extract(found).mapped());
  }
  void put(const std::shared_ptr<const Buffer>& buffer) {
    const std::lock_guard lock(mutex_);
    buffers_.emplace(buffer->size(), buffer);
  }

 private:
  std::mutex mutex_;
  std::multimap<size_t, std::shared_ptr<const Buffer>> buffers_;
};

// A buffer or an array in exported memory, which goes last.
struct Mapping {
  std::shared_ptr<OpaqueMemory> memory;
  std::shared_ptr<const void> view;
};

class CudaInterop final : public Interop {
 public:
  CudaInterop(SharedContext context, std::optional<StreamHandle> producer)
      : context_(std::move(context)), producer_(producer) {}

  std::vector<MemoryKind> memory_kinds() const override {
    return {MemoryKind::kDevicePointer, MemoryKind::kCudaArray, MemoryKind::kOpaqueFd,
            MemoryKind::kGlTexture};
  }
  std::vector<FenceKind> fence_kinds() const override {
    return {FenceKind::kCudaEvent, FenceKind::kVulkanTimeline};
  }

  ImportedPlane import_plane(const ExternalPlane& plane, std::shared_ptr<const Fence> acquire) override {
    const Current driver(context_);
    const std::shared_ptr<const Fence> written = after_producer(std::move(acquire));
    switch (plane.kind) {
      case MemoryKind::kDevicePointer:
        return in_place(plane, plane.handle, bytes_at_pointer(plane), nullptr, written);
      case MemoryKind::kCudaArray:
        return import_array(plane, written);
      case MemoryKind::kOpaqueFd:
        return plane.optimal_tiling ? import_optimal(plane, written) : import_linear(plane, written);
      case MemoryKind::kGlTexture:
        return import_texture(plane, written);
      default:
        throw UnsupportedError("memory: CUDA takes no {}", name_of(plane.kind));
    }
  }

  std::shared_ptr<const Fence> import_fence(const ExternalFence& fence) override {
    return fences_->import(fence);
  }
  std::shared_ptr<Signal> make_signal(const ExternalFence& fence) override {
    return fences_->make_signal(fence);
  }
  ExternalPlane expose(const Buffer& buffer) const override {
    return {.handle = CudaBuffer::address(buffer), .size = buffer.size()};
  }

 private:
  using SharedFence = std::shared_ptr<const Fence>;

  SharedFence after_producer(SharedFence acquire) const {
    if (!producer_) return acquire;
    SharedFence produced = Event::behind(context_, *producer_);
    if (!acquire) return produced;
    StreamHandle stream = fences_->relay();
    fences_->wait_on(stream, acquire.get());
    fences_->wait_on(stream, produced.get());
    return Event::behind(context_, stream);
  }

  static ImportedPlane in_place(const ExternalPlane& plane, Address address, size_t available,
                                std::shared_ptr<const void> owner, const SharedFence& written) {
    const Window window(plane, address, available);
    return {std::make_shared<CudaBuffer>(window.start, window.size, std::move(owner)), window.offset,
            plane.pitch, written};
  }

  // Counts the bytes from the plane's handle to the end of its allocation, which this context must be able to
  // read.
  size_t bytes_at_pointer(const ExternalPlane& plane) const {
    const Driver& driver = context_->driver;
    const Address address = plane.handle;
    ContextHandle owner = nullptr;
    unsigned type = 0;
    unsigned managed = 0;
    int device = 0;
    Address reserved = 0;
    size_t reserved_size = 0;
    std::array names = {kPointerContext, kPointerMemoryType, kPointerIsManaged,
                        kPointerDevice,  kPointerRangeStart, kPointerRangeSize};
    std::array<void*, 6> values = {
        static_cast<void*>(&owner), &type, &managed, &device, &reserved, &reserved_size};
    const Result result =
        driver.pointer_attributes.unchecked(names.size(), names.data(), values.data(), address);
    if (result != 0 && result != kInvalidValue && result != kInvalidContext)
      fail(driver.pointer_attributes.symbol, result);
    if (result != 0 || type == 0) throw InputError("handle: {:#x} is not memory that CUDA knows", address);
    if (managed == 0 && type != kDeviceMemory)
      throw InputError("handle: {:#x} is host memory, and not a device pointer", address);
    if (managed == 0 && device != context_->device)
      throw UnsupportedError("handle: {:#x} is on another GPU, cuda:{}", address, device);
    // Pools and virtual memory belong to no context.
    if (managed == 0 && owner != nullptr && owner != context_->handle)
      throw UnsupportedError("handle: {:#x} belongs to another CUDA context", address);
    // A reserved range may be mapped piece by piece.
    const size_t reach = reach_of(plane);
    Address end = address;
    do {
      Address start = 0;
      size_t size = 0;
      if (driver.address_range.unchecked(&start, &size, end) != 0 || start + size <= end) break;
      end = start + size;
    } while (end - address < reach && end < reserved + reserved_size);
    return end - address;
  }

  // `source` keeps the array until the copy has run.
  ImportedPlane copy_out(const ExternalPlane& plane, ArrayHandle array, StreamHandle stream,
                         const SharedFence& written, std::shared_ptr<const void> source = nullptr) const {
    const size_t pitch = round_up(plane.row_bytes, kCopyPitchAlignment);
    const std::shared_ptr<const Buffer> buffer = spares_->take(context_, pitch * plane.rows);
    const Copy2d copy{.from = {.type = kArrayMemory, .array = array},
                      .to = {.type = kDeviceMemory, .address = CudaBuffer::address(*buffer), .pitch = pitch},
                      .row_bytes = plane.row_bytes,
                      .rows = static_cast<size_t>(plane.rows)};
    fences_->wait_on(stream, written.get());
    context_->driver.copy_2d(&copy, stream);
    const std::shared_ptr<const Event> copied = Event::behind(context_, stream);
    // The copy is a reader too, even of a frame that is never scored.
    const auto give_back = [buffer, copied, spares = spares_, source = std::move(source)](const Buffer*) {
      copied->finish();
      if (copied->is_over()) spares->put(buffer);
    };
    return {{buffer.get(), give_back}, 0, pitch, copied, true};
  }

  void check_array(const ExternalPlane& plane, ArrayHandle array) const {
    ArrayDescription has;
    if (array == nullptr || context_->driver.describe_array.unchecked(&has, array) != 0)
      throw InputError("handle: {:#x} is not a {}", plane.handle, name_of(plane.kind));
    if (plane.offset != 0) throw InputError("offset: a {} has none", name_of(plane.kind));
    const size_t bytes = texel_bytes(has);
    if (bytes == 0 || has.depth != 0)
      throw UnsupportedError("handle: the {} is not one plane of unsigned integers", name_of(plane.kind));
    if (bytes != static_cast<size_t>(plane.texel_bytes))
      throw InputError("handle: its texels have {} bytes, and the layout's have {}", bytes,
                       plane.texel_bytes);
    if (has.width * bytes < plane.row_bytes || has.height < static_cast<size_t>(plane.rows)) {
      throw InputError("handle: the {} has {}x{} texels, and the plane has {}x{}", name_of(plane.kind),
                       has.width, has.height, plane.row_bytes / bytes, plane.rows);
    }
  }

  ImportedPlane import_array(const ExternalPlane& plane, const SharedFence& written) const {
    require_copy_allowed(plane);
    auto* const array = std::bit_cast<ArrayHandle>(plane.handle);
    check_array(plane, array);
    return copy_out(plane, array, fences_->relay(), written);
  }

  // The driver registers and unregisters a texture only while its GL context is current, so the copy ends
  // here.
  ImportedPlane import_texture(const ExternalPlane& plane, const SharedFence& written) const {
    require_copy_allowed(plane);
    const Driver& driver = context_->driver;
    ResourceHandle resource = nullptr;
    const Result result = plane.handle > UINT32_MAX ? kInvalidValue
                                                    : driver.register_gl_image.unchecked(
                                                          &resource, plane.handle, kGlTexture2d, kReadOnly);
    if (result == kNotSupported) throw UnsupportedError("memory: this CUDA driver takes no GL texture");
    if (result != 0) {
      throw InputError("handle: {} is not a 2D texture of a current GL context on this GPU: {}", plane.handle,
                       describe(result));
    }
    const auto registered = own(context_, resource, &Driver::unregister_resource);
    const Stream stream = make_stream(context_);
    driver.map_resources(1, &resource, stream.get());
    const std::shared_ptr<const void> mapped(nullptr, [&](const void*) {
      driver.unmap_resources.unchecked(1, &resource, stream.get());
      driver.wait_stream.unchecked(stream.get());
    });
    ArrayHandle array = nullptr;
    driver.resource_array(&array, resource, 0, 0);
    check_array(plane, array);
    return copy_out(plane, array, stream.get(), written);
  }

  // The mapping's last owner hands it to Fences::discard().
  std::shared_ptr<Mapping> import_memory(const ExternalPlane& plane) const {
    if (plane.size == 0) throw InputError("allocation: that of exported memory must be given");
    MemoryHandle memory = nullptr;
    import_descriptor(plane.fd, "Vulkan memory", [&](int fd) {
      const MemoryDescription description{.type = kOpaqueFd,
                                          .handle = {.fd = fd},
                                          .size = plane.size,
                                          .flags = plane.dedicated ? kDedicatedMemory : 0};
      return context_->driver.import_memory.unchecked(&memory, &description);
    });
    auto mapping =
        std::make_shared<Mapping>(Mapping{own(context_, memory, &Driver::destroy_memory), nullptr});
    Mapping* const shared = mapping.get();
    return {shared, [mapping = std::move(mapping), fences = fences_](Mapping*) mutable {
              fences->discard(std::move(mapping));
            }};
  }

  ImportedPlane import_linear(const ExternalPlane& plane, const SharedFence& written) const {
    reach_of(plane);
    const std::shared_ptr<Mapping> mapping = import_memory(plane);
    const BufferMapping whole{.size = plane.size};
    Address address = 0;
    if (const Result result = context_->driver.map_buffer.unchecked(&address, mapping->memory.get(), &whole))
      throw InputError("allocation: CUDA cannot map {} bytes of this memory: {}", plane.size,
                       describe(result));
    mapping->view = CudaBuffer::adopt(context_, address, plane.size);
    return in_place(plane, address, plane.size, mapping, written);
  }

  ImportedPlane import_optimal(const ExternalPlane& plane, const SharedFence& written) const {
    require_copy_allowed(plane);
    if (plane.image_plane >= 0) throw UnsupportedError("image_plane: CUDA needs an image for each plane");
    const ArrayMapping image{.offset = plane.offset, .array = array_holding(plane), .levels = 1};
    if (plane.offset > plane.size || plane.row_bytes * plane.rows > plane.size - plane.offset) {
      throw InputError("allocation: {} rows of {} bytes at offset {} do not fit its {}", plane.rows,
                       plane.row_bytes, plane.offset, plane.size);
    }
    const std::shared_ptr<Mapping> mapping = import_memory(plane);
    MipmapHandle mipmap = nullptr;
    if (const Result result = context_->driver.map_mipmap.unchecked(&mipmap, mapping->memory.get(), &image))
      throw InputError("fd: CUDA cannot map this memory as an image of the plane's size: {}",
                       describe(result));
    mapping->view = own(context_, mipmap, &Driver::destroy_mipmap);
    ArrayHandle array = nullptr;
    context_->driver.mipmap_level(&array, mipmap, 0);
    return copy_out(plane, array, fences_->relay(), written, mapping);
  }

  SharedContext context_;
  std::optional<StreamHandle> producer_;
  std::shared_ptr<Fences> fences_ = std::make_shared<Fences>(context_);
  std::shared_ptr<Spares> spares_ = std::make_shared<Spares>();
};

}  // namespace

std::unique_ptr<Interop> make_interop(const SharedContext& context, std::optional<StreamHandle> producer) {
  return std::make_unique<CudaInterop>(context, producer);
}

}  // namespace isobit::fabric::cuda
