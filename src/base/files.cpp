#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/file_descriptor.h"
#include "base/pending_file.h"
#include "base/shortage.h"

namespace isobit {
namespace {

namespace fs = std::filesystem;

fs::path user_folder(const char* variable, const char* under_home) {
  if (const char* set = std::getenv(variable); set != nullptr && *set == '/') return fs::path(set) / "isobit";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fs::path(home) / under_home / "isobit" : fs::path();
}

}  // namespace

void fail_on(const fs::path& path, const char* action, int code) {
  throw InputError("{}: cannot {}: {}", path == "-" ? "standard output" : path.string(), action,
                   std::generic_category().message(code));
}

fs::path destination_of(const fs::path& path) {
  std::error_code code;
  fs::path target = fs::absolute(path, code);
  for (int hops = 0; fs::is_symlink(target, code); ++hops) {
    if (hops == 40) fail_on(path, "write", ELOOP);
    target = target.parent_path() / fs::read_symlink(target, code);
  }
  const fs::path resolved = fs::weakly_canonical(target, code);
  return code ? target : resolved;
}

bool is_pipe_or_device(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

// Standard output may be a regular file that the shell opened; replacing it would cut the shell off.
bool is_standard_output(const fs::path& path) {
  struct stat named {};
  struct stat output {};
  return path == "-" || (::stat(path.c_str(), &named) == 0 && ::fstat(STDOUT_FILENO, &output) == 0 &&
                         named.st_dev == output.st_dev && named.st_ino == output.st_ino);
}

std::string read_file(const fs::path& path, size_t limit) {
  const FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_on(path, "open");
  const auto require_within_limit = [&](size_t size) {
    if (size > limit) throw InputError("{}: larger than the limit of {} bytes", path.string(), limit);
  };
  std::string contents;
  const auto reserve = [&](size_t size) {
    require_memory(size, path.string() + ": reading it");
    contents.reserve(size);
  };
  if (const std::optional<uint64_t> size = file.size()) {
    require_within_limit(*size);
    reserve(*size);
  }
  std::array<char, 1 << 16> chunk;
  for (ssize_t count = 0; (count = ::read(file.get(), chunk.data(), chunk.size())) != 0;) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_on(path, "read");
    const size_t size = contents.size() + count;
    require_within_limit(size);
    if (size > contents.capacity()) reserve(std::max(size, 2 * contents.capacity()));
    contents.append(chunk.data(), count);
  }
  return contents;
}

void write_file(const fs::path& path, const std::function<void(const ByteSink&)>& produce) {
  const bool standard = is_standard_output(path);
  if (standard || is_pipe_or_device(path)) {
    const FileDescriptor file(standard ? ::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : ::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file) fail_on(path, "write");
    return produce([&](std::string_view bytes) {
      if (!file.write(bytes)) fail_on(path, "write");
    });
  }
  PendingFile file(path);
  produce([&](std::string_view bytes) { file.append(std::as_bytes(std::span(bytes))); });
  file.commit();
}

void write_file(const fs::path& path, std::string_view contents) {
  write_file(path, [&](const ByteSink& sink) { sink(contents); });
}

void require_writable(const fs::path& path) {
  if (is_standard_output(path)) return;
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fail_on(path, "write", EISDIR);
  if (::access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail_on(path, "write");
  if (is_pipe_or_device(path)) return;
  if (::access((destination_of(path).parent_path() / ".").c_str(), W_OK) != 0) fail_on(path, "write");
}

fs::path data_folder() { return user_folder("XDG_DATA_HOME", ".local/share"); }
fs::path cache_folder() { return user_folder("XDG_CACHE_HOME", ".cache"); }

}  // namespace isobit
