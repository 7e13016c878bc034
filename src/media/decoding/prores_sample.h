// A packet of ProRes, which may not have been read yet, and what FFmpeg's decoder would say of its frame.
#pragma once

#include <memory>
#include <span>

#include "kernels/prores/prores.h"
#include "media/decoding/decoder.h"

namespace isobit::media {

struct ProresSample {
  int64_t position;
  size_t size;
  int64_t time;
  int64_t bytes;                         // As in Decoded.
  std::shared_ptr<const AVPacket> held;  // It is null if the packet is known only from the index.
};

// Thread-safe.
class ProresStream {
 public:
  ProresStream(const Input& input, const AVCodecParameters& parameters);

  int depth() const { return depth_; }
  // Copies the packet's bytes from `offset` on.
  void read(const ProresSample& sample, size_t offset, std::span<std::byte> to) const;
  // The result has no samples.
  Decoded describe(const ProresSample& sample, const kernels::prores::Packet& packet) const;

 private:
  const Input& input_;
  const AVCodecParameters& parameters_;
  int depth_;
};

}  // namespace isobit::media
