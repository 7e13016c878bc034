#include "media/hardware/drm.h"

#include <span>

#include "base/error.h"

namespace isobit::media {
namespace {

DrmPlane translate(const AVDRMFrameDescriptor& descriptor, const AVDRMPlaneDescriptor& plane, size_t index,
                   const kernels::StoredPlane& stored) {
  if (plane.object_index < 0 || plane.object_index >= descriptor.nb_objects) {
    throw InputError("plane {}: object: there is no number {}", index, plane.object_index);
  }
  const AVDRMObjectDescriptor& object = descriptor.objects[plane.object_index];
  const std::optional<kernels::Tiling> tiling = kernels::tiling_of_modifier(object.format_modifier);
  if (!tiling) {
    throw fabric::UnsupportedError("plane {}: modifier: {:#x} is unknown or compressed", index,
                                   object.format_modifier);
  }
  if (plane.offset < 0 || plane.pitch < 0)
    throw InputError("plane {}: offset or pitch: it is negative", index);
  const auto offset = static_cast<size_t>(plane.offset);
  const auto pitch = static_cast<size_t>(plane.pitch);
  if (const std::optional<std::string> refusal = stored.pitch_refusal(*tiling, pitch)) {
    throw InputError("plane {}: {}", index, *refusal);
  }
  // Some drivers leave the size 0, for the importer to find.
  if (object.size > 0 && offset + stored.span_bytes(*tiling, pitch) > object.size) {
    throw InputError("plane {}: size: its last row is past the {} bytes of its dma-buf", index, object.size);
  }
  const kernels::StoredPlane read = stored.tiled(*tiling);
  return {{.kind = fabric::MemoryKind::kDmaBuf,
           .fd = object.fd,
           .offset = offset,
           .pitch = pitch,
           .size = object.size,
           .row_bytes = read.row_bytes,
           .rows = read.rows,
           .texel_bytes = read.texel_bytes},
          *tiling};
}

}  // namespace

std::vector<DrmPlane> drm_planes(const AVDRMFrameDescriptor& descriptor, kernels::PixelLayout layout,
                                 const Format& format) {
  std::vector<AVDRMPlaneDescriptor> given;
  for (const AVDRMLayerDescriptor& layer : std::span(descriptor.layers, descriptor.nb_layers)) {
    given.insert(given.end(), layer.planes, layer.planes + layer.nb_planes);
  }
  const std::vector<kernels::StoredPlane> stored = kernels::stored_planes(layout, format);
  if (given.size() != stored.size()) {
    throw InputError("planes: there are {}, and {} are expected", given.size(), stored.size());
  }
  std::vector<DrmPlane> planes;
  planes.reserve(given.size());
  for (size_t i = 0; i < given.size(); ++i) planes.push_back(translate(descriptor, given[i], i, stored[i]));
  return planes;
}

}  // namespace isobit::media
