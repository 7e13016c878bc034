// The files of /sys and /proc, which may go at any moment.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace isobit::meter {

// Lists the entries whose names start with `prefix`, in order of name. There are none if the folder cannot be
// read.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder,
                                              std::string_view prefix = "");

// The folders of the processes that can be seen.
std::vector<std::filesystem::path> processes_in(const std::filesystem::path& proc);

// The line is empty if the file cannot be read.
std::string first_line(const std::filesystem::path& file);

// Throws Error, with the file and the cause.
uint64_t read_count(const std::filesystem::path& file);

}  // namespace isobit::meter
