// NVIDIA's counter, and its users.
//
// In a container or sandbox NVML may give the host's process ids, or one id for every process inside. This
// process has the GPU open, though, so if only one was ever there, it is this one whatever its id.
#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/error.h"
#include "meter/kernel_files.h"
#include "meter/nvml_api.h"
#include "meter/sensor.h"

namespace isobit::meter {
namespace {

namespace fs = std::filesystem;

struct Found {
  nvml::Api api;
  nvml::Gpu gpu = nullptr;
};

std::optional<Found> find_gpu(const fabric::DeviceInfo& device, const System& system) try {
  Found found{nvml::Api(system.nvml)};
  const bool known = (!device.uuid.empty() && found.api.by_uuid(nvml::uuid_text(device.uuid).c_str(),
                                                                &found.gpu) == nvml::kSuccess) ||
                     (!device.pci_address.empty() &&
                      found.api.by_pci_address(device.pci_address.c_str(), &found.gpu) == nvml::kSuccess);
  return known ? std::optional(found) : std::nullopt;
} catch (const Error&) {
  return std::nullopt;
}

// Calls query(items, &count) with more room until they fit.
template <class Item, class Query>
nvml::Result fetch(std::vector<Item>& items, const Query& query) {
  constexpr uint32_t kMost = 1 << 16;
  for (uint32_t room = 256;; room *= 4) {
    items.assign(room, {});
    uint32_t count = room;
    const nvml::Result result = query(items.data(), &count);
    if (result == nvml::kInsufficientSize && room < kMost) continue;
    items.resize(result == nvml::kSuccess ? std::min(count, room) : 0);
    return result;
  }
}

// A process with a CUDA context maps both the GPU's node and that of unified memory. A monitor does not.
bool has_cuda_context(const fs::path& process, const std::string& node) {
  bool gpu = false;
  bool unified = false;
  std::ifstream maps(process / "maps");
  for (std::string line; !(gpu && unified) && std::getline(maps, line);) {
    gpu |= line.ends_with(node);
    unified |= line.ends_with("/dev/nvidia-uvm");
  }
  return gpu && unified;
}

class Nvml final : public Sensor {
 public:
  Nvml(const Found& found, const System& system) : api_(found.api), gpu_(found.gpu), system_(system) {
    Nvml::microjoules();
  }

  std::string_view counter_class() const override { return "nvml"; }
  std::string scope() const override { return "the whole GPU, with its memory"; }
  uint64_t microjoules() override {
    uint64_t now = 0;
    api_.check(api_.millijoules(gpu_, &now), "read its energy");
    if (now < last_) throw Error("NVML's energy counter went backwards");
    last_ = now;
    return now * 1000;
  }

  void sample_users() override {
    list_processes();
    add_samples();
    if (!listed_.contains(system_.pid)) look_for_neighbours();
    ++rounds_;
  }

  Use use() const override {
    if (listed_.empty()) throw Error("its users cannot be found, since NVML does not list even this process");
    const bool has_our_id = listed_.contains(system_.pid);
    if (has_namesakes_ || (!has_our_id && (listed_.size() > 1 || used_.size() > 1 || has_neighbour_)))
      return {.doubt = "NVML's process ids are not those of this container"};
    if (!has_our_id || is_sampled_under_another_id()) return {};
    Use use;
    for (const auto& [pid, amount] : used_)
      (std::cmp_equal(pid, system_.pid) ? use.ours : use.others) += amount;
    if (listed_.size() > 1 && use.ours == 0 && use.others == 0) use.doubt = "NVML sampled nobody's use";
    return use;
  }

 private:
  // A process that both computes and draws is in two lists.
  void list_processes() {
    for (nvml::Api::ListProcesses* list :
         {api_.compute_processes, api_.graphics_processes, api_.mps_processes}) {
      std::vector<nvml::Process> processes;
      const nvml::Result result =
          fetch(processes, [&](nvml::Process* items, uint32_t* count) { return list(gpu_, count, items); });
      if (list == api_.compute_processes || result != nvml::kNotSupported)
        api_.check(result, "list its users");
      std::set<uint32_t> pids;
      for (const nvml::Process& process : processes) has_namesakes_ |= !pids.insert(process.pid).second;
      listed_.merge(pids);
    }
  }

  // A failure leaves no samples, which matters only if others are listed.
  void add_samples() {
    std::vector<nvml::Sample> samples;
    const uint64_t after = newest_;
    fetch(samples,
          [&](nvml::Sample* items, uint32_t* count) { return api_.samples(gpu_, items, count, after); });
    for (const nvml::Sample& sample : samples) {
      if (sample.time <= after) continue;
      newest_ = std::max(newest_, sample.time);
      const uint64_t amount = uint64_t{sample.cores} + sample.encoder + sample.decoder;
      // The first round is all from before the start. The next samples begin before it, and so may show a
      // process that had already gone.
      if (rounds_ > 0 && amount > 0 && (is_past_start_ || listed_.contains(sample.pid)))
        used_[sample.pid] += amount;
    }
    is_past_start_ |= rounds_ > 0 && newest_ > after;
  }

  // Processes in one sandbox may be a single entry of NVML's.
  void look_for_neighbours() {
    uint32_t minor = 0;
    if (has_neighbour_ || api_.minor_number(gpu_, &minor) != nvml::kSuccess) return;
    const std::string node = fmt::format("/dev/nvidia{}", minor);
    has_neighbour_ = std::ranges::any_of(processes_in(system_.proc), [&](const fs::path& process) {
      std::error_code gone;
      return !fs::equivalent(process, system_.proc / "self", gone) && has_cuda_context(process, node);
    });
  }

  // A driver may translate the ids of its lists and not those of its samples. After a second, our own work
  // would show beside another's. Id 0 is a process that cannot be seen from here.
  bool is_sampled_under_another_id() const {
    constexpr int kRoundsInASecond = 5;
    return listed_.size() == 1 && used_.size() == 1 && !used_.contains(0) && rounds_ > kRoundsInASecond;
  }

  nvml::Api api_;
  nvml::Gpu gpu_;
  System system_;
  uint64_t last_ = 0;

  int rounds_ = 0;
  std::set<uint32_t> listed_;
  bool has_namesakes_ = false;
  bool has_neighbour_ = false;
  std::map<uint32_t, uint64_t> used_;  // Sums of percentages, none of them 0.
  uint64_t newest_ = 0;
  bool is_past_start_ = false;
};

}  // namespace

std::unique_ptr<Sensor> open_nvml(const fabric::DeviceInfo& device, const System& system) {
  const std::optional<Found> found = find_gpu(device, system);
  return found ? std::make_unique<Nvml>(*found, system) : nullptr;
}

std::optional<int> nvml_temperature(const fabric::DeviceInfo& device, const System& system) {
  constexpr int kDieSensor = 0;
  const std::optional<Found> found = find_gpu(device, system);
  uint32_t degrees = 0;
  if (!found || found->api.temperature(found->gpu, kDieSensor, &degrees) != nvml::kSuccess)
    return std::nullopt;
  return static_cast<int>(degrees * 1000);
}

}  // namespace isobit::meter
