// RAPL and hwmon, on folder trees.
#include <atomic>
#include <fstream>
#include <thread>

#include "meter_support.h"

namespace isobit::meter {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

// A counter's file, which moves by a microjoule every millisecond.
class Counter {
 public:
  Counter(fs::path file, uint64_t start, uint64_t range = UINT64_MAX)
      : file_(std::move(file)), range_(range), value_(start) {
    add(0);
    thread_ = std::jthread([this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++ticks_) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        add(1);
      }
    });
  }

  void add(uint64_t amount) {
    const std::lock_guard lock(mutex_);
    value_ = (value_ + amount) % range_;
    std::ofstream(file_.parent_path() / "next") << value_ << "\n";
    fs::rename(file_.parent_path() / "next", file_);
  }

  // The reading is `amount` and some of the ticks.
  void expect(const Reading& reading, uint64_t amount) const {
    EXPECT_GT(reading.microjoules.value_or(0), amount) << reading.reason;
    EXPECT_LE(reading.microjoules.value_or(0), amount + ticks_ + 1);
  }

 private:
  fs::path file_;
  uint64_t range_;
  std::mutex mutex_;
  uint64_t value_;
  std::atomic<uint64_t> ticks_ = 0;
  std::jthread thread_;
};

class MeterRapl : public test::MeterTest {
 protected:
  static constexpr uint64_t kRange = 262'143'328'850;

  MeterRapl() { times(1000, 100); }

  fs::path zone(const std::string& id, const std::string& name, uint64_t energy) const {
    const std::string folder = "sys/class/powercap/intel-rapl" + id;
    put(folder + "/name", name);
    put(folder + "/max_energy_range_uj", std::to_string(kRange));
    put(folder + "/energy_uj", std::to_string(energy));
    return folder_ / folder / "energy_uj";
  }

  void times(int machine, int ours) const {
    put("proc/stat", fmt::format("cpu  {} 0 50 99999 7 8 9 0 0 0\ncpu0 1 2 3", machine));
    put("proc/40/stat", fmt::format("40 (a) b 1) S 1 40 40 0 -1 4194304 100 0 0 0 {} 5 0 0 20 0 1", ours));
  }
};

TEST_F(MeterRapl, AddsPackagesAndDramOnceAcrossAWrap) {
  const auto set_others = [&](uint64_t energy) {
    zone(":1", "package-1", energy);
    zone(":0:2", "dram", energy);
    zone(":0:0", "core", energy);
    zone(":0:1", "uncore", energy);
    zone(":2", "psys", energy);
    zone("-mmio:0", "package-0", energy);
  };
  set_others(0);
  Counter package(zone(":0", "package-0", 0), kRange - 1'000'000, kRange);
  Meter meter({}, system_);
  package.add(5'000'000);
  set_others(300'000'000);
  times(2000, 1095);
  const Measurement result = std::move(meter).stop();
  ASSERT_EQ(result.readings.size(), 1);
  package.expect(result.readings[0], 605'000'000);
  EXPECT_EQ(result.readings[0].scope, "2 whole CPU packages, with DRAM");
  EXPECT_EQ(result.readings[0].share_permille, 995);
  EXPECT_EQ(result.total_microjoules, result.readings[0].microjoules);
  EXPECT_FALSE(result.is_lower_bound);
}

TEST_F(MeterRapl, RefusesABusyMachine) {
  const Counter package(zone(":0", "package-0", 0), 0, kRange);
  Meter meter({}, system_);
  times(2000, 600);
  const Reading cpu = std::move(meter).stop().readings.at(0);
  EXPECT_TRUE(cpu.shared && !cpu.microjoules);
  EXPECT_THAT(cpu.reason, HasSubstr("we held 50.0%"));
}

TEST_F(MeterRapl, SaysWhyThereIsNoCounter) {
  const auto reason = [&] { return Meter({}, system_).stop().readings.at(0).reason; };
  EXPECT_THAT(reason(), HasSubstr("no RAPL package"));
  const fs::path file = zone(":0", "package-0", 5);
  EXPECT_TRUE(has_counter(nullptr, system_));
  write_file(file, "12 kJ\n");
  EXPECT_THAT(reason(), HasSubstr("energy_uj does not hold a count"));
  fs::remove(file);
  EXPECT_THAT(reason(), HasSubstr("energy_uj cannot be read: No such file"));
  EXPECT_FALSE(has_counter(nullptr, system_));
}

