// What a report says of placement and energy.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "costs/planner.h"
#include "meter/meter.h"

namespace isobit::plan {

struct Account {
  std::string table = {};                         // The file that the plans were made from, or "".
  std::vector<costs::Plan> plans = {};            // With --explain.
  std::optional<meter::Measurement> energy = {};  // With --meter.
};

}  // namespace isobit::plan
