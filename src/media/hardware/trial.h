// A hardware decoder is used only after it has given the software decoder's first frames of such a stream.
//
// A pass is kept in the user's cache folder. A failure is not, since a damaged file may be its cause.
#pragma once

#include <filesystem>
#include <span>

#include "base/thread_pool.h"
#include "media/hardware/hardware.h"

namespace isobit::media {

class Trial {
 public:
  // Enough for every kind of picture.
  static constexpr size_t kFrames = 12;

  // Streams are alike if their codec, format and parameter sets are.
  Trial(const Hardware& hardware, const AVCodecParameters& stream, const Format& format);

  bool has_passed() const;
  // Compares on the device, so that no frame leaves it. Throws Error at a difference.
  void judge(std::span<const Frame> expected, std::span<const engine::DeviceFrame> given,
             ThreadPool& pool) const;

 private:
  fabric::Device& device_;
  std::filesystem::path verdict_;
};

}  // namespace isobit::media
