// The list of built-in WAVE programs. A metric joins it by being registered, and any other step by a line in
// engine/programs.cpp.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "metrics/suite.h"
#include "plan/session.h"
#include "wave/ir.h"

namespace isobit::score {

// Programs vary with the options, the device and the count of distorted videos.
struct Coverage {
  bool fixed_steps = true;
  std::vector<metrics::Request> requests;
  std::vector<wave::Limits> limits;
  std::vector<int> videos = {1};
};

// Each metric at its default options, the quickest to record first.
std::vector<metrics::Request> each_metric();

// Every name that --place takes.
std::vector<std::string_view> step_names();
// Takes --place's "STEP=FABRIC". Throws UsageError.
void place(plan::Preferences& preferences, const std::string& text);

// Visits each program that usual videos need once, until `visit` returns false.
void for_each_program(const Coverage& coverage,
                      const std::function<bool(std::string_view step, const wave::Program&)>& visit);

}  // namespace isobit::score
