#include "media/hardware/hardware.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/integer.h"
#include "media/source.h"

namespace isobit::media {
namespace {

using kernels::PixelLayout;

// Allocating and freeing stall a device, so frames share blocks.
constexpr size_t kBlockBytes = size_t{64} << 20;
constexpr size_t kMostSlotsInBlock = 32;
constexpr size_t kSlotAlignment = 512;

struct SurfaceKind {
  std::string_view name;
  PixelLayout layout;
  Chroma chroma;
  int depth;  // The most that it holds.
};

// By name, since most are newer than FFmpeg 5.1. NVDEC's yuv444p16le has its samples in the high bits.
constexpr auto kSurfaceKinds = std::to_array<SurfaceKind>({
    {"nv12", PixelLayout::kSemiPlanar, Chroma::k420, 8},
    {"p010le", PixelLayout::kSemiPlanar, Chroma::k420, 10},
    {"p012le", PixelLayout::kSemiPlanar, Chroma::k420, 12},
    {"p016le", PixelLayout::kSemiPlanar, Chroma::k420, 16},
    {"nv16", PixelLayout::kSemiPlanar, Chroma::k422, 8},
    {"p210le", PixelLayout::kSemiPlanar, Chroma::k422, 10},
    {"p212le", PixelLayout::kSemiPlanar, Chroma::k422, 12},
    {"p216le", PixelLayout::kSemiPlanar, Chroma::k422, 16},
    {"yuyv422", PixelLayout::kYuyv, Chroma::k422, 8},
    {"y210le", PixelLayout::kYuyv, Chroma::k422, 10},
    {"y212le", PixelLayout::kYuyv, Chroma::k422, 12},
    {"yuv444p", PixelLayout::kPlanar, Chroma::k444, 8},
    {"yuv444p10msble", PixelLayout::kPlanarHigh, Chroma::k444, 10},
    {"yuv444p12msble", PixelLayout::kPlanarHigh, Chroma::k444, 12},
    {"yuv444p16le", PixelLayout::kPlanarHigh, Chroma::k444, 16},
    {"vuyx", PixelLayout::kVuyx, Chroma::k444, 8},
    {"xv30le", PixelLayout::kY410, Chroma::k444, 10},
    {"xv36le", PixelLayout::kXv36, Chroma::k444, 12},
});

AVPixelFormat choose_surface_format(AVCodecContext* codec, const AVPixelFormat* offered) {
  const AVHWDeviceType type = reinterpret_cast<const AVHWDeviceContext*>(codec->hw_device_ctx->data)->type;
  const AVPixelFormat wanted = type == AV_HWDEVICE_TYPE_CUDA ? AV_PIX_FMT_CUDA : AV_PIX_FMT_VAAPI;
  while (*offered != AV_PIX_FMT_NONE && *offered != wanted) ++offered;
  if (*offered == AV_PIX_FMT_NONE) av().av_log(codec, AV_LOG_ERROR, "no hardware decoder takes this profile");
  return *offered;
}

}  // namespace

std::shared_ptr<const DevicePool::Slot> DevicePool::take(size_t bytes) {
  const size_t size = round_up(bytes, kSlotAlignment);
  const std::lock_guard lock(shelf_->mutex);
  std::vector<Slot>& idle = shelf_->by_size[size];
  if (idle.empty()) {
    const size_t count = std::clamp<size_t>(kBlockBytes / size, 1, kMostSlotsInBlock);
    const std::shared_ptr<const fabric::Buffer> block = device_->allocate(count * size);
    for (size_t i = 0; i < count; ++i) idle.push_back({block, i * size});
  }
  auto slot = std::make_unique<Slot>(std::move(idle.back()));
  idle.pop_back();
  return {slot.release(), [shelf = shelf_, size](Slot* released) {
            const std::unique_ptr<Slot> used(released);
            const std::lock_guard returning(shelf->mutex);
            shelf->by_size[size].push_back(std::move(*used));
          }};
}

engine::DeviceFrame DevicePool::copy(fabric::Queue& queue, const engine::DeviceFrame& frame) {
  engine::check(frame);
  const int planes = frame.format.planes();
  const FrameLayout layout(frame.format, planes);
  const std::shared_ptr<const Slot> slot = take(layout.size);
  const engine::Unpacking unpacking{&frame, slot->buffer.get(), slot->offset, planes};
  engine::wait_until_ready(queue, frame);
  engine::unpack_on_device(*device_, queue, {&unpacking, 1});
  queue.wait();
  engine::DeviceFrame planar{.owner = slot, .format = frame.format};
  for (int i = 0; i < planes; ++i)
    planar.planes[i] = {slot->buffer, slot->offset + layout.offset[i], layout.pitch[i]};
  return planar;
}

// FFmpeg prefers libraries, such as dav1d, to its own decoders, and only those drive hardware.
const AVCodec* HardwareSession::find_decoder(AVCodecID codec) const {
  return av().avcodec_find_decoder_by_name(av().avcodec_get_name(codec));
}

Hardware::Hardware(const std::string& kind, std::shared_ptr<fabric::Device> device)
    : name_(kind), device_(device), pool_(std::move(device)) {
  const std::string& id = device_->info().id;
  name_ += id.substr(std::min(id.find(':'), id.size()));
}

std::shared_ptr<Hardware> open_hardware(const std::shared_ptr<fabric::Device>& device) try {
  if (device->info().is_software || device->interop() == nullptr) throw Error("it is not a GPU that has one");
  return device->info().id.starts_with("cuda") ? open_nvdec(device) : open_vaapi(device);
} catch (const Error& error) {
  throw DeviceError("{} has no usable video decoder: {}", device->info().id, error.what());
}

void attach_device(AVCodecContext& codec, AVBufferRef& device) {
  codec.hw_device_ctx = own(av().av_buffer_ref(&device)).release();
  codec.get_format = choose_surface_format;
}

PixelLayout surface_layout(std::string_view name, const Format& format) {
  const auto* kind = std::ranges::find(kSurfaceKinds, name, &SurfaceKind::name);
  if (kind == kSurfaceKinds.end() || kind->chroma != format.chroma || kind->depth < format.depth ||
      (kind->depth > 8) != (format.depth > 8) || kernels::layout_refusal(kind->layout, format)) {
    throw Error("it gives {} as {}", format.pixel_format(), name);
  }
  return kind->layout;
}

PixelLayout surface_layout(const AVFrame& surface, const Format& format) {
  if (surface.hw_frames_ctx == nullptr) throw Error("FFmpeg decodes it in software");
  return surface_layout(
      name_of(reinterpret_cast<const AVHWFramesContext*>(surface.hw_frames_ctx->data)->sw_format), format);
}

}  // namespace isobit::media
