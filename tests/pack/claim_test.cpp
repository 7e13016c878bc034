#include "pack/claim.h"

#include <unistd.h>

#include <filesystem>

#include "../meter/nvml/stand_in.h"
#include "base/files.h"
#include "pack/pack.h"
#include "pack/package.h"
#include "support/faulty_device.h"
#include "support/support.h"

namespace isobit::pack {
namespace {

using testing::HasSubstr;

std::filesystem::path samples() { return std::filesystem::path(ISOBIT_SAMPLE_PACKAGE).parent_path(); }

std::string seal_for_sample(const Claim& claim) {
  return seal(claim, Package(ISOBIT_SAMPLE_PACKAGE).receipt, Key::read_private(samples() / "test-key"));
}

TEST(Claim, TheKeptOneIsReadAndSealedAgain) {
  const std::string kept = Folder(samples()).read("format-1-claim.json", kMostClaimBytes);
  const Claim claim = read_claim(kept, Package(ISOBIT_SAMPLE_PACKAGE).receipt);
  EXPECT_EQ(claim.energy.total_microjoules, 9'001'000);
  EXPECT_TRUE(claim.energy.is_lower_bound);
  EXPECT_EQ(seal_for_sample(claim), kept);
}

TEST(Claim, ASharedCpuIsOnlyAPartWithoutAFigure) {
  const meter::Reading cpu{.fabric = "cpu",
                           .reason = "\"{a}\"\n\xff" + std::string(2000, 'b'),
                           .shared = true,
                           .share_permille = 500};
  const Claim claim{{}, {{cpu}, {}, true}};
  EXPECT_EQ(objection_to(claim.energy), "");
  const Claim read = read_claim(seal_for_sample(claim), Package(ISOBIT_SAMPLE_PACKAGE).receipt);
  EXPECT_EQ(read.energy.readings.at(0).reason, "??a????" + std::string(1017, 'b'));
  EXPECT_EQ(read.energy.readings.at(0).share_permille, 500);
}

// Packs with an emulator that poses as the GPU of the stand-in for NVML.
class MeteredPack : public testing::Test {
 protected:
  MeteredPack() {
    const std::string frame = "FRAME\n" + std::string(16 * 16 * 3 / 2, 'a');
    write_file(folder_ / "source.y4m", "YUV4MPEG2 W16 H16 F25:1\n" + frame + frame);
    const auto device = std::make_shared<test::FaultyDevice>();
    fabric::DeviceInfo info = device->info();
    info.id = "cuda:0";
    info.uuid = "0123456789abcdef";
    info.is_software = false;
    device->disguise = info;
    options_.files.reference = folder_ / "source.y4m";
    options_.files.fabric = {"cpu"};
    options_.files.placing.places["sse"] = {"cuda"};
    options_.files.placing.device = device;
    options_.files.placing.meter = true;
    options_.files.notice = [this](const std::string& text) { notices_ += text; };
    options_.key = samples() / "test-key";
  }

  // What verifying the package finds.
  Outcome pack_with_gpu(const test::StandInGpu& gpu) {
    isobit_stand_in()->gpu = gpu;
    pack(folder_ / "p", options_);
    Options checking;
    checking.files.fabric = {"cpu"};
    Outcome outcome = verify(folder_ / "p", checking);
    EXPECT_THAT(outcome.faults, testing::IsEmpty());
    return outcome;
  }

  const uint32_t pid_ = getpid();
  test::TemporaryFolder folder_;
  test::ScopedVariable cache_{"XDG_CACHE_HOME", folder_ / "cache"};
  Options options_;
  std::string notices_;
};

TEST_F(MeteredPack, ClaimsAGpuOfItsOwn) {
  const Claim claim = pack_with_gpu({.computing = {pid_}}).claim.value_or(Claim{});
  EXPECT_EQ(claim.steps.at("sse"), "cuda:0");
  const meter::Reading& gpu = claim.energy.readings.at(1);
  EXPECT_GE(gpu.microjoules, 1000);
  EXPECT_EQ(gpu.counter_class, "nvml");
  EXPECT_EQ(gpu.share_permille, 1000);
  EXPECT_EQ(gpu.uncertainty_microjoules, 2000);
  EXPECT_EQ(claim.energy.is_lower_bound, !claim.energy.readings.at(0).microjoules);
  EXPECT_EQ(notices_, "");
}

TEST_F(MeteredPack, KeepsThePackageButSealsNoClaimIfTheGpuWasShared) {
  EXPECT_FALSE(pack_with_gpu({.computing = {pid_, pid_ + 1}, .percent = {{pid_, 50}, {pid_ + 1, 50}}}).claim);
  EXPECT_THAT(notices_, HasSubstr("no claim is sealed: cuda:0: it was shared"));
}

}  // namespace
}  // namespace isobit::pack
