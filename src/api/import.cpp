// From a checked description to a frame that a scorer takes.

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cstring>

#include "api/boundary.h"
#include "api/frame.h"
#include "fabric/host_fences.h"

namespace isobit::library {
namespace {

using Clock = std::chrono::steady_clock;
using Fences = std::array<std::shared_ptr<const fabric::Fence>, 3>;

// Gives each plane's fence that the device waits for, once those that the host checks have passed.
Fences acquire(const Device* device, const Descriptor& desc, std::chrono::nanoseconds patience) {
  const Clock::time_point deadline = Clock::now() + patience;
  const isobit_sync& first = desc.given.planes[0].acquire;
  Fences left;
  for (size_t i = 0; i < desc.planes.size(); ++i) {
    const isobit_plane& plane = desc.given.planes[i];
    const bool has_own = plane.acquire.kind != ISOBIT_FENCE_NONE;
    if (i > 0 && first.kind != ISOBIT_FENCE_NONE &&
        (!has_own || std::memcmp(&plane.acquire, &first, sizeof first) == 0)) {
      left[i] = left[0];
      continue;
    }
    left[i] = within_plane(i, [&]() -> std::shared_ptr<const fabric::Fence> {
      const Acquire taken = !has_own && desc.memory == fabric::MemoryKind::kDmaBuf
                                ? Acquire{fabric::import_implicit_fences(plane.fd)}
                                : within("acquire", [&] { return import_fence(device, plane.acquire); });
      if (!taken.fence || (taken.on_device && desc.memory)) return taken.fence;
      if (taken.fence->wait(std::max<std::chrono::nanoseconds>(deadline - Clock::now(), {}))) return nullptr;
      if (patience.count() == 0) throw StatusError(ISOBIT_BUSY, "acquire: the fence is pending");
      throw fabric::TimeoutError("acquire: the fence was still pending after {} s",
                                 std::chrono::duration<double>(patience).count());
    });
  }
  return left;
}

const std::byte* first_row(const isobit_plane& plane) {
  return std::bit_cast<const std::byte*>(plane.handle + plane.offset);
}

// The OR of the samples, where they can pass the depth.
uint32_t bits_of(const Picture& picture) {
  if (picture.format.depth % 8 == 0) return 0;
  uint16_t bits = 0;
  for (const Plane& plane : std::span(picture.planes).first(picture.format.planes())) {
    for (int y = 0; y < plane.height; ++y) {
      const auto* row = plane.row<uint16_t>(y);
      for (int x = 0; x < plane.width; ++x) bits |= row[x];
    }
  }
  return bits;
}

// The caller's own samples, if kernels can read them as they are.
std::optional<Picture> borrow(const Descriptor& desc) {
  const Format& format = desc.format;
  if (desc.layout != kernels::PixelLayout::kPlanar) return std::nullopt;
  Picture picture{format, {}};
  for (int i = 0; i < format.planes(); ++i) {
    const isobit_plane& plane = desc.given.planes[i];
    const bool aligned = ((plane.handle + plane.offset) | plane.pitch) % format.sample_bytes() == 0;
    if (desc.planes[i].tiling != kernels::Tiling::kLinear || plane.pitch < 0 || !aligned) return std::nullopt;
    picture.planes[i] = {first_row(plane), plane.pitch, format.plane_width(i), format.plane_height(i)};
  }
  if (bits_of(picture) >> format.depth != 0) return std::nullopt;
  return picture;
}

Frame unpack(Device* device, const Descriptor& desc) {
  std::array<std::vector<std::byte>, 3> turned;  // Of planes that are stored upwards.
  std::array<kernels::HostPlane, 3> planes;
  for (size_t i = 0; i < desc.planes.size(); ++i) {
    const isobit_plane& plane = desc.given.planes[i];
    const kernels::StoredPlane& stored = desc.planes[i].stored;
    planes[i] = {first_row(plane), static_cast<size_t>(plane.pitch), desc.planes[i].tiling};
    if (plane.pitch > 0) continue;
    turned[i].resize(stored.row_bytes * stored.rows);
    for (int y = 0; y < stored.rows; ++y)
      std::copy_n(first_row(plane) + y * plane.pitch, stored.row_bytes, &turned[i][y * stored.row_bytes]);
    planes[i] = {turned[i].data(), stored.row_bytes};
  }
  Format words = desc.format;
  if (desc.is_checked()) words.depth = 16;  // At that depth, nothing is clamped.
  FramePool pool = device != nullptr ? device->host_frames(words) : FramePool(words);
  if (device != nullptr) ++device->host_copies;
  Frame frame = kernels::unpack(pool, desc.layout, planes);
  frame.picture.format = desc.format;
  if (desc.is_checked()) kernels::refuse_excess("it", bits_of(frame.picture), desc.format.depth);
  return frame;
}

Frame import_from_host(const std::shared_ptr<Loan>& loan, const Descriptor& desc) {
  if (const std::optional<Picture> picture = borrow(desc)) return {*picture, loan};
  Frame frame = unpack(loan->device.get(), desc);
  frame.owner = std::make_shared<std::array<std::shared_ptr<const void>, 2>>(
      std::array<std::shared_ptr<const void>, 2>{loan, frame.owner});
  return frame;
}

fabric::Interop& interop_for(const Device* device, fabric::MemoryKind kind, const char* exporter) {
  if (device == nullptr) throw UsageError("memory: a {} needs a device", name_of(kind));
  fabric::Interop& interop = *within("memory", [&] { return &device->interop_for(kind); });
  const std::string& own = device->gpu()->info().pci_address;
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  if (exporter != nullptr && *exporter != '\0' && !own.empty() &&
      !std::ranges::equal(std::string_view(exporter), own, {}, lower, lower))
    throw fabric::UnsupportedError("pci_address: the memory is on {}, and this GPU is {}", exporter, own);
  return interop;
}

engine::AnyFrame import_checked(const std::shared_ptr<Loan>& loan, const Descriptor& desc,
                                std::chrono::nanoseconds patience) {
  if (!desc.memory) {
    acquire(loan->device.get(), desc, patience);
    return import_from_host(loan, desc);
  }
  const fabric::MemoryKind kind = *desc.memory;
  fabric::Interop& interop = interop_for(loan->device.get(), kind, desc.given.pci_address);
  const Fences fences = acquire(loan->device.get(), desc, patience);
  engine::DeviceFrame frame{.owner = loan, .format = desc.format, .layout = desc.layout};
  if (desc.is_checked()) frame.checked_as = "a frame";
  for (size_t i = 0; i < desc.planes.size(); ++i) {
    const fabric::ImportedPlane& plane = loan->planes.emplace_back(
        within_plane(i, [&] { return interop.import_plane(desc.external(i, kind), fences[i]); }));
    // A texture's exporter chooses its tiling.
    const kernels::Tiling tiling = plane.modifier != 0
                                       ? within_plane(i, [&] { return tiling_of(plane.modifier); })
                                       : desc.planes[i].tiling;
    frame.planes[i] = {plane.buffer, plane.offset, plane.pitch, tiling, plane.ready};
  }
  engine::check(frame);
  if (loan->was_copied()) ++loan->device->device_copies;
  return frame;
}

}  // namespace

engine::AnyFrame import_frame(const std::shared_ptr<Loan>& loan, const isobit_frame_desc& desc,
                              std::chrono::nanoseconds patience) try {
  return import_checked(loan, Descriptor(desc), patience);
} catch (...) {
  rethrow_within(fmt::format("{} on {}", desc.label != nullptr ? desc.label : "the frame",
                             loan->device ? loan->device->id() : "the host"));
}

}  // namespace isobit::library
