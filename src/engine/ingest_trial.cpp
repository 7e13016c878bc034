#include "engine/ingest_trial.h"

#include <algorithm>
#include <random>
#include <vector>

#include "base/integer.h"
#include "engine/device_frame.h"

namespace isobit::engine {
namespace {

using kernels::PixelLayout;
using kernels::Tiling;

// Each plane has a buffer of its own, which ends where the plane's last run of 16 bytes does.
DeviceFrame make_noise(fabric::Device& device, const IngestTrial& trial, std::minstd_rand& random) {
  DeviceFrame frame{.format = trial.format, .layout = trial.layout};
  const std::vector<kernels::StoredPlane> stored = stored_planes(trial.layout, trial.format);
  const std::unique_ptr<fabric::Queue> queue = device.make_queue();
  for (size_t i = 0; i < stored.size(); ++i) {
    const size_t pitch = round_up<size_t>(stored[i].tiled(trial.tiling).row_bytes, 16) +
                         (trial.tiling == Tiling::kLinear ? trial.padding : kernels::kTileWidth);
    std::vector<std::byte> bytes(trial.padding +
                                 round_up<size_t>(stored[i].span_bytes(trial.tiling, pitch), 16));
    std::ranges::generate(bytes, [&] { return static_cast<std::byte>(random() >> 8); });
    frame.planes[i] = {device.allocate(bytes.size()), trial.padding, pitch, trial.tiling};
    queue->upload(*frame.planes[i].buffer, 0, bytes);
    queue->wait();
  }
  return frame;
}

bool equal(const Picture& picture, const std::byte* unpacked) {
  const Format& format = picture.format;
  const FrameLayout layout(format, format.planes());
  for (int plane = 0; plane < format.planes(); ++plane) {
    for (int y = 0; y < format.plane_height(plane); ++y) {
      const auto* row = picture.planes[plane].row<std::byte>(y);
      if (!std::equal(row, row + format.row_bytes(plane),
                      unpacked + layout.offset[plane] + y * layout.pitch[plane]))
        return false;
    }
  }
  return true;
}

std::vector<IngestTrial> list_trials() {
  std::vector<IngestTrial> trials;
  const auto add = [&](PixelLayout layout, Chroma chroma, int depth, size_t padding) {
    // Eight frames fill a launch, and a tiled one has more than one tile each way.
    trials.push_back({layout, {37, 3, chroma, depth}, Tiling::kLinear, padding, 8});
    for (const Tiling tiling : {Tiling::kIntelY, Tiling::kIntel4})
      trials.push_back({layout, {131, 35, chroma, depth}, tiling, padding});
  };
  for (const int depth : {8, 10}) {
    add(PixelLayout::kPlanar, Chroma::k400, depth, 16);
    add(PixelLayout::kSemiPlanar, Chroma::k422, depth, 16);
    add(PixelLayout::kYuyv, Chroma::k422, depth, 3);
  }
  add(PixelLayout::kPlanarHigh, Chroma::k400, 12, 16);
  add(PixelLayout::kPlanar, Chroma::k400, 15, 3);
  add(PixelLayout::kV210, Chroma::k422, 10, 1);
  return trials;
}

}  // namespace

std::span<const IngestTrial> ingest_trials() {
  static const std::vector<IngestTrial> trials = list_trials();
  return trials;
}

bool unpacks_as_the_host_does(fabric::Device& device, const IngestTrial& trial) {
  const int planes = trial.format.planes();
  const size_t size = FrameLayout(trial.format, planes).size;
  std::vector<std::byte> unpacked(size * trial.frames);
  const std::unique_ptr<fabric::Buffer> target = device.allocate(unpacked.size());
  std::vector<uint32_t> excess(trial.frames);
  const std::unique_ptr<fabric::Buffer> words = device.allocate(4 * excess.size());
  std::minstd_rand random(trial.format.width);
  std::vector<DeviceFrame> frames(trial.frames);
  std::vector<Unpacking> places;
  for (DeviceFrame& frame : frames) {
    frame = make_noise(device, trial, random);
    places.push_back({&frame, target.get(), places.size() * size, planes, words.get(), 4 * places.size()});
  }
  const std::unique_ptr<fabric::Queue> queue = device.make_queue();
  queue->clear(*target);
  queue->clear(*words);
  unpack_on_device(device, *queue, places);
  queue->download(unpacked, *target, 0);
  queue->download(std::as_writable_bytes(std::span(excess)), *words, 0);
  queue->wait();
  // Noise sets every bit that a layout leaves above the depth.
  const bool exceeds = can_exceed_depth(trial.layout, trial.format.depth);
  if (std::ranges::count(excess, exceeds ? 0xffffU - trial.format.max_sample() : 0) != trial.frames)
    return false;
  FramePool pool(trial.format);
  return std::ranges::all_of(places, [&](const Unpacking& place) {
    return equal(copy_to_host(device, *place.frame, pool).picture, &unpacked[place.offset]);
  });
}

}  // namespace isobit::engine
