#include "meter/kernel_files.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <system_error>

#include "base/error.h"

namespace isobit::meter {

namespace fs = std::filesystem;

std::vector<fs::path> entries_of(const fs::path& folder, std::string_view prefix) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with(prefix)) paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

std::vector<fs::path> processes_in(const fs::path& proc) {
  std::vector<fs::path> paths = entries_of(proc);
  std::erase_if(paths, [](const fs::path& path) {
    return path.filename().string().find_first_not_of("0123456789") != std::string::npos;
  });
  return paths;
}

std::string first_line(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

uint64_t read_count(const fs::path& file) {
  std::ifstream stream(file);
  if (!stream) {
    const std::string cause = std::generic_category().message(errno);
    throw Error("{} cannot be read: {}", file.string(), cause);
  }
  std::string line;
  std::getline(stream, line);
  uint64_t count = 0;
  const char* end = line.data() + line.size();
  if (const auto [stop, error] = std::from_chars(line.data(), end, count);
      error != std::errc() || stop != end)
    throw Error("{} does not hold a count", file.string());
  return count;
}

}  // namespace isobit::meter
