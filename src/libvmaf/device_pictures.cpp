#include "device_pictures.h"

#include <utility>

#include "fabric/interop.h"

namespace isobit::libvmaf {

DevicePool::DevicePool(std::shared_ptr<fabric::Device> device, const Format& format)
    : device_(std::move(device)), format_(format) {}

std::shared_ptr<fabric::Buffer> DevicePool::take() {
  const std::lock_guard lock(mutex_);
  if (!idle_.empty()) {
    std::shared_ptr<fabric::Buffer> buffer = std::move(idle_.back());
    idle_.pop_back();
    return buffer;
  }
  // With room for every buffer, putting one back cannot fail.
  idle_.reserve(++allocated_);
  std::shared_ptr<fabric::Buffer> buffer = device_->allocate(FrameLayout(format_, format_.planes()).size);
  const std::unique_ptr<fabric::Queue> queue = device_->make_queue();
  queue->clear(*buffer);
  queue->wait();
  return buffer;
}

void DevicePool::issue_to(VmafPicture& picture) {
  const std::shared_ptr<fabric::Buffer> buffer = take();
  const auto put_back = [pool = shared_from_this(), buffer](const fabric::Buffer*) {
    const std::lock_guard lock(pool->mutex_);
    pool->idle_.push_back(buffer);
  };
  const fabric::ExternalPlane start = device_->interop()->expose(*buffer);
  issue(std::make_unique<VmafRef>(
            VmafRef{.format = format_, .buffer = {buffer.get(), put_back}, .device = device_}),
        start.handle + start.offset, picture);
}

engine::DeviceFrame import_picture(const VmafRef& owner, const std::shared_ptr<fabric::Device>& device) {
  if (!device || owner.device.lock() != device) throw UsageError("a picture is on another context's device");
  const Format& format = owner.format;
  const FrameLayout layout(format, format.planes());
  engine::DeviceFrame frame{.owner = owner.buffer, .format = format, .may_visit_host = true};
  for (int i = 0; i < format.planes(); ++i) {
    fabric::ExternalPlane plane = device->interop()->expose(*owner.buffer);
    plane.offset += layout.offset[i];
    plane.pitch = layout.pitch[i];
    plane.row_bytes = format.row_bytes(i);
    plane.rows = format.plane_height(i);
    plane.texel_bytes = format.sample_bytes();
    const fabric::ImportedPlane imported = device->interop()->import_plane(plane, nullptr);
    frame.planes[i] = {imported.buffer, imported.offset, imported.pitch, kernels::Tiling::kLinear,
                       imported.ready};
  }
  return frame;
}

}  // namespace isobit::libvmaf
