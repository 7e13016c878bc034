// The meter on a real NVIDIA GPU, which nothing else may use meanwhile.
#include <array>
#include <cstdio>
#include <filesystem>

#include "base/library.h"
#include "meter/meter.h"
#include "meter/nvml_api.h"
#include "support/devices.h"
#include "support/gpus.h"
#include "wave/builder.h"
#include "wave/recorder.h"

namespace isobit::meter {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// NVML with nothing of the meter between.
class Witness {
 public:
  explicit Witness(const fabric::DeviceInfo& device) {
    const Library library("libnvidia-ml.so.1");
    int (*initialise)() = nullptr;
    int (*find)(const char*, void**) = nullptr;
    library.bind(initialise, "nvmlInit_v2");
    library.bind(find, "nvmlDeviceGetHandleByUUID");
    library.bind(read_, "nvmlDeviceGetTotalEnergyConsumption");
    EXPECT_EQ(initialise(), 0);
    EXPECT_EQ(find(nvml::uuid_text(device.uuid).c_str(), &gpu_), 0);
  }

  double joules() const {
    unsigned long long millijoules = 0;
    EXPECT_EQ(read_(gpu_, &millijoules), 0);
    return static_cast<double>(millijoules) / 1e3;
  }

 private:
  int (*read_)(void*, unsigned long long*) = nullptr;
  void* gpu_ = nullptr;
};

class MeterOnGpu : public testing::Test {
 protected:
  void SetUp() override {
    fabric::probe_distinct_hardware([&](const fabric::Probe& probe) {
      if (probe.id.starts_with("cuda") && test::opened(probe)) device_ = probe.device;
      return !device_;
    });
    if (!device_) GTEST_SKIP() << "needs an NVIDIA GPU";
    load(0s);
  }

  void load(Clock::duration time) const {
    static const wave::Program spin = wave::record("spin", 256, [] {
      const wave::Memory out = wave::Memory::output();
      wave::Variable<uint32_t> value(wave::thread_id());
      wave::for_range(0, 100'000, 1, [&](wave::U32 i) { value.set(value.get() * value.get() + i); });
      out.store(4, value.get(), 4 * (256 * wave::group_id(0) + wave::thread_id()));
    });
    constexpr uint32_t kGroups = 2048;
    const std::unique_ptr<fabric::Buffer> buffer = device_->allocate(size_t{4} * 256 * kGroups);
    const std::unique_ptr<fabric::Queue> queue = device_->make_queue();
    const std::array<const fabric::Buffer*, 1> buffers = {buffer.get()};
    const Clock::time_point end = Clock::now() + time;
    do {
      queue->launch(device_->load(spin), {kGroups}, buffers, {});
      queue->wait();
    } while (Clock::now() < end);
  }

  std::shared_ptr<fabric::Device> device_;
};

TEST_F(MeterOnGpu, AgreesWithNvmlAndRefusesASharedGpu) {
  const fabric::DeviceInfo& info = device_->info();
  ASSERT_TRUE(has_counter(&info));
  EXPECT_GT(temperature(&info).value_or(0), 0);
  const Witness witness(info);
  Meter meter({&info, 1});
  const double before = witness.joules();
  load(10s);
  const double expected = witness.joules() - before;
  const Reading alone = std::move(meter).stop().readings.at(1);
  const double joules = static_cast<double>(alone.microjoules.value_or(0)) / 1e6;
  fmt::print("alone: {} J +- {} uJ in {} us; NVML: {} J\n", joules, alone.uncertainty_microjoules,
             alone.microseconds, expected);
  EXPECT_NEAR(joules, expected, 0.05 * expected) << alone.reason;

  const test::ScopedVariable program("ISOBIT_TEST_PROGRAM", std::filesystem::read_symlink("/proc/self/exe"));
  Meter second({&info, 1});
  std::FILE* rival = popen(  // NOLINT(cert-env33-c)
      "\"$ISOBIT_TEST_PROGRAM\" --gtest_also_run_disabled_tests --gtest_filter=MeterOnGpu.DISABLED_Rival",
      "r");
  ASSERT_NE(rival, nullptr);
  std::array<char, 256> line{};
  while (std::fgets(line.data(), line.size(), rival) != nullptr &&
         !std::string(line.data()).starts_with("loading")) {
  }
  load(1200ms);
  const Reading shared = std::move(second).stop().readings.at(1);
  while (std::fgets(line.data(), line.size(), rival) != nullptr) {
  }
  EXPECT_EQ(pclose(rival), 0);
  fmt::print("with a rival: {}\n", shared.reason);
  EXPECT_TRUE(shared.shared);
  EXPECT_FALSE(shared.microjoules);
}

// The second process of the test above.
TEST_F(MeterOnGpu, DISABLED_Rival) {
  fmt::print("loading\n");
  std::fflush(stdout);
  load(1200ms);
}

}  // namespace
}  // namespace isobit::meter