TEST_F(MeterRapl, GivesTheHottestPackagesTemperature) {
  EXPECT_FALSE(temperature(nullptr, system_));
  int number = 0;
  for (const auto& [name, value] :
       {std::pair{"coretemp", "52000"}, {"coretemp", "48000"}, {"nvme", "70000"}}) {
    put(fmt::format("sys/class/hwmon/hwmon{}/name", ++number), name);
    put(fmt::format("sys/class/hwmon/hwmon{}/temp1_input", number), value);
  }
  EXPECT_EQ(temperature(nullptr, system_), 52000);
}

class MeterHwmon : public test::MeterTest {
 protected:
  MeterHwmon() {
    put(monitors_ + "hwmon1/name", "i915_gt0");
    put(monitors_ + "hwmon1/energy1_input", "1");
    put(monitors_ + "hwmon2/name", "i915");
    put(monitors_ + "hwmon2/energy1_label", "card");
    put(monitors_ + "hwmon2/energy2_input", "1");
    put(monitors_ + "hwmon2/temp2_input", "44000");
    counter_.emplace(folder_ / monitors_ / "hwmon2/energy1_input", 1'000'000);
  }

  void client(int pid, int fd, int id, const std::string& use, const std::string& address = "0000:03:00.0") {
    put(fmt::format("proc/{}/fdinfo/{}", pid, fd),
        fmt::format("pos:\t0\ndrm-client-id:\t{}\ndrm-pdev:\t{}\n{}", id, address, use));
    fs::create_directories(folder_ / fmt::format("proc/{}/fd", pid));
    std::error_code exists;
    fs::create_symlink("/dev/dri/renderD128", folder_ / fmt::format("proc/{}/fd/{}", pid, fd), exists);
  }

  static std::string busy(int ns) {
    return fmt::format("drm-engine-render:\t{} ns\ndrm-engine-copy:\t0 ns\ndrm-engine-capacity-video:\t2",
                       ns);
  }

  const std::string monitors_ = "sys/bus/pci/devices/0000:03:00.0/hwmon/";
  fabric::DeviceInfo device_{
      .id = "vulkan:0", .name = "", .driver = "", .limits = {}, .pci_address = "0000:03:00.0"};
  std::optional<Counter> counter_;
};

TEST_F(MeterHwmon, CountsEachClientOfThisGpuOnceAndFromTheStart) {
  client(kOurPid, 5, 1, busy(500));
  client(9, 3, 2, busy(1'000'000));
  Meter meter({&device_, 1}, system_);
  counter_->add(70'000'000);
  client(kOurPid, 5, 1, busy(1490));
  client(9, 3, 2, busy(1'000'010));
  client(9, 4, 2, busy(1'000'010));
  client(9, 6, 3, busy(5000), "0000:04:00.0");
  const Reading gpu = std::move(meter).stop().readings.at(1);
  counter_->expect(gpu, 70'000'000);
  EXPECT_EQ(gpu.share_permille, 990);
  EXPECT_EQ(gpu.counter_class, "hwmon");
  EXPECT_THAT(gpu.scope, HasSubstr("(card)"));
}

TEST_F(MeterHwmon, RefusesANewcomerThatCountsCycles) {
  const auto cycles = [](int count) {
    return fmt::format("drm-cycles-ccs:\t{}\ndrm-total-cycles-ccs:\t9{}", count, count);
  };
  client(kOurPid, 5, 1, cycles(0));
  Meter meter({&device_, 1}, system_);
  client(kOurPid, 5, 1, cycles(300));
  client(9, 3, 2, cycles(100));
  const Reading gpu = std::move(meter).stop().readings.at(1);
  EXPECT_TRUE(gpu.shared && !gpu.microjoules);
  EXPECT_EQ(gpu.share_permille, 750);
}

TEST_F(MeterHwmon, NeedsADriverThatShowsUse) {
  client(kOurPid, 5, 1, "");
  EXPECT_THAT(Meter({&device_, 1}, system_).stop().readings.at(1).reason, HasSubstr("users cannot be found"));
}

TEST_F(MeterHwmon, AnswersQuickQuestions) {
  EXPECT_TRUE(has_counter(&device_, system_));
  EXPECT_EQ(temperature(&device_, system_), 44000);
  device_.pci_address = "0000:04:00.0";
  EXPECT_FALSE(has_counter(&device_, system_));
}

}  // namespace
}  // namespace isobit::meter
