// Learns which frames of a batch had samples above their bit depth when the device unpacked them.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/device_frame.h"

namespace isobit::engine {

// A batch with no checked frame costs nothing.
class ExcessWatch {
 public:
  // Before any command of a batch of at most that many frames, of which `any` says whether one is checked.
  void start(fabric::Device& device, fabric::Queue& queue, size_t frames, bool any);
  // Gives a checked frame its word.
  Unpacking watch(Unpacking unpacking);
  // After the last unpacking has been queued.
  void download(fabric::Queue& queue);
  // Once that has run. Throws InputError for the first frame at fault.
  void refuse() const;

 private:
  std::unique_ptr<fabric::Buffer> words_;
  Bytes downloaded_;
  std::vector<std::pair<std::string, int>> frames_;  // The name and the depth for each word.
};

}  // namespace isobit::engine
