// Other ways for a device to run a kernel. Each is qualified on its own, and gives the same bits.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace isobit {
struct Format;
}
namespace isobit::fabric {
class Device;
}
namespace isobit::kernels {
class Kernel;
}

namespace isobit::engine {

// A member that is 0 leaves the usual choice.
struct Variant {
  uint32_t local_bytes = 0;   // The local memory that a kernel is offered, by which it picks its tile.
  uint32_t registers = 0;     // A cap for each thread, which only CUDA's compiler takes.
  uint32_t batch_pixels = 0;  // The luma samples of all the pictures in a launch.

  friend bool operator==(const Variant&, const Variant&) = default;
};

// The device as a kernel sees it in that variant: its limits and its modules differ, and all else is shared.
std::shared_ptr<fabric::Device> tuned(const std::shared_ptr<fabric::Device>& device, const Variant& variant);

// The tiles and register caps that give other code than the usual, and that the occupancy model expects to
// fit more waves of some program on a core.
std::vector<Variant> propose_variants(const std::shared_ptr<fabric::Device>& device,
                                      const kernels::Kernel& kernel, const Format& format);

}  // namespace isobit::engine
