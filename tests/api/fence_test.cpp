// Acquire fences, releases and pools.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <thread>
#include <utility>

#include "api/device.h"
#include "api/support.h"
#include "engine/late_device.h"
#include "fabric/host_fences.h"

namespace isobit::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::StartsWith;

const isobit_format kFormat = make_format(23, 17);

void count_release(void* count) { ++*static_cast<int*>(count); }

TEST(Fence, APollIsPendingAndALongerWaitTimesOut) {
  api::Fence fence = api::Fence::host();
  EXPECT_EQ(isobit_fence_wait(fence.get(), 0), ISOBIT_PENDING);
  EXPECT_EQ(isobit_fence_wait(fence.get(), 1000), ISOBIT_TIMEOUT);
  const std::jthread producer([&] { fence.signal(); });
  EXPECT_EQ(isobit_fence_wait(fence.get(), UINT64_MAX), ISOBIT_OK);
}

TEST(Fence, APendingFenceMakesAnImportBusyAndTheRetryWaits) {
  const NoiseClip clip(kFormat);
  api::Fence fence = api::Fence::host();
  int releases = 0;
  isobit_frame_desc desc = clip.reference[0].host_desc();
  desc.planes[2].acquire = fence.sync();
  desc.on_release = count_release;
  desc.user = &releases;
  EXPECT_FALSE(api::Frame::try_import({}, desc));
  EXPECT_THAT(isobit_last_error(), HasSubstr("plane 2: acquire"));
  EXPECT_THAT(failure_of([&] { return api::Frame({}, desc, 1ms); }), StartsWith("timeout: "));
  EXPECT_EQ(releases, 0);
  const std::jthread producer([&] {
    std::this_thread::sleep_for(5ms);
    fence.signal();
  });
  EXPECT_TRUE(api::Frame({}, desc));
  EXPECT_EQ(releases, 1);
}

TEST(Fence, ASyncFileIsPolled) {
  const NoiseClip clip(kFormat);
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  isobit_frame_desc desc = clip.reference[0].host_desc();
  desc.planes[0].acquire = {ISOBIT_FENCE_SYNC_FILE, ends[0], 0, 0, 0};
  EXPECT_FALSE(api::Frame::try_import({}, desc));
  ASSERT_EQ(write(ends[1], "", 1), 1);
  EXPECT_TRUE(api::Frame::try_import({}, desc));
  for (const int end : ends) close(end);
}

TEST(Release, WaitsForEveryScorerAndComesAfterItsFences) {
  const NoiseClip clip(kFormat);
  const api::Device emulator("emulator");
  struct Watch {
    api::Fence fence;
    int releases = 0;
  } watch;
  isobit_frame_desc desc = clip.reference[0].host_desc();
  desc.memory = ISOBIT_MEMORY_DEVICE_POINTER;
  desc.user = &watch;
  desc.on_release = [](void* user) {
    EXPECT_TRUE(static_cast<Watch*>(user)->fence.poll());
    ++static_cast<Watch*>(user)->releases;
  };
  api::Frame shared(emulator, desc);
  watch.fence = shared.release_fence();
  EXPECT_THAT(failure_of([&] { watch.fence.signal(); }), StartsWith("bad usage"));
  EXPECT_THAT(failure_of([&] {
                shared.release_fence({ISOBIT_FENCE_SYNC_FILE, 0, 0, 0, 0});
              }),
              StartsWith("unsupported"));

  api::Scorer first(emulator, quick_options(), scorer_desc(kFormat));
  api::Scorer second(emulator, quick_options(), scorer_desc(kFormat));
  const api::Frame other({}, clip.distorted[0].host_desc());
  first.submit(shared, other);
  second.submit(shared, other);
  shared.reset();
  first.finish();
  // Motion still needs it.
  second.flush();
  EXPECT_FALSE(watch.fence.poll());
  second.submit(other, other);
  second.flush();
  EXPECT_EQ(watch.releases, 1);
}

enum class Plant : uint8_t { kNone, kSkippedWait, kEarlyRelease };

class PlantedQueue final : public fabric::Queue {
 public:
  PlantedQueue(std::unique_ptr<Queue> real, Plant plant) : real_(std::move(real)), plant_(plant) {}

  void upload(const fabric::Buffer& to, size_t offset, std::span<const std::byte> from) override {
    real_->upload(to, offset, from);
  }
  void download(std::span<std::byte> to, const fabric::Buffer& from, size_t offset) override {
    real_->download(to, from, offset);
  }
  void clear(const fabric::Buffer& buffer) override { real_->clear(buffer); }
  void launch(const fabric::Module& module, wave::Extent grid, std::span<const fabric::Buffer* const> buffers,
              std::span<const uint32_t> scalars) override {
    real_->launch(module, grid, buffers, scalars);
  }
  void wait() override { real_->wait(); }
  void wait_for(const std::shared_ptr<const fabric::Fence>& fence) override {
    if (plant_ != Plant::kSkippedWait) real_->wait_for(fence);
  }
  std::shared_ptr<const fabric::Fence> mark() override {
    if (plant_ != Plant::kEarlyRelease) return real_->mark();
    const std::shared_ptr<fabric::Signal> passed = fabric::make_host_fence();
    passed->signal();
    return passed;
  }

