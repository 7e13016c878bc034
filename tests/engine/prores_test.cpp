#include "engine/prores_channel.h"
#include "kernels/prores/example.h"
#include "support/devices.h"

namespace isobit::engine {
namespace {

TEST(ProresOnDevices, SamplesAndDamageAreTheReferences) {
  for (const auto& device : test::all_devices_and_floors()) {
    uint32_t seed = 100;
    for (const kernels::prores::Example& example : std::span(kernels::prores::kExamples).first(3)) {
      std::vector packets = {write_example(example, ++seed), write_example(example, ++seed)};
      // Only the bits of its last slice's luma change, so it still parses.
      const auto slice = kernels::prores::parse(std::as_bytes(std::span(packets[1])), 10).slices.back();
      packets.push_back(packets[1]);
      packets[2].replace(slice.starts[0], slice.size(0), slice.size(0), '\x01');
      EXPECT_TRUE(decodes_as_the_reference(*device, packets, 10, 3)) << device->info().name << " " << seed;
      EXPECT_TRUE(decodes_as_the_reference(*device, packets, 12, seed % 4 == 0 ? 3 : 1))
          << device->info().name << " " << seed;
    }
  }
}

}  // namespace
}  // namespace isobit::engine
