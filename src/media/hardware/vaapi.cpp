// VA-API, whose surfaces reach the device that scores as dma-bufs.
#include <algorithm>
#include <chrono>
#include <utility>

#include "base/error.h"
#include "fabric/host_fences.h"
#include "media/hardware/drm.h"
#include "media/hardware/hardware.h"

namespace isobit::media {
namespace {

class VaapiSession final : public HardwareSession {
 public:
  VaapiSession(Hardware& hardware, AVBufferRef& display)
      : hardware_(hardware), display_(display), queue_(hardware.device().make_queue()) {}

  void attach(AVCodecContext& codec) override { attach_device(codec, display_); }

  engine::DeviceFrame take(const AVFrame& surface, const Format& format) override {
    const LogScope log;
    const Owned<AVFrame> mapped = own(av().av_frame_alloc());
    mapped->format = AV_PIX_FMT_DRM_PRIME;
    if (const int code = av().av_hwframe_map(mapped.get(), &surface, AV_HWFRAME_MAP_READ); code < 0) {
      throw Error("a surface cannot be exported: {}", log.cause(code));
    }
    engine::DeviceFrame frame{.format = format, .layout = surface_layout(surface, format)};
    const std::vector<DrmPlane> planes =
        drm_planes(*reinterpret_cast<const AVDRMFrameDescriptor*>(mapped->data[0]), frame.layout, format);
    for (size_t i = 0; i < planes.size(); ++i) {
      // FFmpeg 5.1 exports a surface that is still being decoded.
      if (!fabric::import_implicit_fences(planes[i].memory.fd)->wait(std::chrono::seconds(10))) {
        throw Error("it does not finish a picture");
      }
      const fabric::ImportedPlane plane =
          hardware_.device().interop()->import_plane(planes[i].memory, nullptr);
      frame.planes[i] = {plane.buffer, plane.offset, plane.pitch, planes[i].tiling, plane.ready};
    }
    return hardware_.pool().copy(*queue_, frame);
  }

 private:
  Hardware& hardware_;
  AVBufferRef& display_;
  std::unique_ptr<fabric::Queue> queue_;
};

class Vaapi final : public Hardware {
 public:
  explicit Vaapi(std::shared_ptr<fabric::Device> gpu) : Hardware("vaapi", std::move(gpu)) {
    if (std::ranges::count(device().interop()->memory_kinds(), fabric::MemoryKind::kDmaBuf) == 0) {
      throw Error("it does not import the dma-bufs of VA-API");
    }
    const std::string node = fmt::format("/dev/dri/by-path/pci-{}-render", device().info().pci_address);
    const LogScope log;
    AVBufferRef* display = nullptr;
    const int code = av().av_hwdevice_ctx_create(&display, AV_HWDEVICE_TYPE_VAAPI, node.c_str(), nullptr, 0);
    if (code < 0) throw Error("VA-API does not open {}: {}", node, log.cause(code));
    display_.reset(display);
  }

  bool reports_damage(AVCodecID /*codec*/) const override { return false; }
  std::unique_ptr<HardwareSession> open_session() override {
    return std::make_unique<VaapiSession>(*this, *display_);
  }

 private:
  Owned<AVBufferRef> display_;
};

}  // namespace

std::shared_ptr<Hardware> open_vaapi(std::shared_ptr<fabric::Device> device) {
  return std::make_shared<Vaapi>(std::move(device));
}

}  // namespace isobit::media
