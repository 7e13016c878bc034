#include <bit>
#include <chrono>
#include <deque>
#include <semaphore>
#include <thread>

#include "cuda_support.h"

namespace isobit::test {
namespace {

// A producer whose frames hold zeros until it writes them on its stream, and again once they are released.
class CudaEvents : public CudaTest {
 protected:
  // More than a batch, so that one starts, and is polled, while its frames are not ready.
  static constexpr int kFrames = 280;
  static constexpr int kLoadedFrame = 240;

  struct Slot {
    CudaEvents* test;
    CudaFrame staged;
    CudaFrame live;
    api::Fence release = {};
    int releases = 0;
  };

  void prepare(uint32_t memory) {
    stream_ = cuda::make_stream(context_);
    eraser_ = cuda::make_stream(context_);
    ballast_ = cuda::CudaBuffer::allocate(context_, 64 << 20);
    const StoredFrame zeros = blank(clip_.reference[0]);
    zeros_.emplace(context_, zeros, memory);
    for (int i = 0; i < 2 * kFrames; ++i) {
      const StoredFrame& stored = (i % 2 == 0 ? clip_.reference : clip_.distorted)[i / 2];
      slots_.push_back({this, {context_, stored, memory}, {context_, zeros, memory}});
    }
    expected_ = digest_on_cpu(clip_);
  }

  // The pause holds the stream as long on any GPU, and under any tool.
  void add_load() const {
    for (int i = 0; i < 100; ++i)
      context_->driver.fill(cuda::CudaBuffer::address(*ballast_), i, ballast_->size(), stream_.get());
    void (*pause)(void*) = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(300)); };
    call_cuda("cuLaunchHostFunc", stream_.get(), pause, static_cast<void*>(nullptr));
  }

  void erase(const Slot& slot, cuda::EventHandle after) const {
    context_->driver.stream_wait_event(eraser_.get(), after, 0);
    slot.live.copy_from(*zeros_, eraser_.get());
  }

  api::Frame produce(const api::Device& device, Slot& slot, bool loaded, Fault fault) {
    slot.live.copy_from(slot.staged, stream_.get());
    const auto written = cuda::Event::behind(context_, stream_.get());
    if (loaded) add_load();
    cuda::Event acquire(context_);
    acquire.record(stream_.get());
    isobit_frame_desc desc = slot.live.desc;
    if (gives_events_ && fault != Fault::kSkippedWait)
      desc.planes[0].acquire = {ISOBIT_FENCE_CUDA_EVENT, 0, std::bit_cast<uint64_t>(acquire.handle()), 0, 0};
    desc.user = &slot;
    desc.on_release = [](void* user) {
      Slot& released = *static_cast<Slot*>(user);
      ++released.releases;
      if (released.release)
        released.test->erase(released, std::bit_cast<cuda::EventHandle>(released.release.sync().handle));
    };
    slot.releases = 0;
    api::Frame frame = api::Frame::try_import(device, desc);
    if (!frame) throw Error("the import is busy, though the device can wait for an event");
    slot.release = frame.release_fence({ISOBIT_FENCE_CUDA_EVENT, 0, 0, 0, 0});
    EXPECT_FALSE(slot.release.poll()) << "a release event that is not recorded yet must be pending";
    // The import must not depend on the event, which is now recorded on a stream without load, and destroyed.
    acquire.record(eraser_.get());
    if (fault == Fault::kEarlyRelease && loaded) erase(slot, written->handle());
    return frame;
  }

  std::string digest(const api::Device& device, Fault fault) {
    api::Scorer scorer(device, quick_options(), scorer_desc(clip_.reference[0].format));
    for (size_t i = 0; i < kFrames; ++i) {
      const api::Frame reference = produce(device, slots_[2 * i], i == kLoadedFrame, fault);
      scorer.submit(reference, produce(device, slots_[2 * i + 1], false, fault));
      // Loading programs and qualifying them wait for the whole context, which would hide a fault.
      if (i == 0) scorer.flush();
    }
    std::string found = scorer.finish().result().digest;
    context_->driver.wait_stream(stream_.get());
    for (const Slot& slot : slots_) {
      EXPECT_EQ(slot.releases, 1);
      EXPECT_TRUE(slot.release.wait(std::chrono::seconds(10)));
      slot.live.copy_from(*zeros_, eraser_.get());
    }
    context_->driver.wait_stream(eraser_.get());
    return found;
  }

