// USM and SYCL events through the public interface.
#include <bit>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/library.h"
#include "support.h"
#include "sycl_producer/producer.h"

namespace isobit::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// In milliseconds. The long one lasts until the producer is reset.
constexpr int kShortHold = 300;
constexpr int kLongHold = 60'000;

// A frame in USM, with each plane at an odd start and in padded rows.
struct UsmFrame {
  // Gives the event.
  void* write(SyclProducer::Which queue, const void* after = nullptr) const {
    return sycl->copy(queue, memory, contents.data(), contents.size(), after);
  }
  void spoil(const void* after = nullptr) const {
    sycl->wait(sycl->copy(SyclProducer::kSecond, memory, rubbish.data(), rubbish.size(), after));
  }

  const SyclProducer* sycl = nullptr;
  isobit_frame_desc desc{};
  std::byte* memory = nullptr;
  std::vector<std::byte> contents;
  std::vector<std::byte> rubbish;
  std::optional<api::Fence> release;
  int releases = 0;
};

class Sycl : public testing::Test {
 protected:
  void SetUp() override {
    if (api::Device::count("sycl") == 0 || !std::filesystem::exists(ISOBIT_SYCL_PRODUCER))
      GTEST_SKIP() << "needs the SYCL module and a SYCL device";
    decltype(&isobit_sycl_producer) get = nullptr;
    Library(ISOBIT_SYCL_PRODUCER).bind(get, "isobit_sycl_producer");
    sycl_ = get();
    open_around(SyclProducer::kFirst);
  }

  void open_around(SyclProducer::Which queue) {
    auto context = api::sized<isobit_context>();
    context.queue = sycl_->queue(queue);
    device_ = api::Device("sycl", context);
  }

  void TearDown() override {
    if (sycl_ != nullptr) sycl_->reset();
  }

  // The frame is not written yet.
  UsmFrame& allocate(const StoredFrame& stored, SyclProducer::Kind kind = SyclProducer::kDevice) {
    UsmFrame& frame = frames_.emplace_back();
    frame.sycl = sycl_;
    frame.desc = stored.blank_desc();
    frame.desc.memory = ISOBIT_MEMORY_DEVICE_POINTER;
    for (size_t i = 0; i < stored.planes.size(); ++i) {
      isobit_plane& plane = frame.desc.planes[i];
      plane.offset = frame.contents.size() | 1;
      plane.pitch = static_cast<int64_t>(stored.planes[i].row_bytes) + 7;
      frame.contents.resize(plane.offset + plane.pitch * stored.planes[i].rows);
      stored.planes[i].copy_to(&frame.contents[plane.offset], plane.pitch);
    }
    frame.rubbish.assign(frame.contents.size(), std::byte{0x55});
    frame.memory = sycl_->allocate(SyclProducer::kSecond, kind, frame.contents.size());
    for (isobit_plane& plane : frame.desc.planes) plane.handle = std::bit_cast<uint64_t>(frame.memory);
    return frame;
  }

  UsmFrame& written(const StoredFrame& stored, SyclProducer::Kind kind = SyclProducer::kDevice) {
    UsmFrame& frame = allocate(stored, kind);
    sycl_->wait(frame.write(SyclProducer::kSecond));
    return frame;
  }

  // The last frame is written late, by that queue.
  std::string digest_of_late_write(SyclProducer::Which queue, int hold, bool give_event) {
    const auto import = [&](const StoredFrame& stored) {
      if (&stored != &clip_.distorted.back()) return api::Frame(device_, written(stored).desc);
      UsmFrame& frame = allocate(stored);
      frame.spoil();
      const void* done = frame.write(queue, sycl_->hold(queue, hold));
      const isobit_sync event = {ISOBIT_FENCE_SYCL_EVENT, -1, std::bit_cast<uint64_t>(done), 0, 0};
      for (size_t i = 0; i < stored.planes.size() && give_event; ++i) frame.desc.planes[i].acquire = event;
      return api::Frame(device_, frame.desc);
    };
    std::string digest = score_clip(device_, clip_, import).result().digest;
    sycl_->reset();
    return digest;
  }

