#include <algorithm>
#include <bit>

#include "engine/engine.h"
#include "kernels/clip.h"
#include "kernels/psnr/psnr.h"
#include "late_device.h"
#include "support/devices.h"
#include "support/faulty_device.h"
#include "support/support.h"

namespace isobit::engine {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Sums = std::vector<uint64_t>;

constexpr Format kFormat{37, 21, Chroma::k420, 10};

// Reports its state at once, whatever the timeout.
struct Switch final : fabric::Fence {
  bool wait(std::chrono::nanoseconds /*timeout*/) const override {
    if (broken) throw InputError("the producer has failed");
    return on;
  }
  bool on = false;
  bool broken = false;
};

class DeviceFrames : public testing::Test {
 protected:
  static Frame painted(const Format& format, int time) {
    Frame frame = FramePool(format).take();
    paint(frame, kernels::Pattern::kNatural, 3, time, time % 2);
    return frame;
  }

  // The second kernel may be placed apart from the first.
  void start(const std::shared_ptr<fabric::Device>& device, Place second = Place::kDevice) {
    Placement placement{device, {Place::kDevice, second}, {}};
    if (!device) placement.places = {Place::kReference, Place::kReference};
    sums_.clear();
    engine_.emplace(std::vector<Pass>{{&psnr_}, {&luma_psnr_}}, kFormat, 1, placement, pool_,
                    [this](std::span<const kernels::Sums> sums) {
                      sums_.insert(sums_.end(), sums[0].begin(), sums[0].end());
                    });
  }
  Engine& engine() { return engine_.value(); }
  void submit(const AnyFrame& distorted) { engine().submit({reference_, {}, {engine().admit(distorted)}}); }
  Sums finish() {
    engine().drain();
    return sums_;
  }
  Sums on_the_host(const std::vector<Frame>& frames) {
    start(nullptr);
    for (const Frame& frame : frames) submit(frame);
    return finish();
  }

  // The luma is junk until a queue has waited for the frame, and again from its release.
  DeviceFrame borrowed(const Frame& frame) {
    DeviceFrame lent = copy_to_device(*late_, frame.picture);
    const Plane luma = frame.picture.luma();
    std::vector<std::byte>& bytes = producer_.emplace_back(1 + luma.pitch * luma.height);
    const fabric::ImportedPlane plane =
        late_->interop()->import_plane({.handle = std::bit_cast<uint64_t>(bytes.data()),
                                        .offset = 1,
                                        .pitch = static_cast<size_t>(luma.pitch),
                                        .row_bytes = kFormat.row_bytes(0),
                                        .rows = luma.height},
                                       std::make_shared<test::LateWrite>([&bytes, luma] {
                                         std::copy_n(luma.data, bytes.size() - 1, &bytes[1]);
                                       }));
    lent.planes[0] = {plane.buffer, plane.offset, plane.pitch, {}, plane.ready};
    // The test keeps the buffers, so that an early release gives wrong sums and not a crash.
    kept_.push_back(lent);
    lent.owner = {&bytes, [this, &bytes](const void*) {
                    std::ranges::fill(bytes, std::byte{1});
                    ++released_;
                  }};
    return lent;
  }

