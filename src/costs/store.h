// Keeps tables in files, and tells whether one is for this machine without loading any driver.
#pragma once

#include <filesystem>
#include <string>

#include "costs/table.h"

namespace isobit::costs {

// The processor, the GPUs and their kernel drivers as the files under `root` show them, and the variables
// that hide or renumber devices.
std::string describe_machine(const std::filesystem::path& root = "/");

// An empty table for this program and machine.
Table blank_table();

// The file is in the user's cache folder, which machines may share. The path is empty without such a folder.
std::filesystem::path kept_file(const Table& blank);

// Throws InputError, naming the file, if it is unreadable, damaged, or for another program or machine than
// `blank` names.
Table load_table(const std::filesystem::path& file, const Table& blank);

// Adds to what the kept file holds, if that is usable. Of two processes that do so at once, one may lose its
// entries, and the file is always whole. Throws InputError.
void keep(const Table& added);

}  // namespace isobit::costs
