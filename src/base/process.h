// What a program asks of the system about its own process.
#pragma once

#include <string>
#include <vector>

namespace isobit {

// A program calls this first. A closed standard stream, a closed pipe and a limit on file sizes are then
// errors like any other.
void prepare_process();

bool standard_error_is_terminal();

// Runs this program again with its output dropped, and returns whether it succeeded.
bool run_own_program(const std::vector<std::string>& arguments);

}  // namespace isobit
