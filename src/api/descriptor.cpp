#include "api/descriptor.h"

#include "api/boundary.h"
#include "api/device.h"

namespace isobit::library {
namespace {

using kernels::PixelLayout;

[[noreturn]] void refuse_value(const char* field, uint32_t value) {
  throw InputError("{}: there is no such value as {}", field, value);
}

// The values are in the order of the C interface's.
template <class T>
T pick(uint32_t value, const char* field, std::initializer_list<T> values) {
  if (value >= values.size()) refuse_value(field, value);
  return values.begin()[value];
}

int number_of(uint32_t value, const char* field, uint32_t least, uint32_t most) {
  if (value < least || value > most)
    throw InputError("{}: {} is not from {} to {}", field, value, least, most);
  return static_cast<int>(value);
}

Colour colour_of(const isobit_format& format) {
  const ColourTags tags = tags_of(format);
  const Colour colour = tags.applied_to({.matrix = tags.matrix.value_or(Colour::Matrix::kBt709),
                                         .full_range = tags.full_range.value_or(false)});
  if (!colour.is_rgb()) return colour;
  if (format.range == ISOBIT_RANGE_UNSTATED) throw InputError("range: RGB must state it");
  if (format.transfer == ISOBIT_TRANSFER_UNSTATED) throw InputError("transfer: RGB must state it");
  if (!colour.full_range) throw fabric::UnsupportedError("range: RGB is read at full range only");
  return colour;
}

bool is_by_fd(uint32_t memory) {
  return memory == ISOBIT_MEMORY_OPAQUE_FD || memory == ISOBIT_MEMORY_DMA_BUF;
}

// Whether only the driver knows where its rows lie.
bool is_opaque(uint32_t memory, const isobit_plane& plane) {
  return memory == ISOBIT_MEMORY_CUDA_ARRAY || memory == ISOBIT_MEMORY_VULKAN_IMAGE ||
         memory == ISOBIT_MEMORY_GL_TEXTURE ||
         (memory == ISOBIT_MEMORY_OPAQUE_FD && (plane.flags & ISOBIT_PLANE_OPTIMAL_TILING) != 0);
}

void check_rows(uint32_t memory, const isobit_plane& plane, const Descriptor::Plane& rows) {
  const bool upwards = plane.pitch < 0;
  if (upwards && (memory != ISOBIT_MEMORY_HOST || rows.tiling != kernels::Tiling::kLinear))
    throw fabric::UnsupportedError("pitch: only linear host memory may have a negative one");
  const uint64_t pitch = upwards ? 0 - static_cast<uint64_t>(plane.pitch) : plane.pitch;
  if (const auto reason = rows.stored.pitch_refusal(rows.tiling, pitch)) throw InputError("{}", *reason);

  const uint64_t span = rows.stored.span_bytes(rows.tiling, pitch);
  const uint64_t before = upwards ? span - rows.stored.row_bytes : 0;
  const uint64_t size = plane.allocation != 0 ? plane.allocation : UINT64_MAX - plane.handle;
  if (plane.allocation != 0 && before > plane.offset)
    throw InputError("offset: from {}, the last row lies before the allocation", plane.offset);
  if (plane.offset > size || span - before > size - plane.offset) {
    throw InputError("allocation: {} bytes from offset {} pass the end of its {}", span - before,
                     plane.offset, size);
  }
}

Descriptor::Plane check_plane(uint32_t memory, const isobit_plane& plane,
                              const kernels::StoredPlane& stored) {
  require_zero(plane.reserved, "reserved");
  if ((plane.flags & ~uint32_t{ISOBIT_PLANE_OPTIMAL_TILING | ISOBIT_PLANE_DEDICATED}) != 0)
    throw fabric::UnsupportedError("flags: {:#x} has one that is unknown", plane.flags);
  if (!is_by_fd(memory) && plane.handle == 0) throw InputError("handle: it is null");
  if (is_by_fd(memory) && plane.fd < 0) throw InputError("fd: {} is not a file descriptor", plane.fd);
  if (is_by_fd(memory) && plane.allocation == 0)
    throw InputError("allocation: a file descriptor needs its size");
  number_of(plane.image_plane, "image_plane", 0, 3);

  const Descriptor::Plane checked = {stored, tiling_of(plane.modifier)};
  if (!is_opaque(memory, plane)) {
    check_rows(memory, plane, checked);
  } else if (checked.tiling != kernels::Tiling::kLinear) {
    throw InputError("modifier: an array, image or texture has none");
  }
  return checked;
}

}  // namespace

kernels::Tiling tiling_of(uint64_t modifier) {
  if (const std::optional<kernels::Tiling> tiling = kernels::tiling_of_modifier(modifier)) return *tiling;
  throw fabric::UnsupportedError("modifier: {:#018x} is not linear, Y-tiled or Tile4", modifier);
}

PixelLayout layout_of(uint32_t layout) {
  using enum PixelLayout;
  return pick(layout, "layout",
              {kPlanar, kPlanarHigh, kSemiPlanar, kYuyv, kUyvy, kV210, kAyuv, kVuyx, kY410, kXv36, kRgb,
               kRgba, kBgra});
}

ColourTags tags_of(const isobit_format& format) {
  const auto stated = []<class Tag>(uint32_t value, const char* field, std::initializer_list<Tag> tags) {
    if (value > tags.size()) refuse_value(field, value);
    return value == 0 ? std::nullopt : std::optional(tags.begin()[value - 1]);
  };
  using M = Colour::Matrix;
  using P = Colour::Primaries;
  using enum Colour::Transfer;
  using enum Colour::Siting;
  return {stated(format.matrix, "matrix", {M::kBt709, M::kBt601, M::kBt2020, M::kRgb, M::kIctcp}),
          stated(format.transfer, "transfer", {kSdr, kPq, kHlg, kSrgb, kGamma22, kGamma28, kLinear}),
          stated(format.range, "range", {false, true}),
          stated(format.primaries, "primaries", {P::kBt709, P::kBt601Pal, P::kBt601Ntsc, P::kBt2020, P::kP3}),
          stated(format.siting, "siting", {kLeft, kCentre, kTopLeft, kTop, kBottomLeft, kBottom}),
          format.siting != ISOBIT_SITING_UNSTATED};
}

Format format_of(const isobit_format& format, PixelLayout layout) {
  using enum Chroma;
  require_zero(format.reserved, "reserved");
  const Format known = {number_of(format.width, "width", 1, kMaxDimension),
                        number_of(format.height, "height", 1, kMaxDimension),
                        pick(format.chroma, "chroma", {k420, k422, k444, k400}),
                        number_of(format.depth, "depth", 8, 16), colour_of(format)};
  if (const auto reason = layout_refusal(layout, known)) throw InputError("{}", *reason);
  return known;
}

Descriptor::Descriptor(const isobit_frame_desc& desc)
    : given(desc), layout(layout_of(desc.layout)), format(format_of(desc.format, layout)) {
  if (desc.memory != ISOBIT_MEMORY_HOST) memory = within("memory", [&] { return memory_kind(desc.memory); });
  if ((desc.flags & ~uint32_t{ISOBIT_IMPORT_ALLOW_COPY | ISOBIT_IMPORT_CLAMP}) != 0)
    throw fabric::UnsupportedError("flags: {:#x} has one that is unknown", desc.flags);
  const std::vector<kernels::StoredPlane> stored = stored_planes(layout, format);
  if (desc.plane_count != stored.size()) {
    throw InputError("plane_count: the {} layout has {} here, not {}", name_of(layout), stored.size(),
                     desc.plane_count);
  }
  for (size_t i = 0; i < stored.size(); ++i)
    planes.push_back(within_plane(i, [&] { return check_plane(desc.memory, desc.planes[i], stored[i]); }));
}

fabric::ExternalPlane Descriptor::external(size_t plane, fabric::MemoryKind kind) const {
  const isobit_plane& own = given.planes[plane];
  const kernels::StoredPlane read = planes[plane].stored.tiled(planes[plane].tiling);
  return {.kind = kind,
          .handle = own.handle,
          .fd = is_by_fd(given.memory) ? own.fd : -1,
          .offset = own.offset,
          .pitch = static_cast<size_t>(own.pitch),
          .size = own.allocation,
          .row_bytes = planes[plane].tiling == kernels::Tiling::kLinear ? read.row_bytes
                                                                        : static_cast<size_t>(own.pitch),
          .rows = read.rows,
          .texel_bytes = read.texel_bytes,
          .allow_copy = (given.flags & ISOBIT_IMPORT_ALLOW_COPY) != 0,
          .image_layout = own.image_layout,
          .image_plane = static_cast<int>(own.image_plane) - 1,
          .optimal_tiling = (own.flags & ISOBIT_PLANE_OPTIMAL_TILING) != 0,
          .dedicated = (own.flags & ISOBIT_PLANE_DEDICATED) != 0};
}

}  // namespace isobit::library
