#include "engine/variant.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "base/error.h"
#include "engine/channel.h"
#include "wave/occupancy.h"
#include "wave/registers.h"

namespace isobit::engine {
namespace {

// Caps act on NVIDIA's GPUs alone, and a smaller tile frees local memory on any core.
const wave::Core& modelled_core() { return wave::known_cores().front(); }

wave::Occupancy occupancy_of(const wave::Program& program, uint32_t registers) {
  return wave::occupancy(modelled_core(),
                         {registers, static_cast<uint32_t>(program.threads), program.local_bytes});
}

// Like the original, it lives as long as the process.
const wave::Program& capped(const wave::Program& program, uint32_t registers) {
  static std::mutex mutex;
  static std::map<std::pair<const wave::Program*, uint32_t>, wave::Program> programs;
  if (registers == 0) return program;
  const std::lock_guard lock(mutex);
  const auto [found, is_new] = programs.try_emplace({&program, registers}, program);
  if (is_new) found->second.resident_groups = static_cast<int>(occupancy_of(program, registers).groups);
  return found->second;
}

class View final : public fabric::Device {
 public:
  View(std::shared_ptr<fabric::Device> device, const Variant& variant)
      : device_(std::move(device)), info_(device_->info()), registers_(variant.registers) {
    if (variant.local_bytes == 0) return;
    const uint32_t offered = std::max(variant.local_bytes, wave::Limits().local_bytes);
    info_.limits.local_bytes = std::min(info_.limits.local_bytes, offered);
  }

  const fabric::DeviceInfo& info() const override { return info_; }
  std::unique_ptr<fabric::Buffer> allocate(size_t size) override { return device_->allocate(size); }
  Bytes allocate_pinned(size_t size) override { return device_->allocate_pinned(size); }
  std::unique_ptr<fabric::Queue> make_queue() override { return device_->make_queue(); }
  std::string translate(const wave::Program& program) const override {
    return device_->translate(capped(program, registers_));
  }
  const fabric::Module& load(const wave::Program& program) override {
    return device_->load(capped(program, registers_));
  }

 private:
  std::shared_ptr<fabric::Device> device_;
  fabric::DeviceInfo info_;
  uint32_t registers_;
};

struct Forecast {
  std::string code;
  std::vector<uint32_t> waves;  // By launch.
};

Forecast forecast(const std::shared_ptr<fabric::Device>& device, const Variant& variant,
                  const kernels::Kernel& kernel, const Format& format) {
  const std::shared_ptr<fabric::Device> tuning = tuned(device, variant);
  kernels::Schedule schedule(shape_for({&kernel}, format, 1, 1), tuning->info().limits);
  kernel.wave(schedule);
  Forecast made;
  for (const kernels::Launch& launch : schedule.launches()) {
    const wave::Program& program = *launch.program;
    const uint32_t most = variant.registers > 0 ? variant.registers : modelled_core().max_registers;
    made.code += tuning->translate(program);
    made.waves.push_back(occupancy_of(program, std::clamp(wave::Registers(program).count, 1U, most)).waves);
  }
  return made;
}

}  // namespace

std::shared_ptr<fabric::Device> tuned(const std::shared_ptr<fabric::Device>& device, const Variant& variant) {
  if (variant.local_bytes == 0 && variant.registers == 0) return device;
  return std::make_shared<View>(device, variant);
}

std::vector<Variant> propose_variants(const std::shared_ptr<fabric::Device>& device,
                                      const kernels::Kernel& kernel, const Format& format) {
  const Forecast usual = forecast(device, {}, kernel, format);
  std::set<std::string> seen = {usual.code};
  std::vector<Variant> proposed;
  for (const uint32_t registers : {0, 128, 64}) {
    for (const uint32_t local_bytes : {0, 64 << 10, 32 << 10}) {
      const Variant variant{local_bytes, registers};
      try {
        const Forecast other = forecast(device, variant, kernel, format);
        const bool no_fuller = std::ranges::equal(other.waves, usual.waves, std::less_equal());
        if (seen.insert(other.code).second && !no_fuller) proposed.push_back(variant);
      } catch (const DeviceError&) {
        // The SYCL module has only the programs that were built into it.
      }
    }
  }
  return proposed;
}

}  // namespace isobit::engine
