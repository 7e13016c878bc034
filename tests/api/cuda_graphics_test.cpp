// Frames that Vulkan and OpenGL make, read by CUDA.
#include <chrono>
#include <deque>
#include <future>
#include <thread>

#include "cuda_support.h"
#include "fabric/cuda/cuda.h"
#include "support/egl_producer.h"
#include "support/vulkan_producer.h"

namespace isobit::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using Sharing = VulkanProducer::Sharing;

int channels_of(const StoredFrame& frame, size_t plane) {
  return frame.planes[plane].texel_bytes / (frame.format.depth > 8 ? 2 : 1);
}

isobit_sync sync_of(const VulkanProducer::Timeline& timeline, uint64_t value) {
  return {ISOBIT_FENCE_VULKAN_TIMELINE, timeline.exported(value).fd, 0, value, 0};
}

// Zeros at first. Linear rows are padded, and start at odd addresses.
class ExportedFrame {
 public:
  ExportedFrame(VulkanProducer& producer, const StoredFrame& like, bool optimal, Sharing sharing)
      : desc(like.blank_desc()), producer_(producer) {
    constexpr std::array kFormats = {VK_FORMAT_R8_UNORM,       VK_FORMAT_R16_UNORM,
                                     VK_FORMAT_R8G8_UNORM,     VK_FORMAT_R16G16_UNORM,
                                     VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R16G16B16A16_UNORM};
    desc.memory = ISOBIT_MEMORY_OPAQUE_FD;
    desc.flags |= optimal ? ISOBIT_IMPORT_ALLOW_COPY : 0;
    desc.pci_address = producer.info().pci_address.c_str();
    for (size_t i = 0; i < like.planes.size(); ++i) {
      const StoredPlane& stored = like.planes[i];
      isobit_plane& plane = desc.planes[i];
      if (optimal) {
        const VkFormat format = kFormats.at(channels_of(like, i) / 2 * 2 + (like.format.depth > 8 ? 1 : 0));
        planes_.push_back(
            producer.make_image(format, stored.row_bytes / stored.texel_bytes, stored.rows, sharing));
        plane.flags = ISOBIT_PLANE_OPTIMAL_TILING;
      } else {
        plane.offset = 5;
        plane.pitch = static_cast<int64_t>(stored.row_bytes) + 3;
        planes_.push_back(producer.make_buffer(plane.offset + plane.pitch * stored.rows, sharing));
      }
      plane.fd = planes_.back().exported.fd;
      plane.allocation = planes_.back().exported.size;
      if (sharing == Sharing::kExportedDedicated) plane.flags |= ISOBIT_PLANE_DEDICATED;
    }
    write(blank(like));
  }

  // Queues the copies.
  void write(const StoredFrame& frame) {
    for (size_t i = 0; i < planes_.size(); ++i) {
      const StoredPlane& stored = frame.planes[i];
      if (planes_[i].exported.optimal_tiling) {
        producer_.write_image(planes_[i], stored.bytes, stored.row_bytes / stored.texel_bytes, stored.rows);
        continue;
      }
      std::vector<std::byte> padded(desc.planes[i].pitch * stored.rows);
      stored.copy_to(padded.data(), desc.planes[i].pitch);
      producer_.write(planes_[i].direct, desc.planes[i].offset, padded);
    }
  }

  isobit_frame_desc desc;

 private:
  VulkanProducer& producer_;
  std::deque<VulkanProducer::Memory> planes_;
};

class CudaFromVulkan : public CudaTest {
 protected:
  struct Slot {
    ExportedFrame frame;
    const StoredFrame& stored;
    VulkanProducer::Timeline released;
  };

  void SetUp() override {
    CudaTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    producer_ = VulkanProducer::on(cuda::open(0)->info().uuid);
    ASSERT_TRUE(producer_) << "Vulkan does not reach the CUDA device";
    if (!producer_->exports_memory() || !producer_->exports_semaphores())
      GTEST_SKIP() << "Vulkan does not export memory and semaphores from the CUDA device";
  }

  void expect_same_bits_from(bool optimal, Sharing sharing) {
    for (const NoiseClip& clip : clips_for_images()) {
      SCOPED_TRACE(describe(clip));
      std::deque<ExportedFrame> frames;
      expect_same_bits(device_, clip, [&](const StoredFrame& stored) {
        frames.emplace_back(*producer_, stored, optimal, sharing).write(stored);
        producer_->finish();
        return api::Frame(device_, frames.back().desc);
      });
    }
    EXPECT_EQ(device_.info().device_copies != 0, optimal);
  }

