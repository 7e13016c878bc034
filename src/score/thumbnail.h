// Small summaries of pictures, which are the same wherever a picture lies.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <set>
#include <utility>

#include "engine/job.h"
#include "kernels/thumbnail/thumbnail.h"

namespace isobit::score {

class Thumbnail {
 public:
  explicit Thumbnail(const Picture& picture)
      : Thumbnail(kernels::thumbnail::reference(picture), picture.format) {}
  Thumbnail(const kernels::thumbnail::Cells& sums, const Format& format);

  const auto& cells() const { return cells_; }
  // The variance of the difference, so that a change of brightness does not count.
  int64_t distance(const Thumbnail& other) const;

 private:
  std::array<int16_t, std::tuple_size_v<kernels::thumbnail::Cells>> cells_{};
};

// Of a decoder's frame on the device, only the sums come back to the host.
class Thumbnailer {
 public:
  // The device is null if no frame is on one.
  explicit Thumbnailer(std::shared_ptr<fabric::Device> device) : device_(std::move(device)) {}

  // Throws DeviceError, also if the device does not give the reference's sums on a trial.
  Thumbnail make(const engine::AnyFrame& frame);

 private:
  kernels::thumbnail::Cells sum_on_device(const engine::DeviceFrame& frame);
  void qualify(int depth);

  std::shared_ptr<fabric::Device> device_;
  std::set<int> qualified_depths_;
  std::unique_ptr<fabric::Buffer> sums_;
  std::unique_ptr<fabric::Queue> queue_;
};

}  // namespace isobit::score
