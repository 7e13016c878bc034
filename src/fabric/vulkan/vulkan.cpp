#include "fabric/vulkan/vulkan.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "base/error.h"
#include "fabric/cuda/cuda.h"
#include "fabric/vulkan/interop.h"
#include "fabric/vulkan/pipeline.h"
#include "fabric/vulkan/queue.h"
#include "wave/checker.h"
#include "wave/spirv.h"

namespace isobit::fabric::vulkan {
namespace {

std::vector<VkPhysicalDevice> physical_devices(const Api& vk = Api::get()) {
  std::vector<VkPhysicalDevice> devices(64);
  auto count = static_cast<uint32_t>(devices.size());
  const VkResult result = vk.EnumeratePhysicalDevices(vk.instance, &count, devices.data());
  // The loader gives this answer when every driver finds nothing.
  if (result == VK_ERROR_INITIALIZATION_FAILED) return {};
  require(result, "list Vulkan devices");
  devices.resize(count);
  std::ranges::stable_sort(devices, {}, [&](VkPhysicalDevice device) {
    VkPhysicalDeviceProperties properties{};
    vk.GetPhysicalDeviceProperties(device, &properties);
    return std::pair(properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
                     properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU);
  });
  return devices;
}

// A scheduler shares out NVIDIA's GPUs by CUDA_VISIBLE_DEVICES, which their Vulkan driver ignores.
std::vector<VkPhysicalDevice> visible_devices() {
  constexpr uint32_t kNvidia = 0x10de;
  std::vector<VkPhysicalDevice> devices = physical_devices();
  std::erase_if(devices, [](VkPhysicalDevice device) {
    VkPhysicalDeviceIDProperties ids{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids};
    Api::get().GetPhysicalDeviceProperties2(device, &all);
    return all.properties.vendorID == kNvidia &&
           cuda::hides(std::string(std::begin(ids.deviceUUID), std::end(ids.deviceUUID)));
  });
  return devices;
}

class VulkanDevice final : public Device {
 public:
  VulkanDevice(SharedContext context, ptrdiff_t index)
      : context_(std::move(context)),
        heaps_(std::make_shared<Heaps>(context_)),
        interop_(make_interop(context_, heaps_)),
        info_(context_->info) {
    info_.id = fmt::format("vulkan:{}", index);
  }

  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Buffer> allocate(size_t size) override {
    return std::make_unique<VulkanBuffer>(heaps_->allocate(Heaps::Use::kDevice, size));
  }

  // The CPU reads pinned frames too, which would be very slow past its caches.
  Bytes allocate_pinned(size_t size) override try {
    if (!heaps_->host_memory_is_cached()) return nullptr;
    const Region region = heaps_->allocate(Heaps::Use::kHost, size);
    return {region.block, region.mapped()};
  } catch (const DeviceError&) {
    return nullptr;
  }

  std::unique_ptr<Queue> make_queue() override { return vulkan::make_queue(context_, heaps_); }
  std::string translate(const wave::Program& program) const override {
    return text_of(wave::to_spirv(program, context_->features));
  }

  const Module& load(const wave::Program& program) override {
    const std::lock_guard lock(mutex_);
    if (const auto found = pipelines_.find(&program); found != pipelines_.end()) return found->second;
    wave::check_limits(program, info_.limits);
    return pipelines_.try_emplace(&program, *context_, program, wave::to_spirv(program, context_->features))
        .first->second;
  }

  Interop* interop() override { return interop_.get(); }

 private:
  SharedContext context_;
  std::shared_ptr<Heaps> heaps_;
  std::unique_ptr<Interop> interop_;
  DeviceInfo info_;
  std::mutex mutex_;
  std::map<const wave::Program*, Pipeline> pipelines_;
};

}  // namespace

int device_count() { return static_cast<int>(visible_devices().size()); }

std::shared_ptr<Device> open(int index) {
  const std::vector<VkPhysicalDevice> devices = visible_devices();
  if (index >= std::ssize(devices)) throw DeviceError("devices found: {}", devices.size());
  return std::make_shared<VulkanDevice>(std::make_shared<Context>(devices[index]), index);
}

std::shared_ptr<Device> open_around(const ExternalContext& context) {
  const SharedContext lent = std::make_shared<Context>(context);
  const std::vector<VkPhysicalDevice> devices = physical_devices(lent->vk);
  return std::make_shared<VulkanDevice>(
      lent, std::ranges::find(devices, context.physical_device) - devices.begin());
}

bool may_have_hardware() {
  // These are the nodes of the kernel's own drivers, NVIDIA's, WSL's, Arm's and Qualcomm's.
  constexpr std::array kNodes = {"/dev/dri", "/dev/nvidiactl", "/dev/dxg", "/dev/mali0", "/dev/kgsl-3d0"};
  std::error_code ignored;
  return std::ranges::any_of(kNodes,
                             [&](const char* node) { return std::filesystem::exists(node, ignored); });
}

}  // namespace isobit::fabric::vulkan