 private:
  std::unique_ptr<Queue> real_;
  Plant plant_;
};

// A busy device: its commands run as late as they may. Its "CUDA events" are LateWrites.
class LoadedDevice final : public fabric::Device, public fabric::Interop {
 public:
  explicit LoadedDevice(Plant plant) : plant_(plant) {}

  LateDevice late;

 private:
  const fabric::DeviceInfo& info() const override { return late.info(); }
  std::unique_ptr<fabric::Buffer> allocate(size_t size) override { return late.allocate(size); }
  Bytes allocate_pinned(size_t size) override { return late.allocate_pinned(size); }
  std::unique_ptr<fabric::Queue> make_queue() override {
    return std::make_unique<PlantedQueue>(late.make_queue(), plant_);
  }
  std::string translate(const wave::Program& program) const override { return late.translate(program); }
  const fabric::Module& load(const wave::Program& program) override { return late.load(program); }
  fabric::Interop* interop() override { return this; }

  std::vector<fabric::MemoryKind> memory_kinds() const override { return real_.memory_kinds(); }
  std::vector<fabric::FenceKind> fence_kinds() const override { return {fabric::FenceKind::kCudaEvent}; }
  fabric::ImportedPlane import_plane(const fabric::ExternalPlane& plane,
                                     std::shared_ptr<const fabric::Fence> acquire) override {
    return imported_.emplace_back(real_.import_plane(plane, std::move(acquire)));
  }
  std::shared_ptr<const fabric::Fence> import_fence(const fabric::ExternalFence& fence) override {
    return std::make_shared<LateWrite>(std::bit_cast<const LateWrite*>(fence.handle)->write);
  }
  std::shared_ptr<fabric::Signal> make_signal(const fabric::ExternalFence& fence) override {
    return real_.make_signal(fence);
  }
  fabric::ExternalPlane expose(const fabric::Buffer& buffer) const override { return real_.expose(buffer); }

  Plant plant_;
  fabric::Interop& real_ = *late.interop();
  // Kept, so that an early release gives wrong scores and no crash.
  std::vector<fabric::ImportedPlane> imported_;
};

api::Device handle_of(const std::shared_ptr<LoadedDevice>& device) {
  return api::Device(new isobit_device{std::make_shared<library::Device>(device)});
}

void write_frame(const StoredFrame& frame, const isobit_frame_desc& where) {
  for (size_t i = 0; i < frame.planes.size(); ++i) {
    const isobit_plane& plane = where.planes[i];
    frame.planes[i].copy_to(std::bit_cast<void*>(plane.handle + plane.offset), plane.pitch);
  }
}

// Its write happens once, when a queue first waits for it.
LateWrite late_write(const StoredFrame& frame, const isobit_frame_desc& where) {
  return LateWrite([&frame, where, done = std::make_shared<bool>()] {
    if (!std::exchange(*done, true)) write_frame(frame, where);
  });
}

isobit_sync sync_of(const LateWrite& write) {
  return {ISOBIT_FENCE_CUDA_EVENT, 0, std::bit_cast<uint64_t>(&write), 0, 0};
}

void wipe(void* surface) {
  for (StoredPlane& plane : static_cast<StoredFrame*>(surface)->planes)
    std::ranges::fill(plane.bytes, std::byte{0});
}

// The producer writes every other surface only behind its fence, and wipes each at its release.
std::string digest_under_load(const NoiseClip& clip, Plant plant) {
  const auto loaded = std::make_shared<LoadedDevice>(plant);
  const api::Device device = handle_of(loaded);
  std::deque<StoredFrame> surfaces;
  const auto import = [&](const StoredFrame& frame) {
    if (surfaces.size() % 16 == 0) loaded->late.advance();
    StoredFrame& surface = surfaces.emplace_back(frame);
    isobit_frame_desc desc = surface.host_desc();
    desc.memory = ISOBIT_MEMORY_DEVICE_POINTER;
    desc.on_release = wipe;
    desc.user = &surface;
    const LateWrite write = late_write(frame, desc);
    if (surfaces.size() % 2 == 0) {
      wipe(&surface);
      desc.planes[0].acquire = sync_of(write);
    }
    return api::Frame::try_import(device, desc);
  };
  return score_clip(device, clip, import).result().digest;
}

TEST(UnderLoad, ASkippedWaitAndAnEarlyReleaseAreCaught) {
  const NoiseClip clip(kFormat, ISOBIT_LAYOUT_SEMI_PLANAR, 18);
  const std::string expected = digest_on_cpu(clip);
  EXPECT_EQ(digest_under_load(clip, Plant::kNone), expected);
  EXPECT_NE(digest_under_load(clip, Plant::kSkippedWait), expected);
  EXPECT_NE(digest_under_load(clip, Plant::kEarlyRelease), expected);
}

