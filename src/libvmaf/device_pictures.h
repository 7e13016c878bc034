// Pictures that a caller fills on the device that scores them.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "engine/device_frame.h"
#include "pictures.h"

namespace isobit::libvmaf {

// It grows on demand, and its pictures keep it alive.
class DevicePool : public std::enable_shared_from_this<DevicePool> {
 public:
  DevicePool(std::shared_ptr<fabric::Device> device, const Format& format);

  // What no caller has written is 0.
  void issue_to(VmafPicture& picture);

 private:
  std::shared_ptr<fabric::Buffer> take();

  std::shared_ptr<fabric::Device> device_;
  Format format_;
  std::mutex mutex_;
  size_t allocated_ = 0;
  std::vector<std::shared_ptr<fabric::Buffer>> idle_;
};

// The frame of a filled picture, which is read after the producer's work so far. Throws UsageError if the
// picture is not on that device.
engine::DeviceFrame import_picture(const VmafRef& owner, const std::shared_ptr<fabric::Device>& device);

}  // namespace isobit::libvmaf
