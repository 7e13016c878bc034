// What the opaque handles hold.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "boundary.h"
#include "compat/scorer.h"
#include "device_pictures.h"

struct VmafFeatureDictionary {
  isobit::compat::Dictionary options;
};

struct VmafModel {
  isobit::compat::Model model;
};

struct VmafModelCollection {
  isobit::compat::Model model;
};

struct VmafContext {
  explicit VmafContext(const isobit::compat::Settings& settings) : scorer(settings) {}

  isobit::compat::Scorer scorer;
  std::vector<std::string> model_sources;  // The log must not replace any of them.
  // These two are set by the first pair.
  std::shared_ptr<isobit::FramePool> pool;
  bool reads_chroma = false;

  std::optional<isobit::Format> preallocated;
  std::shared_ptr<isobit::libvmaf::DevicePool> device_pool;  // If preallocated pictures are on the device.
};
