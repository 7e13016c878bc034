#include "base/pending_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>
#include <utility>
#include <vector>

#include "base/error.h"

namespace isobit {
namespace {

namespace fs = std::filesystem;

void require_success(const std::error_code& code, const fs::path& path) {
  if (code) throw InputError("{}: cannot write: {}", path.string(), code.message());
}

void create_folder_of(const fs::path& path) {
  std::error_code code;
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), code);
  require_success(code, path.parent_path());
}

fs::path path_of(const FileDescriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

// None if the file system has no unnamed files, or there is no /proc to reach one through.
FileDescriptor open_unnamed_beside(const fs::path& path) {
  FileDescriptor file(::open((path.parent_path() / ".").c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
  if (file && ::access(path_of(file).c_str(), R_OK | W_OK) != 0) return {};
  return file;
}

}  // namespace

PendingFile::PendingFile(fs::path path)
    : path_(std::move(path)),
      temporary_(fmt::format("{}.{:08x}.partial", path_.string(), std::random_device()())) {
  create_folder_of(path_);
  unnamed_ = open_unnamed_beside(path_);
  stream_.open(place(), std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
  check();
}

PendingFile::~PendingFile() {
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

fs::path PendingFile::place() const { return unnamed_ ? path_of(unnamed_) : temporary_; }

void PendingFile::check() const {
  if (!stream_) require_success({errno != 0 ? errno : EIO, std::generic_category()}, path_);
}

void PendingFile::append(std::span<const std::byte> bytes) {
  stream_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  check();
}

void PendingFile::close(uint64_t first, uint64_t end) {
  std::vector<char> chunk(size_t{1} << 20);
  for (uint64_t at = first; first > 0 && at < end && stream_; at += chunk.size()) {
    const auto size = static_cast<std::streamsize>(std::min<uint64_t>(chunk.size(), end - at));
    stream_.seekg(static_cast<std::streamoff>(at)).read(chunk.data(), size);
    stream_.seekp(static_cast<std::streamoff>(at - first)).write(chunk.data(), size);
  }
  stream_.close();
  check();
  std::error_code code;
  fs::resize_file(place(), end - first, code);
  require_success(code, path_);
}

void PendingFile::commit(const fs::path& subfolder) {
  const fs::path target = path_.parent_path() / subfolder / path_.filename();
  create_folder_of(target);
  // A link cannot replace a file, as a rename can.
  if (unnamed_ && ::linkat(AT_FDCWD, place().c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
    require_success({errno, std::generic_category()}, target);
  }
  std::error_code code;
  fs::rename(temporary_, target, code);
  require_success(code, target);
}

}  // namespace isobit
