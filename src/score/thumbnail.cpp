#include "score/thumbnail.h"

#include <span>

#include "base/error.h"
#include "kernels/patterns.h"

namespace isobit::score {

namespace thumbnail = kernels::thumbnail;

Thumbnail::Thumbnail(const thumbnail::Cells& sums, const Format& format) {
  // Full range is brought to the contrast of limited range.
  const uint32_t contrast = format.colour.full_range ? 219 : 255;
  for (size_t i = 0; i < sums.size(); ++i) cells_[i] = static_cast<int16_t>(sums[i] * contrast / (255 * 256));
}

int64_t Thumbnail::distance(const Thumbnail& other) const {
  int64_t sum = 0;
  int64_t squares = 0;
  for (size_t i = 0; i < cells_.size(); ++i) {
    const int64_t difference = cells_[i] - other.cells_[i];
    sum += difference;
    squares += difference * difference;
  }
  return (squares - sum * sum / std::ssize(cells_)) / std::ssize(cells_);
}

Thumbnail Thumbnailer::make(const engine::AnyFrame& frame) {
  if (const Frame* host = std::get_if<Frame>(&frame)) return Thumbnail(host->picture);
  const auto& resident = std::get<engine::DeviceFrame>(frame);
  if (!qualified_depths_.contains(resident.format.depth)) qualify(resident.format.depth);
  return {sum_on_device(resident), resident.format};
}

thumbnail::Cells Thumbnailer::sum_on_device(const engine::DeviceFrame& frame) {
  thumbnail::Cells cells{};
  if (!queue_) {
    sums_ = device_->allocate(sizeof cells);
    queue_ = device_->make_queue();
  }
  const engine::DevicePlane& luma = frame.planes[0];
  const kernels::Launch launch = thumbnail::launch(frame.format, luma.offset, luma.pitch,
                                                   kernels::component(frame.layout, frame.format, 0).shift);
  const std::array<const fabric::Buffer*, 2> buffers = {luma.buffer.get(), sums_.get()};
  queue_->launch(device_->load(*launch.program), launch.grid, buffers, launch.arguments.scalars);
  queue_->download(std::as_writable_bytes(std::span(cells)), *sums_, 0);
  queue_->wait();
  return cells;
}

void Thumbnailer::qualify(int depth) {
  const Frame frame = FramePool({.width = 150, .height = 70, .chroma = Chroma::k400, .depth = depth}).take();
  kernels::paint(frame, kernels::Pattern::kNoise, 1, 0, 0);
  if (sum_on_device(engine::copy_to_device(*device_, frame.picture)) != thumbnail::reference(frame.picture)) {
    throw DeviceError("{} did not qualify to make thumbnails", device_->info().id);
  }
  qualified_depths_.insert(depth);
}

}  // namespace isobit::score
