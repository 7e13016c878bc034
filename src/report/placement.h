// Plans, energy and tables of costs, as text for a terminal.
#pragma once

#include <string>

#include "measure/calibrate.h"
#include "plan/account.h"

namespace isobit::report {

// Empty if nothing was asked for.
std::string summary(const plan::Account& account);
std::string summary(const measure::Calibration& calibration);

}  // namespace isobit::report