  api::Frame produce(Slot& slot, const VulkanProducer::Timeline& written, uint64_t value, Fault fault) {
    slot.frame.write(slot.stored);
    producer_->add_signal(written, value);
    isobit_frame_desc desc = slot.frame.desc;
    if (fault != Fault::kSkippedWait) desc.planes[0].acquire = sync_of(written, value);
    api::Frame frame = api::Frame::try_import(device_, desc);
    if (!frame) throw Error("the import is busy, though the device can wait for a timeline");
    frame.release_fence(sync_of(slot.released, 1));
    EXPECT_FALSE(producer_->reached(slot.released, 1)) << "the release was signalled while the frame is held";
    return frame;
  }

  // All but the first pair are written behind load, and behind a gate that opens late.
  std::string digest(bool optimal, Fault fault) {
    std::deque<Slot> slots;
    for (size_t i = 0; i < 2 * clip_.reference.size(); ++i) {
      const StoredFrame& stored = (i % 2 == 0 ? clip_.reference : clip_.distorted)[i / 2];
      slots.push_back(
          {{*producer_, stored, optimal, Sharing::kExportedDedicated}, stored, producer_->make_timeline()});
    }
    const VulkanProducer::Timeline written = producer_->make_timeline();
    const VulkanProducer::Timeline gate = producer_->make_timeline();
    api::Scorer scorer(device_, quick_options(), scorer_desc(clip_.reference[0].format));
    const auto submit = [&](size_t at, Fault planted) {
      const api::Frame reference = produce(slots[at], written, at + 1, planted);
      scorer.submit(reference, produce(slots[at + 1], written, at + 2, planted));
    };
    submit(0, Fault::kNone);
    scorer.flush();
    producer_->finish();
    producer_->add_load();
    producer_->add_wait(gate, 1);
    const std::future<void> opener = std::async(std::launch::async, [&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(500));
      producer_->signal(gate, 1);
    });
    for (size_t at = 2; at < slots.size(); at += 2) submit(at, fault);
    if (fault == Fault::kEarlyRelease) {
      slots.back().frame.write(blank(slots.back().stored));
      producer_->finish();
    }
    erase_behind_releases(slots);
    // Nothing may throw while the producer's queue waits.
    api::Report report;
    EXPECT_EQ(failure_of([&] { report = scorer.finish(); }), "");
    for (const Slot& slot : slots) {
      if (producer_->reached(slot.released, 1, std::chrono::seconds(2))) continue;
      ADD_FAILURE() << "CUDA did not signal a release semaphore";
      producer_->signal(slot.released, 1);
    }
    producer_->finish();
    return report.result().digest;
  }

  void erase_behind_releases(std::deque<Slot>& slots) {
    for (Slot& slot : slots) {
      producer_->add_wait(slot.released, 1);
      slot.frame.write(blank(slot.stored));
    }
  }

  const NoiseClip clip_{make_format(131, 75), ISOBIT_LAYOUT_SEMI_PLANAR, 3};
  std::shared_ptr<VulkanProducer> producer_;
};

TEST_F(CudaFromVulkan, LinearMemory) { expect_same_bits_from(false, Sharing::kExported); }
TEST_F(CudaFromVulkan, DedicatedLinearMemory) { expect_same_bits_from(false, Sharing::kExportedDedicated); }
TEST_F(CudaFromVulkan, OptimalImages) { expect_same_bits_from(true, Sharing::kExported); }
TEST_F(CudaFromVulkan, DedicatedOptimalImages) { expect_same_bits_from(true, Sharing::kExportedDedicated); }

TEST_F(CudaFromVulkan, TimelinesOrderLinearMemoryUnderLoad) {
  const std::string expected = digest_on_cpu(clip_);
  EXPECT_EQ(digest(false, Fault::kNone), expected) << "a frame was read too early, or released too early";
  EXPECT_NE(digest(false, Fault::kSkippedWait), expected) << "this test cannot see a skipped wait";
  EXPECT_NE(digest(false, Fault::kEarlyRelease), expected) << "this test cannot see an early release";
}