  // Streams that happen to share a hardware queue hide a fault, so it gets three chances.
  bool catches(const api::Device& device, Fault fault) {
    for (int attempt = 0; attempt < 3; ++attempt) {
      if (digest(device, fault) != expected_) return true;
      stream_ = cuda::make_stream(context_);
    }
    return false;
  }

  void expect_order(uint32_t memory) {
    prepare(memory);
    EXPECT_EQ(digest(device_, Fault::kNone), expected_)
        << "a frame was read too early, or released too early";
    EXPECT_TRUE(catches(device_, Fault::kSkippedWait)) << "this test cannot see a skipped wait";
    EXPECT_TRUE(catches(device_, Fault::kEarlyRelease)) << "this test cannot see an early release";
    EXPECT_EQ(device_.info().host_copies, 0);
  }

  // The stream is held from frame `stuck` on, until the scorer has failed and gone.
  void expect_timeout(uint32_t memory, size_t stuck) {
    prepare(memory);
    std::binary_semaphore gate(0);
    void (*hold)(void*) = [](void* shut) { static_cast<std::binary_semaphore*>(shut)->acquire(); };
    try {
      api::Scorer scorer(device_, quick_options(), scorer_desc(clip_.reference[0].format));
      for (size_t i = 0; i <= stuck; ++i) {
        if (i == stuck) call_cuda("cuLaunchHostFunc", stream_.get(), hold, static_cast<void*>(&gate));
        const api::Frame reference = produce(device_, slots_[2 * i], false, Fault::kNone);
        scorer.submit(reference, produce(device_, slots_[2 * i + 1], false, Fault::kNone));
        scorer.flush();
      }
      ADD_FAILURE() << "the scorer did not wait";
    } catch (const api::Error& error) {
      EXPECT_EQ(error.status(), ISOBIT_TIMEOUT) << error.what();
    }
    EXPECT_EQ(slots_[2 * stuck].releases, 1);
    gate.release();
    context_->driver.wait_stream(stream_.get());
    context_->driver.wait_stream(eraser_.get());
    EXPECT_EQ(digest(device_, Fault::kNone), expected_) << "the device is of no more use";
  }

  const NoiseClip clip_{make_format(67, 35), ISOBIT_LAYOUT_SEMI_PLANAR, kFrames};
  std::string expected_;
  bool gives_events_ = true;
  cuda::Stream stream_;
  cuda::Stream eraser_;
  std::unique_ptr<fabric::Buffer> ballast_;
  std::optional<CudaFrame> zeros_;
  std::deque<Slot> slots_;
};

TEST_F(CudaEvents, OrderPointersUnderLoad) { expect_order(ISOBIT_MEMORY_DEVICE_POINTER); }

TEST_F(CudaEvents, OrderArraysUnderLoad) { expect_order(ISOBIT_MEMORY_CUDA_ARRAY); }

TEST_F(CudaEvents, TimeOutOnTheFirstFrame) { expect_timeout(ISOBIT_MEMORY_DEVICE_POINTER, 0); }

TEST_F(CudaEvents, TimeOutOnALaterFrame) { expect_timeout(ISOBIT_MEMORY_DEVICE_POINTER, 3); }

TEST_F(CudaEvents, TimeOutBeforeTheCopyOfAnArray) { expect_timeout(ISOBIT_MEMORY_CUDA_ARRAY, 3); }

TEST_F(CudaEvents, AreNotNeededOnTheCallersStream) {
  prepare(ISOBIT_MEMORY_DEVICE_POINTER);
  const api::Device around = open_around(context_->handle, stream_.get());
  EXPECT_EQ(digest(around, Fault::kNone), expected_) << "with events";
  gives_events_ = false;
  EXPECT_EQ(digest(around, Fault::kNone), expected_) << "an import did not wait for the caller's stream";
}

}  // namespace
}  // namespace isobit::test