  // Its producer writes over it as soon as its release event allows.
  api::Frame lend(const StoredFrame& stored) {
    UsmFrame& frame = written(stored);
    frame.desc.user = &frame;
    frame.desc.on_release = [](void* user) {
      UsmFrame& own = *static_cast<UsmFrame*>(user);
      if (own.release) own.spoil(std::bit_cast<const void*>(own.release->sync().handle));
      ++own.releases;
    };
    // The readers are held up, as on a busy device.
    if (&stored == &clip_.distorted.back()) sycl_->hold(SyclProducer::kFirst, kShortHold);
    api::Frame imported(device_, frame.desc);
    frame.release = imported.release_fence({ISOBIT_FENCE_SYCL_EVENT, -1, 0, 0, 0});
    return imported;
  }

  const SyclProducer* sycl_ = nullptr;
  api::Device device_;
  const NoiseClip clip_{make_format(67, 41)};
  std::deque<UsmFrame> frames_;
};

TEST_F(Sycl, EveryKindOfUsmScoresAsHostFramesDo) {
  const NoiseClip p010(make_format(67, 41, ISOBIT_CHROMA_420, 10), ISOBIT_LAYOUT_SEMI_PLANAR);
  for (const NoiseClip* clip : {&clip_, &p010}) {
    for (const SyclProducer::Kind kind :
         {SyclProducer::kDevice, SyclProducer::kHost, SyclProducer::kShared}) {
      expect_same_bits(device_, *clip, [&](const StoredFrame& stored) {
        return api::Frame(device_, written(stored, kind).desc);
      });
    }
  }
}

TEST_F(Sycl, WaitsForAnAcquireEventAndForTheCallersQueue) {
  const std::string expected = digest_on_cpu(clip_);
  EXPECT_NE(digest_of_late_write(SyclProducer::kSecond, kLongHold, false), expected)
      << "a planted skipped wait";
  EXPECT_EQ(digest_of_late_write(SyclProducer::kSecond, kShortHold, true), expected);
  EXPECT_EQ(digest_of_late_write(SyclProducer::kFirst, kShortHold, false), expected);
}

TEST_F(Sycl, WaitsForACallersQueueThatIsOutOfOrder) {
  open_around(SyclProducer::kUnordered);
  EXPECT_EQ(digest_of_late_write(SyclProducer::kUnordered, kShortHold, false), digest_on_cpu(clip_));
}

TEST_F(Sycl, ReleasesOnlyAfterEveryReader) {
  expect_same_bits(device_, clip_, [&](const StoredFrame& stored) { return lend(stored); });
  for (const UsmFrame& frame : frames_) {
    EXPECT_EQ(frame.releases, 1);
    EXPECT_TRUE(frame.release && frame.release->poll());
  }
}

TEST_F(Sycl, APlantedEarlyReleaseIsCaught) {
  api::Scorer scorer(device_, quick_options(), scorer_desc(clip_.reference.front().format));
  for (size_t i = 0; i < clip_.reference.size(); ++i) {
    const api::Frame reference = lend(clip_.reference[i]);
    scorer.submit(reference, lend(clip_.distorted[i]));
  }
  const UsmFrame& last = frames_.back();
  EXPECT_TRUE(last.release && !last.release->poll());
  last.spoil();
  EXPECT_NE(std::string(scorer.finish().result().digest), digest_on_cpu(clip_));
}

TEST_F(Sycl, RefusesWhatItCannotRead) {
  const UsmFrame& frame = allocate(clip_.reference[0]);
  const auto refusal = [&](const std::byte* last_plane, uint32_t memory = ISOBIT_MEMORY_DEVICE_POINTER) {
    isobit_frame_desc desc = frame.desc;
    desc.memory = memory;
    desc.planes[2].handle = std::bit_cast<uint64_t>(last_plane);
    return failure_of([&] { (void)api::Frame(device_, desc); });
  };
  const auto is_foreign =
      AllOf(HasSubstr("invalid"), HasSubstr("plane 2"), HasSubstr("not USM of this device"));
  const size_t size = frame.contents.size();
  EXPECT_THAT(refusal(frame.contents.data()), is_foreign);
  EXPECT_THAT(refusal(sycl_->allocate(SyclProducer::kForeign, SyclProducer::kDevice, size)), is_foreign);
  EXPECT_THAT(refusal(sycl_->allocate(SyclProducer::kFirst, SyclProducer::kDevice, size - 8)),
              AllOf(HasSubstr("invalid"), HasSubstr("plane 2"), HasSubstr("the allocation has")));
  EXPECT_THAT(refusal(frame.memory, ISOBIT_MEMORY_CUDA_ARRAY),
              AllOf(HasSubstr("unsupported"), HasSubstr("CUDA array")));
}

}  // namespace
}  // namespace isobit::test
