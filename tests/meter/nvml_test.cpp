#include <functional>
#include <numeric>
#include <thread>

#include "base/library.h"
#include "meter_support.h"
#include "nvml/stand_in.h"

namespace isobit::meter {
namespace {

using test::StandInGpu;
using testing::HasSubstr;

class MeterNvml : public test::MeterTest {
 protected:
  MeterNvml() {
    system_.nvml = ISOBIT_NVML_STAND_IN;
    decltype(&isobit_stand_in) get = nullptr;
    Library(system_.nvml).bind(get, "isobit_stand_in");
    stand_in_ = get();
    stand_in_->gpu = {.computing = {kOurPid}};
  }

  // Makes a change, and lets the meter sample it that many times.
  void change(const std::function<void(StandInGpu&)>& edit, int rounds = 8) {
    std::unique_lock lock(stand_in_->mutex);
    edit(stand_in_->gpu);
    for (const int end = stand_in_->gpu.sample_calls + rounds; stand_in_->gpu.sample_calls < end;
         lock.lock()) {
      lock.unlock();
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  // Of a run that begins with the GPU as it is now, and goes on with these users.
  Reading with_users(const std::vector<uint32_t>& computing, const std::map<uint32_t, uint32_t>& percent,
                     int rounds = 8) {
    Meter meter({&device_, 1}, system_);
    change(
        [&](StandInGpu& gpu) {
          gpu.computing = computing;
          gpu.percent = percent;
        },
        rounds);
    return std::move(meter).stop().readings.at(1);
  }

  static void expect_shared(const Reading& reading, const std::string& words) {
    EXPECT_FALSE(reading.microjoules);
    EXPECT_TRUE(reading.shared);
    EXPECT_THAT(reading.reason, HasSubstr(words));
  }

  test::StandIn* stand_in_;
  fabric::DeviceInfo device_{
      .id = "cuda:0", .name = "", .driver = "", .limits = {}, .uuid = "0123456789abcdef"};
};

TEST_F(MeterNvml, ReadsTheCounterOnItsUpdatesAtBothEnds) {
  system_.sample_period = std::chrono::hours(1);
  stand_in_->gpu.pending = 7000;
  Meter meter({&device_, 1}, system_);
  change([](StandInGpu& gpu) { gpu.pending = 9000; }, 0);
  const Measurement result = std::move(meter).stop();
  const Reading& gpu = result.readings.at(1);
  EXPECT_EQ(gpu.microjoules, 9'001'000);
  EXPECT_EQ(gpu.uncertainty_microjoules, 16'002'000);
  EXPECT_EQ(gpu.fabric, "cuda:0");
  EXPECT_EQ(gpu.counter_class, "nvml");
  EXPECT_GT(gpu.microseconds, 0);
  // The CPU has no counter here.
  EXPECT_EQ(result.total_microjoules, gpu.microjoules);
  EXPECT_TRUE(result.is_lower_bound);
}

TEST_F(MeterNvml, FindsAGpuByItsAddressAndMetersItOnce) {
  fabric::DeviceInfo vulkan = device_;
  vulkan.id = "vulkan:0";
  vulkan.uuid = "not what NVML has";
  vulkan.pci_address = device_.pci_address = test::kStandInAddress;
  Meter meter({}, system_);
  meter.add(vulkan);
  meter.add(device_);
  meter.add({.id = "emulator", .name = "", .driver = "", .limits = {}, .is_software = true});
  const Measurement result = std::move(meter).stop();
  ASSERT_EQ(result.readings.size(), 2);
  EXPECT_EQ(result.readings[1].fabric, "vulkan:0");
  EXPECT_TRUE(result.readings[1].microjoules);
}

TEST_F(MeterNvml, AttributesFromNinetyNinePercent) {
  stand_in_->gpu.drawing = {kOurPid, 7};
  EXPECT_EQ(with_users({kOurPid}, {{kOurPid, 90}}).share_permille, 1000);
  const Reading enough = with_users({kOurPid}, {{kOurPid, 99}, {7, 1}});
  EXPECT_TRUE(enough.microjoules) << enough.reason;
  stand_in_->gpu.percent = {{kOurPid, 98}, {7, 2}};
  expect_shared(with_users({kOurPid}, stand_in_->gpu.percent), "we held 98.0%");
}

TEST_F(MeterNvml, RemembersARivalThatLeft) {
  Meter meter({&device_, 1}, system_);
  change([](StandInGpu& gpu) { gpu.computing = {kOurPid, 7}, gpu.percent = {{kOurPid, 1}, {7, 99}}; });
  change([](StandInGpu& gpu) { gpu.computing = {kOurPid}, gpu.percent = {}; });
  expect_shared(std::move(meter).stop().readings.at(1), "we held 1.0%");
}

TEST_F(MeterNvml, IgnoresAProcessThatLeftBeforeTheStart) {
  system_.sample_period = std::chrono::hours(1);
  stand_in_->gpu.percent = {{7, 100}};
  EXPECT_TRUE(with_users({kOurPid}, {{7, 40}, {kOurPid, 60}}, 0).microjoules);
}

TEST_F(MeterNvml, WithoutSamplesOnlyALoneUserGetsAFigure) {
  stand_in_->gpu.sample_result = 3;
  EXPECT_TRUE(with_users({kOurPid}, {}).microjoules);
  std::vector<uint32_t> crowd(300);
  std::iota(crowd.begin(), crowd.end(), 1);
  expect_shared(with_users(crowd, {}), "sampled nobody");
}

TEST_F(MeterNvml, InAContainerALoneUserIsUs) {
  stand_in_->gpu.computing = stand_in_->gpu.drawing = {90210};
  EXPECT_TRUE(with_users({90210}, {{90210, 100}}).microjoules);
  expect_shared(with_users({90210, 90211}, {{90211, 100}}), "process ids");
}

TEST_F(MeterNvml, TakesSamplesUnderTheHostsIdForOurs) {
  EXPECT_TRUE(with_users({kOurPid}, {{90210, 100}}).microjoules);
  expect_shared(with_users({kOurPid}, {{90210, 50}, {90211, 50}}), "we held 0.0%");
  stand_in_->gpu.percent = {};
  expect_shared(with_users({kOurPid}, {{0, 100}}), "we held 0.0%");
}

TEST_F(MeterNvml, SeesARivalInASandboxThatHasOneId) {
  const std::string context = "0-1 rw-s 0 0:5 1 /dev/nvidia3\n1-2 rw-s 0 0:5 2 /dev/nvidia-uvm";
  stand_in_->gpu.computing = {1};
  put("proc/40/maps", context);
  put("proc/41/maps", "0-1 rw-s 0 0:5 1 /dev/nvidia3");
  EXPECT_TRUE(with_users({1}, {{1, 100}}).microjoules);
  expect_shared(with_users({1, 1}, {{1, 100}}), "process ids");
  stand_in_->gpu.computing = {1};
  put("proc/41/maps", context);
  expect_shared(with_users({1}, {{1, 100}}), "process ids");
}

TEST_F(MeterNvml, SaysWhyThereIsNoFigure) {
  const auto reason = [&](const StandInGpu& gpu) {
    stand_in_->gpu = gpu;
    const Measurement result = Meter({&device_, 1}, system_).stop();
    EXPECT_FALSE(result.total_microjoules);
    EXPECT_FALSE(result.readings.at(1).shared);
    return result.readings.at(1).reason;
  };
  EXPECT_THAT(reason({}), HasSubstr("does not list even this process"));
  EXPECT_THAT(reason({.list_result = 4}), HasSubstr("cannot list its users"));
  EXPECT_THAT(reason({.energy_result = 3}), HasSubstr("cannot read its energy: Not Supported"));
  system_.patience = std::chrono::milliseconds(10);
  EXPECT_THAT(reason({.idle = 0}), HasSubstr("did not move"));
}

TEST_F(MeterNvml, RefusesACounterThatWasReset) {
  Meter meter({&device_, 1}, system_);
  change([](StandInGpu& gpu) { gpu.millijoules = 0; }, 0);
  EXPECT_THAT(std::move(meter).stop().readings.at(1).reason, HasSubstr("backwards"));
}

TEST_F(MeterNvml, AnswersQuickQuestions) {
  EXPECT_TRUE(has_counter(&device_, system_));
  EXPECT_EQ(temperature(&device_, system_), 61000);
  stand_in_->gpu.energy_result = 3;
  EXPECT_FALSE(has_counter(&device_, system_));
  device_.uuid = "fedcba9876543210";
  EXPECT_FALSE(temperature(&device_, system_));
}

}  // namespace
}  // namespace isobit::meter
