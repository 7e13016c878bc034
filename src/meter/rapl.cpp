// The CPU's counters, through powercap.
#include <algorithm>
#include <array>
#include <sstream>
#include <vector>

#include "base/error.h"
#include "meter/kernel_files.h"
#include "meter/sensor.h"

namespace isobit::meter {
namespace {

namespace fs = std::filesystem;

class Zone {
 public:
  explicit Zone(const fs::path& folder)
      : file_(folder / "energy_uj"),
        last_(read_count(file_)),
        range_(read_count(folder / "max_energy_range_uj")) {}

  // Returns the energy since the last call.
  uint64_t advance() {
    const uint64_t now = read_count(file_);
    if (std::max(now, last_) > range_) throw Error("{} is past its range", file_.string());
    const uint64_t step = now >= last_ ? now - last_ : range_ - last_ + now;
    last_ = now;
    return step;
  }

 private:
  fs::path file_;
  uint64_t last_;
  uint64_t range_;
};

// The times are in clock ticks.
struct CpuTime {
  uint64_t machine = 0;
  uint64_t ours = 0;
};

// Interrupts are nobody's. Time that a hypervisor has stolen is another's.
uint64_t machine_ticks(const fs::path& file) {
  std::istringstream line(first_line(file));
  std::string label;
  std::array<uint64_t, 8> ticks{};  // user, nice, system, idle, iowait, irq, softirq, steal
  line >> label;
  for (uint64_t& count : ticks) line >> count;
  if (!line) throw Error("its users cannot be found, since {} cannot be read", file.string());
  return ticks[0] + ticks[1] + ticks[2] + ticks[7];
}

// Fields 14 to 17 are the times of the process and of its finished children. The name, field 2, may hold
// anything.
uint64_t process_ticks(const fs::path& file) {
  const std::string text = first_line(file);
  std::istringstream line(text.substr(text.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 14; ++field) line >> skipped;
  std::array<uint64_t, 4> ticks{};
  for (uint64_t& count : ticks) line >> count;
  if (!line) throw Error("its users cannot be found, since {} cannot be read", file.string());
  return ticks[0] + ticks[1] + ticks[2] + ticks[3];
}

class Rapl final : public Sensor {
 public:
  // AMD's zones have the same names. A package holds its cores and graphics but not its DRAM; `psys` holds
  // the packages, and intel-rapl-mmio repeats them.
  explicit Rapl(const System& system) : proc_(system.proc) {
    const fs::path folder = system.sys / "class/powercap";
    for (const fs::path& zone : entries_of(folder, "intel-rapl:")) {
      const std::string name = first_line(zone / "name");
      if (!name.starts_with("package-") && name != "dram") continue;
      ++(name == "dram" ? drams_ : packages_);
      zones_.emplace_back(zone);
    }
    if (packages_ == 0) throw Error("{} has no RAPL package", folder.string());
  }

  std::string_view counter_class() const override { return "rapl"; }
  std::string scope() const override {
    return fmt::format("{} whole CPU package{}, {} DRAM", packages_, packages_ > 1 ? "s" : "",
                       drams_ > 0 ? "with" : "without");
  }
  uint64_t microjoules() override {
    for (Zone& zone : zones_) total_ += zone.advance();
    return total_;
  }

  void sample_users() override {
    last_ = {machine_ticks(proc_ / "stat"), process_ticks(proc_ / "self/stat")};
    if (!first_) first_ = last_;
  }
  Use use() const override {
    // Each file rounds its user and system times down.
    constexpr uint64_t kRounding = 2;
    const CpuTime first = first_.value_or(last_);
    const uint64_t ours = last_.ours - first.ours;
    const uint64_t all = last_.machine - first.machine;
    return {ours, all > ours + kRounding ? all - ours : 0};
  }

 private:
  fs::path proc_;
  std::vector<Zone> zones_;
  int packages_ = 0;
  int drams_ = 0;
  uint64_t total_ = 0;
  std::optional<CpuTime> first_;
  CpuTime last_;
};

}  // namespace

std::unique_ptr<Sensor> open_rapl(const System& system) { return std::make_unique<Rapl>(system); }

}  // namespace isobit::meter
