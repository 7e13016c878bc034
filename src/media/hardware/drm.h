// Reads FFmpeg's description of a picture that lies in dma-bufs.
#pragma once

#include <vector>

extern "C" {
#include <libavutil/hwcontext_drm.h>
}

#include "fabric/interop.h"
#include "kernels/ingest/layout.h"

namespace isobit::media {

struct DrmPlane {
  fabric::ExternalPlane memory;
  kernels::Tiling tiling;
};

// Each of kernels::stored_planes(), whether they come as one layer or as one each. Throws InputError, with
// the plane and the field.
std::vector<DrmPlane> drm_planes(const AVDRMFrameDescriptor& descriptor, kernels::PixelLayout layout,
                                 const Format& format);

}  // namespace isobit::media
