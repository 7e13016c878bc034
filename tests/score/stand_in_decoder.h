// A hardware decoder for any device: it decodes in software, and repacks to NV12, P010 or high planes.
#pragma once

#include <atomic>
#include <cstring>
#include <vector>

#include "base/error.h"
#include "fabric/interop.h"
#include "media/hardware/hardware.h"

namespace isobit::test {

struct DecoderFaults {
  bool wrong_chroma = false;
  int frames_left = 1 << 30;  // Before it fails.
  bool loses_device = false;  // Whether the failure comes only when its frames are read.
};

class StandInDecoder final : public media::Hardware {
 public:
  StandInDecoder(std::shared_ptr<fabric::Device> device, const DecoderFaults& faults)
      : Hardware("stand-in", std::move(device)), faults_(faults) {}

  bool reports_damage(AVCodecID /*codec*/) const override { return true; }
  std::unique_ptr<media::HardwareSession> open_session() override {
    ++sessions;
    return std::make_unique<Session>(*this);
  }

  std::atomic<int> sessions = 0;

 private:
  struct LostFence final : fabric::Fence {
    bool wait(std::chrono::nanoseconds /*timeout*/) const override {
      throw DeviceError("the device was lost");
    }
  };

  class Session final : public media::HardwareSession {
   public:
    explicit Session(StandInDecoder& decoder) : decoder_(decoder), queue_(decoder.device().make_queue()) {}

    const AVCodec* find_decoder(AVCodecID codec) const override {
      return media::av().avcodec_find_decoder(codec);
    }
    void attach(AVCodecContext& /*codec*/) override {}

    engine::DeviceFrame take(const AVFrame& surface, const Format& format) override {
      const bool fails = decoder_.taken_++ >= decoder_.faults_.frames_left;
      if (fails && !decoder_.faults_.loses_device) throw DeviceError("the engine hung");
      using enum kernels::PixelLayout;
      engine::DeviceFrame frame{.format = format};
      frame.layout = format.chroma != Chroma::k444 ? kSemiPlanar : format.depth > 8 ? kPlanarHigh : kPlanar;
      const size_t pitch = format.row_bytes(0) + 22;
      const size_t plane_bytes = pitch * format.height;
      std::vector<std::byte> bytes(3 * plane_bytes, std::byte{0xa5});
      const auto slot = decoder_.pool().take(bytes.size());
      frame.owner = slot;
      for (int plane = 0; plane < 3; ++plane) {
        const kernels::Component place = kernels::component(frame.layout, format, plane);
        const size_t offset = place.stored_plane * plane_bytes;
        pack(surface, format, plane, place, &bytes[offset], pitch);
        frame.planes[place.stored_plane] = {slot->buffer, slot->offset + offset, pitch};
      }
      if (fails) frame.planes[0].ready = std::make_shared<LostFence>();
      if (decoder_.faults_.wrong_chroma) bytes[plane_bytes + 1] ^= std::byte{0x80};
      queue_->upload(*slot->buffer, slot->offset, bytes);
      queue_->wait();
      return frame;
    }

   private:
    // The bits below a high sample are set, since they must be ignored.
    static void pack(const AVFrame& surface, const Format& format, int plane, const kernels::Component& place,
                     std::byte* to, size_t pitch) {
      const size_t size = format.sample_bytes();
      for (int y = 0; y < format.plane_height(plane); ++y) {
        for (int x = 0; x < format.plane_width(plane); ++x) {
          uint32_t sample = 0;
          std::memcpy(&sample, surface.data[plane] + ptrdiff_t{y} * surface.linesize[plane] + x * size, size);
          sample = ((sample + 1) << place.shift) - 1;
          std::memcpy(to + y * pitch + (place.first + x * place.step) * size, &sample, size);
        }
      }
    }

    StandInDecoder& decoder_;
    std::unique_ptr<fabric::Queue> queue_;
  };

  DecoderFaults faults_;
  std::atomic<int> taken_ = 0;
};

}  // namespace isobit::test
