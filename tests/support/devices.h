// Runs small WAVE programs on every device that this machine has.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "fabric/emulator.h"
#include "fabric/registry.h"
#include "support/gpus.h"
#include "support/support.h"

namespace isobit::test {

using Words = std::vector<uint32_t>;

using Devices = std::vector<std::shared_ptr<fabric::Device>>;

inline void add_gpus(Devices& devices) {
  fabric::probe_gpus([&](const fabric::Probe& probe) {
    // SYCL runs only the built-in programs.
    if (opened(probe) && !probe.id.starts_with("sycl")) devices.push_back(probe.device);
    return true;
  });
}

// The emulator at two wave widths, and each GPU.
inline Devices all_devices() {
  Devices devices = {fabric::open_emulator(), fabric::open_emulator({.wave_width = 8})};
  add_gpus(devices);
  return devices;
}

// Those, and each again with the features and limits of the smallest device.
inline Devices all_devices_and_floors() {
  Devices devices = all_devices();
  devices.push_back(fabric::open_emulator({.floor = true}));
  const ScopedVariable floor("ISOBIT_FORCE_FLOOR", "1");
  add_gpus(devices);
  return devices;
}

// The program's buffers are the inputs, and then an output that starts zeroed.
inline Words run_program(fabric::Device& device, const wave::Program& program, uint32_t groups,
                         const std::vector<Words>& inputs, size_t output_words, const Words& scalars = {}) {
  std::vector<std::unique_ptr<fabric::Buffer>> owners;
  std::vector<const fabric::Buffer*> buffers;
  Words output(output_words);
  const std::unique_ptr<fabric::Queue> queue = device.make_queue();
  for (const Words& input : inputs) {
    buffers.push_back(owners.emplace_back(device.allocate(4 * input.size())).get());
    queue->upload(*buffers.back(), 0, std::as_bytes(std::span(input)));
  }
  buffers.push_back(owners.emplace_back(device.allocate(4 * output_words)).get());
  queue->clear(*buffers.back());
  queue->launch(device.load(program), {groups}, buffers, scalars);
  queue->download(std::as_writable_bytes(std::span(output)), *buffers.back(), 0);
  queue->wait();
  return output;
}

}  // namespace isobit::test
