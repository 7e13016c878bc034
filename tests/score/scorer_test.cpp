#include "score/scorer.h"

#include "kernels/clip.h"
#include "support/devices.h"
#include "support/faulty_device.h"
#include "support/support.h"

namespace isobit::score {
namespace {

using engine::Place;
using testing::ElementsAre;
using testing::HasSubstr;
using Values = std::vector<std::vector<double>>;

// Two videos, of which the first ends early and in the middle of a batch.
class Scoring : public testing::Test {
 protected:
  static constexpr int kFrames = 18;
  static constexpr int kShort = 6;

  engine::Placement everywhere(Place place, const std::shared_ptr<fabric::Device>& device = nullptr) const {
    return {device, std::vector(suite_.kernels().size(), place), {}};
  }

  // Every series of both videos.
  Values score(const engine::Placement& placement, bool frames_on_device = false, bool pinned = false) {
    Scorer scorer({suite_, suite_}, subsample_, pool_);
    scorer.place({&placement, 1});
    FramePool frames = pinned ? scorer.make_frame_pool(kFormat) : FramePool(kFormat);
    kernels::Clip clip = paint_clip(kernels::Pattern::kNatural, 3, kFrames, 2, [&] { return frames.take(); });
    if (foreign_) {
      FramePool others = pinned ? scorer.make_frame_pool(*foreign_) : FramePool(*foreign_);
      for (int time = 2; time < kFrames; ++time)
        paint(clip.distorted[time][1] = others.take(), kernels::Pattern::kNatural, 3, time, 2);
    }
    const auto put = [&](const Frame& frame) {
      return frames_on_device ? engine::AnyFrame(engine::copy_to_device(*placement.device, frame.picture, 2))
                              : engine::AnyFrame(frame);
    };
    for (int time = 0; time < kFrames; ++time) {
      std::vector<std::optional<engine::AnyFrame>> distorted = {put(clip.distorted[time][0]),
                                                                put(clip.distorted[time][1])};
      if (time >= kShort) distorted[0].reset();
      scorer.add(put(clip.reference[time]), distorted, time);
    }
    Values values;
    for (size_t video = 0; video < 2; ++video) {
      for (const metrics::Series& series : scorer.finish(video).series) values.push_back(series.values);
    }
    steps_ = scorer.views().front().engine().steps();
    fallbacks_ = scorer.views().front().engine().fallbacks();
    return values;
  }

  static constexpr Format kFormat{50, 34, Chroma::k420, 10};
  test::TemporaryFolder cache_;
  test::ScopedVariable variable_{"XDG_CACHE_HOME", cache_.path()};
  metrics::Suite suite_ =
      metrics::Suite({{}, {"vif", "adm", "motion", "motion=motion_five_frame_window=true", "psnr"}})
          .for_video(kFormat);
  ThreadPool pool_{3};
  std::map<std::string, std::set<std::string>> steps_;
  std::vector<std::string> fallbacks_;
  std::optional<Format> foreign_;  // Of the second video, from its third frame on.
  int subsample_ = 1;
  Values expected_ = score(everywhere(Place::kReference));
};

TEST_F(Scoring, EveryFabricAndKindOfMemoryGivesTheSameBits) {
  EXPECT_EQ(expected_.front().size(), kShort);
  EXPECT_EQ(expected_.back().size(), kFrames);
  EXPECT_EQ(score(everywhere(Place::kCpu)), expected_);
  for (const auto& device : test::all_devices()) {
    for (const int memory : {0, 1, 2}) {
      EXPECT_EQ(score(everywhere(Place::kDevice, device), memory == 1, memory == 2), expected_);
      EXPECT_THAT(steps_["vif"], ElementsAre(device->info().id));
    }
  }
}

TEST_F(Scoring, FramesOfAnotherFormatAreConvertedAlikeEverywhere) {
  foreign_ = Format{37, 41, Chroma::k422, 8, {.full_range = true}};
  const Values converted = score(everywhere(Place::kReference));
  EXPECT_NE(converted, expected_);
  EXPECT_EQ(score(everywhere(Place::kCpu)), converted);
  for (const auto& device : test::all_devices()) {
    for (const bool pinned : {false, true})
      EXPECT_EQ(score(everywhere(Place::kDevice, device), false, pinned), converted);
    EXPECT_THAT(steps_["conform"], ElementsAre(device->info().id));
  }
  const auto faulty = std::make_shared<test::FaultyDevice>();
  faulty->broken_programs = "conform_down";
  EXPECT_EQ(score(everywhere(Place::kDevice, faulty)), converted);
  EXPECT_THAT(steps_["conform"], ElementsAre("cpu"));
  EXPECT_THAT(fallbacks_, ElementsAre(HasSubstr("conform")));
}

TEST_F(Scoring, ScoredFramesKeepTheirValuesWhenOthersAreDropped) {
  subsample_ = 4;
  const Values sampled = score(everywhere(Place::kCpu));
  for (size_t series = 0; series < sampled.size(); ++series) {
    ASSERT_EQ(sampled[series].size(), (expected_[series].size() + 3) / 4);
    for (size_t i = 0; i < sampled[series].size(); ++i)
      EXPECT_EQ(sampled[series][i], expected_[series][4 * i]);
  }
}

TEST_F(Scoring, KernelsMayBeSplitBetweenTheCpuAndADevice) {
  engine::Placement placement = everywhere(Place::kDevice, fabric::open_emulator());
  placement.places.front() = Place::kCpu;
  EXPECT_EQ(score(placement), expected_);
  EXPECT_THAT(steps_["vif"], ElementsAre("cpu"));
  EXPECT_THAT(steps_["psnr"], ElementsAre("emulator"));
}

TEST_F(Scoring, TheCpuFinishesForADeviceThatIsLost) {
  const auto device = std::make_shared<test::FaultyDevice>();
  device->waits_left = 1;
  EXPECT_EQ(score(everywhere(Place::kDevice, device)), expected_);
  EXPECT_THAT(steps_["adm"], ElementsAre("cpu", "emulator"));
  EXPECT_THAT(fallbacks_, ElementsAre(HasSubstr("lost")));
}

TEST_F(Scoring, TheCpuTakesACallThatADeviceCannot) {
  const auto device = std::make_shared<test::FaultyDevice>();
  device->out_of_memory = true;
  EXPECT_EQ(score(everywhere(Place::kDevice, device)), expected_);
  EXPECT_THAT(steps_["adm"], ElementsAre("cpu"));
  EXPECT_THAT(fallbacks_, ElementsAre(HasSubstr("out of memory")));
}

}  // namespace
}  // namespace isobit::score
