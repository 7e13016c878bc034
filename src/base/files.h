// Reading small files, writing files whole or not at all, and the user's folders. Failures throw InputError.
#pragma once

#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace isobit {

// Refuses a file of more than `limit` bytes.
std::string read_file(const std::filesystem::path& path, size_t limit);

// Takes a file's bytes, piece by piece.
using ByteSink = std::function<void(std::string_view)>;

// Writes through a PendingFile, so the old contents survive any failure. A pipe or device is written
// directly, and "-" is standard output. A file that the user names must pass an OutputGuard first.
void write_file(const std::filesystem::path& path, const std::function<void(const ByteSink&)>& produce);
void write_file(const std::filesystem::path& path, std::string_view contents);

// Throws "PATH: cannot ACTION: cause".
[[noreturn]] void fail_on(const std::filesystem::path& path, const char* action, int code = errno);

// The absolute path, without any link, of the file that writing to `path` would make. It need not exist.
std::filesystem::path destination_of(const std::filesystem::path& path);

// Whether the path is "-", or another name of standard output.
bool is_standard_output(const std::filesystem::path& path);

bool is_pipe_or_device(const std::filesystem::path& path);

// Throws for a missing folder or permission, so that long work can fail first.
void require_writable(const std::filesystem::path& path);

// $XDG_DATA_HOME/isobit and $XDG_CACHE_HOME/isobit, with their defaults under $HOME. They need not
// exist, and are empty where the environment names no home.
std::filesystem::path data_folder();
std::filesystem::path cache_folder();

}  // namespace isobit
