#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "base/file_descriptor.h"
#include "base/shortage.h"

namespace isobit {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, const char* action, int code = errno) {
  throw InputError("{}: cannot {}: {}", path == "-" ? "standard output" : path.string(), action,
                   std::generic_category().message(code));
}

void write_all(int fd, std::string_view contents, const fs::path& path) {
  while (!contents.empty()) {
    const ssize_t count = ::write(fd, contents.data(), contents.size());
    if (count >= 0) {
      contents.remove_prefix(count);
    } else if (errno != EINTR) {
      fail(path, "write");
    }
  }
}

// The end of a chain of links, which need not exist.
fs::path follow_links(const fs::path& path) {
  fs::path target = path;
  std::error_code ignored;
  for (int hops = 0; fs::is_symlink(target, ignored); ++hops) {
    if (hops == 40) fail(path, "write", ELOOP);
    target = target.parent_path() / fs::read_symlink(target, ignored);
  }
  return target;
}

void replace_file(const fs::path& path, std::string_view contents) {
  const fs::path target = follow_links(path);
  const fs::path temporary = target.parent_path() / fmt::format(".isobit-{:08x}.tmp", std::random_device()());
  const FileDescriptor file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) fail(path, "write");
  try {
    if (struct stat old{}; ::stat(target.c_str(), &old) == 0) ::fchmod(file.get(), old.st_mode & 0777);
    write_all(file.get(), contents, path);
    if (::fsync(file.get()) != 0 && errno != EINVAL) fail(path, "write");
    if (::rename(temporary.c_str(), target.c_str()) != 0) fail(path, "write");
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
}

fs::path user_folder(const char* variable, const char* under_home) {
  if (const char* set = std::getenv(variable); set != nullptr && *set == '/') return fs::path(set) / "isobit";
  const char* home = std::getenv("HOME");
  return home != nullptr && *home != '\0' ? fs::path(home) / under_home / "isobit" : fs::path();
}

}  // namespace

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
  if (!file) fail(path, "open");
  const auto require_within_limit = [&](size_t size) {
    if (size > limit) throw InputError("{}: larger than the limit of {} bytes", path.string(), limit);
  };
  std::string contents;
  const auto reserve = [&](size_t size) {
    require_memory(size, path.string() + ": reading it");
    contents.reserve(size);
  };
  if (struct stat status{}; ::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode)) {
    require_within_limit(status.st_size);
    reserve(status.st_size);
  }
  std::array<char, 1 << 16> chunk;
  for (ssize_t count = 0; (count = ::read(file.get(), chunk.data(), chunk.size())) != 0;) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail(path, "read");
    const size_t size = contents.size() + count;
    require_within_limit(size);
    if (size > contents.capacity()) reserve(std::max(size, 2 * contents.capacity()));
    contents.append(chunk.data(), count);
  }
  return contents;
}

void write_file(const fs::path& path, std::string_view contents) {
  if (is_standard_output(path)) return write_all(STDOUT_FILENO, contents, path);
  if (!is_pipe_or_device(path)) return replace_file(path, contents);
  const FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  if (!file) fail(path, "write");
  write_all(file.get(), contents, path);
}

void require_writable(const fs::path& path) {
  if (is_standard_output(path)) return;
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fail(path, "write", EISDIR);
  if (::access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail(path, "write");
  if (is_pipe_or_device(path)) return;
  if (::access((follow_links(path).parent_path() / ".").c_str(), W_OK) != 0) fail(path, "write");
}

fs::path data_folder() { return user_folder("XDG_DATA_HOME", ".local/share"); }
fs::path cache_folder() { return user_folder("XDG_CACHE_HOME", ".cache"); }

}  // namespace isobit
