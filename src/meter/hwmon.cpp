// The counters of AMD's and Intel's GPUs, whose users DRM's fdinfo shows, and the kernel's thermometers.
#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>
#include <utility>
#include <vector>

#include "base/error.h"
#include "meter/kernel_files.h"
#include "meter/sensor.h"

namespace isobit::meter {
namespace {

namespace fs = std::filesystem;

// The lowest channel is the widest: a card comes before its chip.
std::optional<fs::path> first_channel(const fs::path& monitor, std::string_view kind) {
  for (const fs::path& file : entries_of(monitor, kind)) {
    if (file.string().ends_with("_input")) return file;
  }
  return std::nullopt;
}

std::optional<fs::path> channel_of(const fabric::DeviceInfo& device, const System& system,
                                   std::string_view kind) {
  if (device.pci_address.empty()) return std::nullopt;
  for (const fs::path& monitor : entries_of(system.sys / "bus/pci/devices" / device.pci_address / "hwmon")) {
    // i915 repeats a part of the device's energy for each tile.
    if (first_line(monitor / "name").find("_gt") != std::string::npos) continue;
    if (auto file = first_channel(monitor, kind)) return file;
  }
  return std::nullopt;
}

std::optional<int> read_temperature(const std::optional<fs::path>& file) {
  int value = 0;
  return file && std::istringstream(first_line(*file)) >> value ? std::optional(value) : std::nullopt;
}

// One opening of a DRM device, as the kernel's drm-usage-stats describes it.
struct Client {
  std::string device;
  std::string id;
  // This sums all engines, in nanoseconds, or with the xe driver in cycles.
  std::optional<uint64_t> busy;
};

Client read_client(const fs::path& fdinfo) {
  Client client;
  std::optional<uint64_t> cycles;
  std::ifstream stream(fdinfo);
  for (std::string line; std::getline(stream, line);) {
    std::istringstream words(line);
    std::string key;
    words >> key;
    if (key == "drm-pdev:") words >> client.device;
    if (key == "drm-client-id:") words >> client.id;
    const bool is_time = key.starts_with("drm-engine-") && !key.starts_with("drm-engine-capacity-");
    if (uint64_t count = 0; (is_time || key.starts_with("drm-cycles-")) && words >> count) {
      std::optional<uint64_t>& sum = is_time ? client.busy : cycles;
      sum = sum.value_or(0) + count;
    }
  }
  if (!client.busy) client.busy = cycles;
  return client;
}

class Hwmon final : public Sensor {
 public:
  Hwmon(fs::path file, std::string address, const System& system)
      : file_(std::move(file)), address_(std::move(address)), proc_(system.proc), last_(read_count(file_)) {}

  std::string_view counter_class() const override { return "hwmon"; }
  std::string scope() const override {
    const std::string input = file_.string();
    const std::string label = first_line(input.substr(0, input.rfind('_')) + "_label");
    return fmt::format("the whole GPU{}; its users are those that this account can see",
                       label.empty() ? "" : " (" + label + ")");
  }
  // The kernel widens the counter to 64 bits, so only a reset takes it back.
  uint64_t microjoules() override {
    const uint64_t now = read_count(file_);
    if (now < last_) throw Error("{} went backwards", file_.string());
    return last_ = now;
  }

  void sample_users() override {
    sample_process(proc_ / "self", true);
    for (const fs::path& process : processes_in(proc_)) sample_process(process, false);
    started_ = true;
  }

  Use use() const override {
    if (std::ranges::none_of(accounts_, [](const auto& entry) { return entry.second.ours; }))
      throw Error("its users cannot be found, since its driver does not show even this process's use");
    Use use;
    for (const auto& [id, account] : accounts_)
      (account.ours ? use.ours : use.others) += account.last - account.first;
    return use;
  }

 private:
  struct Account {
    bool ours;
    uint64_t first;
    uint64_t last;
  };

  // Several descriptors, even in several processes, may be one client.
  void sample_process(const fs::path& process, bool ours) {
    for (const fs::path& descriptor : entries_of(process / "fd")) {
      if (std::error_code gone; !fs::read_symlink(descriptor, gone).string().starts_with("/dev/dri/"))
        continue;
      const Client client = read_client(process / "fdinfo" / descriptor.filename());
      if (client.device != address_ || !client.busy) continue;
      Account& account =
          accounts_.try_emplace(client.id, Account{ours, started_ ? 0 : *client.busy, 0}).first->second;
      account.ours |= ours;
      account.last = std::max(account.last, *client.busy);
    }
  }

  fs::path file_;
  std::string address_;
  fs::path proc_;
  uint64_t last_;
  bool started_ = false;
  std::map<std::string, Account> accounts_;  // By client.
};

}  // namespace

std::unique_ptr<Sensor> open_hwmon(const fabric::DeviceInfo& device, const System& system) {
  const std::optional<fs::path> file = channel_of(device, system, "energy");
  if (!file) throw Error("neither NVML nor hwmon has an energy counter for it");
  return std::make_unique<Hwmon>(*file, device.pci_address, system);
}

std::optional<int> hwmon_temperature(const fabric::DeviceInfo& device, const System& system) {
  return read_temperature(channel_of(device, system, "temp"));
}

std::optional<int> cpu_temperature(const System& system) {
  std::optional<int> hottest;
  for (const fs::path& monitor : entries_of(system.sys / "class/hwmon")) {
    const std::string name = first_line(monitor / "name");
    // In each of these, the first channel is the package.
    if (name == "coretemp" || name == "k10temp" || name == "cpu_thermal")
      hottest = std::max(hottest, read_temperature(monitor / "temp1_input"));
  }
  return hottest;
}

}  // namespace isobit::meter
