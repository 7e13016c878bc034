#include "score/printer.h"

#include <span>

#include "base/error.h"
#include "kernels/patterns.h"
#include "kernels/schedule.h"

namespace isobit::score {

align::Print Printer::print(const engine::AnyFrame& frame) {
  if (const Frame* host = std::get_if<Frame>(&frame)) return align::Print(host->picture);
  const auto& resident = std::get<engine::DeviceFrame>(frame);
  if (!qualified_depths_.contains(resident.format.depth)) qualify(resident.format.depth);
  return print_on_device(resident);
}

// The frame is unpacked as a batch of one, of which only the reference's launch is run.
align::Print Printer::print_on_device(const engine::DeviceFrame& frame) {
  std::array<uint64_t, align::Print::kCells> sums{};
  const kernels::BatchShape shape{frame.format};
  if (!queue_) {
    sums_ = device_->allocate(sizeof sums);
    queue_ = device_->make_queue();
  }
  if (!plane_ || plane_->size() < shape.reference_bytes())
    plane_ = device_->allocate(shape.reference_bytes());
  kernels::Schedule schedule(shape, {});
  kernels::Fingerprint().wave(schedule);
  const kernels::Launch& launch = schedule.launches().front();
  const std::array unpackings = {engine::Unpacking{&frame, plane_.get(), 0, 1}};
  const std::array<const fabric::Buffer*, 2> buffers = {plane_.get(), sums_.get()};
  engine::wait_until_ready(*queue_, frame);
  engine::unpack_on_device(*device_, *queue_, unpackings);
  queue_->clear(*sums_);
  queue_->launch(device_->load(*launch.program), launch.grid, buffers, launch.arguments.scalars);
  queue_->download(std::as_writable_bytes(std::span(sums)), *sums_, 0);
  queue_->wait();
  return align::Averager(frame.format).print(sums);
}

void Printer::qualify(int depth) {
  const Frame frame = FramePool({.width = 150, .height = 70, .chroma = Chroma::k400, .depth = depth}).take();
  kernels::paint(frame, kernels::Pattern::kNoise, 1, 0, 0);
  if (print_on_device(engine::copy_to_device(*device_, frame.picture)).cells() != print(frame).cells())
    throw DeviceError("{} did not qualify to take fingerprints", device_->info().id);
  qualified_depths_.insert(depth);
}

}  // namespace isobit::score
