#include "engine/placement.h"

#include "base/files.h"
#include "engine/qualify.h"
#include "kernels/motion/motion.h"
#include "kernels/psnr/psnr.h"
#include "support/faulty_device.h"
#include "support/support.h"

namespace isobit::engine {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Qualification : public testing::Test {
 protected:
  Placement place() { return place_on(device_, {&motion_, &psnr_}, {64, 48}, pool_); }

  test::TemporaryFolder cache_;
  test::ScopedVariable variable_{"XDG_CACHE_HOME", cache_.path()};
  std::shared_ptr<test::FaultyDevice> device_ = std::make_shared<test::FaultyDevice>();
  kernels::Motion motion_{1};
  kernels::Psnr psnr_{true};
  ThreadPool pool_{2};
};

TEST_F(Qualification, KeepsAWrongKernelOffTheDeviceEvenAfterARightOnePassed) {
  EXPECT_THAT(place().places, ElementsAre(Place::kDevice, Place::kDevice));
  device_ = std::make_shared<test::FaultyDevice>();
  device_->broken_programs = "psnr";
  const Placement placement = place();
  EXPECT_THAT(placement.places, ElementsAre(Place::kDevice, Place::kCpu));
  EXPECT_THAT(placement.fallbacks, ElementsAre(AllOf(HasSubstr("psnr"), HasSubstr("differ"))));
}

TEST_F(Qualification, RemembersVerdictsAndSurvivesDamagedOnes) {
  device_->broken_programs = "psnr";
  const std::vector<Place> places = place().places;
  device_->launches = 0;
  EXPECT_EQ(place().places, places);
  EXPECT_EQ(device_->launches, 0);
  for (const auto& file : std::filesystem::directory_iterator(cache_ / "isobit/verdicts"))
    write_file(file, "pa");
  EXPECT_EQ(place().places, places);
  EXPECT_GT(device_->launches, 0);
}

TEST_F(Qualification, DoesNotRememberAnError) {
  device_->out_of_memory = true;
  EXPECT_EQ(place().device, nullptr);
  device_->out_of_memory = false;
  EXPECT_TRUE(place().fallbacks.empty());
}

TEST_F(Qualification, WorksWithoutAWritableCache) {
  write_file(cache_ / "isobit", "a file in the way");
  EXPECT_TRUE(place().fallbacks.empty());
}

TEST_F(Qualification, CoversTheIngestProgramsOfALayout) {
  using kernels::PixelLayout;
  EXPECT_EQ(disqualify_ingest(*device_, PixelLayout::kSemiPlanar, 10), std::nullopt);
  for (const std::string program : {"any", "aligned", "pairs"}) {
    device_ = std::make_shared<test::FaultyDevice>();  // An open device remembers what it has passed.
    device_->broken_programs = "ingest_bytes2_" + program;
    EXPECT_NE(disqualify_ingest(*device_, PixelLayout::kSemiPlanar, 10), std::nullopt) << program;
    EXPECT_EQ(disqualify_ingest(*device_, PixelLayout::kV210, 10).has_value(), program == "any");
  }
}

TEST(FabricName, TakesOnlyTheDocumentedForms) {
  EXPECT_EQ(FabricName::parse("cuda:12").index, 12);
  EXPECT_EQ(FabricName::parse("vulkan").kind, "vulkan");
  for (const char* text : {"", "gpu", "cpu:0", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_THROW(FabricName::parse(text), UsageError) << text;
  }
}

}  // namespace
}  // namespace isobit::engine