TEST_F(CudaFromVulkan, TimelinesOrderOptimalImagesUnderLoad) {
  const std::string expected = digest_on_cpu(clip_);
  EXPECT_EQ(digest(true, Fault::kNone), expected) << "a frame was copied too early, or released too early";
  EXPECT_NE(digest(true, Fault::kSkippedWait), expected) << "this test cannot see a skipped wait";
}

TEST_F(CudaFromVulkan, WrongDescriptionsAreRefused) {
  const ExportedFrame linear(*producer_, clip_.reference[0], false, Sharing::kExported);
  const ExportedFrame optimal(*producer_, clip_.reference[0], true, Sharing::kExported);
  producer_->finish();
  const auto expect_refusal = [&](const char* status, const char* words, isobit_frame_desc desc, auto spoil) {
    spoil(desc);
    EXPECT_THAT(refusal(desc), AllOf(StartsWith(status), HasSubstr(words)));
  };
  using Desc = isobit_frame_desc;
  expect_refusal("invalid", "allocation", linear.desc, [](Desc& desc) { desc.planes[1].allocation = 100; });
  expect_refusal("invalid", "fd", linear.desc, [](Desc& desc) { desc.planes[1].fd = -1; });
  expect_refusal("unsupported", "pci_address", linear.desc,
                 [](Desc& desc) { desc.pci_address = "ffff:ff:1f.7"; });
  expect_refusal("unsupported", "dma-buf", linear.desc,
                 [](Desc& desc) { desc.memory = ISOBIT_MEMORY_DMA_BUF; });
  expect_refusal("unsupported", "copy", optimal.desc, [](Desc& desc) { desc.flags = 0; });
  expect_refusal("unsupported", "exported fd", linear.desc, [](Desc& desc) {
    desc.planes[0].acquire = {ISOBIT_FENCE_VULKAN_TIMELINE, -1, 1, 1, 0};
  });
}

class CudaFromGl : public CudaTest {
 protected:
  void SetUp() override {
    CudaTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    producer_ = EglProducer::open("NVIDIA");
    if (!producer_) GTEST_SKIP() << "EGL does not reach an NVIDIA GPU";
  }

  // The textures are written behind load.
  isobit_frame_desc produce(const StoredFrame& stored) {
    isobit_frame_desc desc = stored.blank_desc();
    desc.memory = ISOBIT_MEMORY_GL_TEXTURE;
    desc.flags |= ISOBIT_IMPORT_ALLOW_COPY;
    producer_->add_load();
    for (size_t i = 0; i < stored.planes.size(); ++i) {
      const StoredPlane& plane = stored.planes[i];
      const int channels = channels_of(stored, i);
      const fabric::ExternalPlane texture =
          producer_->make_texture(static_cast<int>(plane.row_bytes) / plane.texel_bytes, plane.rows, channels,
                                  plane.texel_bytes / channels);
      producer_->write(texture, channels, plane.bytes);
      desc.planes[i].handle = texture.handle;
    }
    return desc;
  }

  std::unique_ptr<EglProducer> producer_;
};

TEST_F(CudaFromGl, TexturesScoreAsHostFramesDo) {
  for (const NoiseClip& clip : clips_for_images()) {
    SCOPED_TRACE(describe(clip));
    // Without a sync, the driver's own mapping waits for the context.
    bool gives_sync = false;
    expect_same_bits(device_, clip, [&](const StoredFrame& stored) {
      isobit_frame_desc desc = produce(stored);
      gives_sync = !gives_sync;
      if (gives_sync) desc.planes[0].acquire = {ISOBIT_FENCE_GL_SYNC, 0, producer_->add_sync().handle, 0, 0};
      return api::Frame(device_, desc);
    });
  }
}

TEST_F(CudaFromGl, WrongTexturesAreRefused) {
  const isobit_frame_desc right = produce(clips_for_images()[0].reference[0]);
  isobit_frame_desc desc = right;
  desc.flags = 0;
  EXPECT_THAT(refusal(desc), AllOf(StartsWith("unsupported"), HasSubstr("copy")));
  desc = right;
  ++desc.format.height;
  EXPECT_THAT(refusal(desc), AllOf(StartsWith("invalid"), HasSubstr("plane 0"), HasSubstr("131x75")));
  desc = right;
  desc.planes[1].handle = 9999;
  EXPECT_THAT(refusal(desc),
              AllOf(StartsWith("invalid"), HasSubstr("plane 1"), HasSubstr("not a 2D texture")));
  EXPECT_EQ(refusal(right), "");
}

}  // namespace
}  // namespace isobit::test
