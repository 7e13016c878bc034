// Compares a device's decoding of ProRes with the reference's.
#include <algorithm>
#include <cstring>

#include "engine/prores_channel.h"
#include "engine/qualify.h"
#include "kernels/prores/example.h"

namespace isobit::engine {
namespace {

namespace prores = kernels::prores;

// The luma of its last slice has no bit set.
std::string without_last_luma(std::string packet, int depth) {
  const prores::Slice slice = prores::parse(std::as_bytes(std::span(packet)), depth).slices.back();
  return packet.replace(slice.starts[0], slice.size(0), slice.size(0), '\0');
}

}  // namespace

bool decodes_as_the_reference(fabric::Device& device, std::span<const std::string> packets, int depth,
                              int planes) {
  const prores::Batch batch(prores::parse(std::as_bytes(std::span(packets.front())), depth), planes);
  std::vector<size_t> sizes;
  for (const std::string& packet : packets) sizes.push_back(packet.size());
  ProresChannel channel(device, batch, sizes.size());
  channel.begin(sizes);
  FramePool pool(batch.format());
  std::vector<Frame> expected;
  for (size_t i = 0; i < sizes.size(); ++i) {
    std::memcpy(channel.room(i).data(), packets[i].data(), sizes[i]);
    const prores::Packet packet = prores::parse(channel.room(i), depth);
    channel.add(i, packet);
    const Frame frame = pool.take();
    if (expected.size() == i && prores::reference(packet, packet.slices, planes, frame))
      expected.push_back(frame);
  }
  const std::vector<DeviceFrame> given = channel.decode(
      sizes.size(), device.allocate(kAlignment + sizes.size() * batch.layout().size), kAlignment);
  return std::ranges::equal(expected, given, [&](const Frame& frame, const DeviceFrame& on_device) {
    return prores::have_same_samples(frame, copy_to_host(device, on_device, pool), planes);
  });
}

std::optional<std::string> disqualify_prores(fabric::Device& device, int depth) {
  uint32_t seed = 0;
  const auto passes = [&](const prores::Example& example) {
    const std::array packets = {write_example(example, ++seed), write_example(example, ++seed),
                                without_last_luma(write_example(example, ++seed), depth)};
    return decodes_as_the_reference(device, packets, depth, 3);
  };
  return disqualify(device, prores::programs(depth),
                    [&] { return std::ranges::all_of(prores::kExamples, passes); });
}

}  // namespace isobit::engine