  test::TemporaryFolder cache_;
  test::ScopedVariable variable_{"XDG_CACHE_HOME", cache_.path()};
  kernels::Psnr psnr_{true};
  kernels::Psnr luma_psnr_{false};
  ThreadPool pool_{2};
  Frame reference_ = painted(kFormat, 0);
  Frame frame_ = painted(kFormat, 1);
  std::shared_ptr<test::LateDevice> late_ = std::make_shared<test::LateDevice>();
  std::deque<std::vector<std::byte>> producer_;
  std::vector<DeviceFrame> kept_;
  int released_ = 0;
  Sums sums_;
  std::optional<Engine> engine_;
};

TEST_F(DeviceFrames, OfOtherFormatsAreConvertedOnTheDevice) {
  const std::vector<Frame> frames = {
      painted({20, 33, Chroma::k422, 8, {.full_range = true}}, 1), frame_,

      painted({37, 21, Chroma::k444, 8, {.matrix = Colour::Matrix::kRgb, .full_range = true}}, 3)};
  const Sums expected = on_the_host(frames);
  test::Devices devices = {fabric::open_emulator()};
  test::add_gpus(devices);
  for (const auto& device : devices) {
    start(device);
    for (const Frame& frame : frames) submit(copy_to_device(*device, frame.picture, 3));
    EXPECT_EQ(finish(), expected) << device->info().name;
    EXPECT_EQ(engine().host_copies(), 0);
    EXPECT_THAT(engine().steps().at("conform"), ElementsAre(device->info().id));
  }
}

TEST_F(DeviceFrames, AreReadAfterTheirFencesAndReleasedAfterTheirReaders) {
  std::vector<Frame> frames(19);
  for (int time = 0; time < 19; ++time) frames[time] = painted(kFormat, time);
  const Sums expected = on_the_host(frames);
  start(late_);
  for (int time = 0; time < 19; ++time) {
    submit(borrowed(frames[time]));
    engine().poll();
    EXPECT_LE(time + 1 - released_, engine().most_frames_held());
  }
  EXPECT_EQ(finish(), expected);
  EXPECT_EQ(released_, 19);
}

TEST_F(DeviceFrames, PollingReleasesThemBeforeTheKernelsHaveRun) {
  const Sums expected = on_the_host({frame_});
  start(late_);
  submit(borrowed(frame_));
  engine().flush();
  engine().poll();
  EXPECT_EQ(released_, 0);
  late_->advance();
  engine().poll();
  EXPECT_EQ(released_, 1);
  EXPECT_TRUE(sums_.empty());
  late_->advance();
  engine().poll();
  EXPECT_EQ(sums_, expected);
}

TEST_F(DeviceFrames, AFenceThatFailsLosesNoJob) {
  const Sums expected = on_the_host(std::vector(6, frame_));
  start(late_);
  DeviceFrame frame = copy_to_device(*late_, frame_.picture);
  const auto fence = std::make_shared<Switch>();
  frame.planes[2].ready = fence;
  for (int time = 0; time < 3; ++time) submit(frame);
  EXPECT_THROW(submit(frame), fabric::TimeoutError);
  EXPECT_THROW(submit(frame), fabric::TimeoutError);
  EXPECT_THROW(engine().drain(), fabric::TimeoutError);
  fence->broken = true;
  EXPECT_THROW(engine().drain(), InputError);
  fence->broken = false;
  fence->on = true;
  submit(frame);
  EXPECT_EQ(finish(), expected);
  EXPECT_TRUE(engine().fallbacks().empty());
}

TEST_F(DeviceFrames, ALostDeviceEndsTheRunAndReleasesThem) {
  start(late_);
  submit(borrowed(frame_));
  late_->lost = true;
  for (int call = 0; call < 2; ++call)
    EXPECT_THAT([&] { engine().drain(); }, ThrowsMessage<DeviceError>(HasSubstr("lost")));
  EXPECT_EQ(released_, 1);
  EXPECT_TRUE(sums_.empty());
}

TEST_F(DeviceFrames, VisitTheHostOnlyIfTheyMayAndAreCounted) {
  const Sums expected = on_the_host({frame_, frame_});
  start(late_, Place::kCpu);
  DeviceFrame frame = borrowed(frame_);
  EXPECT_THAT([&] { submit(frame); },
              ThrowsMessage<fabric::UnsupportedError>(HasSubstr("the CPU runs psnr")));
  frame.may_visit_host = true;
  submit(frame);
  submit(frame);
  EXPECT_EQ(finish(), expected);
  EXPECT_EQ(engine().host_copies(), 2);
  EXPECT_THAT(engine().fallbacks(), ElementsAre(HasSubstr("copied to the host")));
}

TEST_F(DeviceFrames, AreRefusedWhereAProgramDidNotQualify) {
  for (const char* programs : {"ingest", "conform"}) {
    const auto faulty = std::make_shared<test::FaultyDevice>();
    faulty->broken_programs = programs;
    start(faulty);
    EXPECT_THROW(submit(copy_to_device(*faulty, painted({20, 20}, 1).picture)), fabric::UnsupportedError);
  }
}

TEST_F(DeviceFrames, ThatAreMalformedAreRefusedByPlaneAndField) {
  start(late_);
  const auto expect_refusal = [&](const char* start, auto spoil) {
    DeviceFrame frame = copy_to_device(*late_, frame_.picture);
    spoil(frame);
    EXPECT_THAT([&] { submit(frame); }, ThrowsMessage<InputError>(testing::StartsWith(start)));
  };
  expect_refusal("plane 1: pitch", [](DeviceFrame& frame) { frame.planes[1].pitch = 37; });
  expect_refusal("plane 2: size", [](DeviceFrame& frame) { frame.planes[2].offset += 27; });
  expect_refusal("plane 2: size", [](DeviceFrame& frame) { frame.planes[2].offset = SIZE_MAX - 8; });
  expect_refusal("plane 2 is missing", [](DeviceFrame& frame) { frame.planes[2].buffer = nullptr; });
  expect_refusal("chroma", [](DeviceFrame& frame) { frame.layout = kernels::PixelLayout::kV210; });
}

}  // namespace
}  // namespace isobit::engine