TEST(UnderLoad, ALostDeviceFailsTheRunAndReleasesItsFrames) {
  const NoiseClip clip(kFormat);
  const auto loaded = std::make_shared<LoadedDevice>(Plant::kNone);
  const api::Device device = handle_of(loaded);
  api::Scorer scorer(device, quick_options(), scorer_desc(kFormat));
  isobit_frame_desc desc = clip.reference[0].host_desc();
  desc.memory = ISOBIT_MEMORY_DEVICE_POINTER;
  int releases = 0;
  desc.on_release = count_release;
  desc.user = &releases;
  scorer.submit(api::Frame(device, desc), api::Frame(device, desc));
  loaded->late.lost = true;
  EXPECT_THAT(failure_of([&] { scorer.flush(); }), StartsWith("device fault: "));
  EXPECT_EQ(releases, 2);
  EXPECT_THAT(failure_of([&] { scorer.finish(); }), StartsWith("device fault: "));
}

isobit_pool_desc pool_desc(uint32_t count, uint32_t layout, bool on_host) {
  auto desc = api::sized<isobit_pool_desc>();
  desc.flags = ISOBIT_IMPORT_CLAMP;
  desc.count = count;
  desc.format = kFormat;
  desc.layout = layout;
  desc.on_host = on_host ? 1 : 0;
  return desc;
}

uint32_t frames_for_a_pair(const api::Device& device) {
  return 2 * (api::Scorer(device, quick_options(), scorer_desc(kFormat)).info().most_held + 1);
}

TEST(Pool, FramesAreHandedOutAgainOnlyAfterTheirReaders) {
  const NoiseClip clip(kFormat, ISOBIT_LAYOUT_SEMI_PLANAR, 40);
  const api::Device device = handle_of(std::make_shared<LoadedDevice>(Plant::kNone));
  const uint32_t count = frames_for_a_pair(device);
  ASSERT_LT(count, 80);
  for (const bool fenced : {false, true}) {
    api::Pool pool(device, pool_desc(count, ISOBIT_LAYOUT_SEMI_PLANAR, false));
    expect_same_bits(device, clip, [&](const StoredFrame& stored) {
      isobit_frame_desc where;
      api::Frame frame = pool.take(where);
      EXPECT_EQ(where.memory, ISOBIT_MEMORY_DEVICE_POINTER);
      const LateWrite write = late_write(stored, where);
      if (!fenced) write.write();
      frame.publish(fenced ? sync_of(write) : isobit_sync{});
      return frame;
    });
  }
}

TEST(Pool, HostFramesScoreOnEveryFabric) {
  const NoiseClip clip(kFormat, ISOBIT_LAYOUT_PLANAR, 24);
  for (const char* fabric : {"cpu", "emulator"}) {
    const api::Device device(fabric);
    api::Pool pool(device, pool_desc(frames_for_a_pair(device), ISOBIT_LAYOUT_PLANAR, true));
    const auto import = [&](const StoredFrame& stored) {
      isobit_frame_desc where;
      api::Frame frame = pool.take(where);
      write_frame(stored, where);
      frame.publish();
      return frame;
    };
    EXPECT_EQ(score_clip(device, clip, import).result().digest, digest_on_cpu(clip));
  }
}

TEST(Pool, IsBusyWhenEmptyAndItsFramesOutliveIt) {
  const NoiseClip clip(kFormat, ISOBIT_LAYOUT_PLANAR, 1);
  api::Device device("emulator");
  api::Pool pool(device, pool_desc(2, ISOBIT_LAYOUT_PLANAR, false));
  isobit_frame_desc where;
  api::Frame reference = pool.take(where);
  write_frame(clip.reference[0], where);
  api::Frame distorted = pool.take(where);
  EXPECT_FALSE(pool.take(where));
  distorted.reset();
  distorted = pool.take(where);
  write_frame(clip.distorted[0], where);

  api::Scorer early(device, quick_options(), scorer_desc(kFormat));
  EXPECT_THAT(failure_of([&] { early.submit(reference, distorted); }), HasSubstr("not been published"));
  api::Scorer scorer(device, quick_options(), scorer_desc(kFormat));
  pool.reset();
  device.reset();
  api::Fence written = api::Fence::host();
  EXPECT_THAT(failure_of([&] { reference.publish(written.sync()); }), StartsWith("busy"));
  written.signal();
  reference.publish(written.sync());
  distorted.publish();
  EXPECT_THAT(failure_of([&] { distorted.publish(); }), StartsWith("bad usage"));
  scorer.submit(reference, distorted);
  EXPECT_EQ(scorer.finish().result().digest, digest_on_cpu(clip));
}

}  // namespace
}  // namespace isobit::test
