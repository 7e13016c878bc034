#include "base/file_descriptor.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

namespace isobit {
namespace {

int flags_for(FileDescriptor::Use use) {
  constexpr std::array kFlags = {O_RDONLY | O_NONBLOCK, O_RDONLY | O_DIRECTORY, O_RDWR | O_CREAT | O_EXCL,
                                 O_RDWR | O_CREAT | O_NOFOLLOW};
  return kFlags.at(static_cast<size_t>(use)) | O_NOCTTY | O_CLOEXEC;
}

}  // namespace

FileDescriptor::FileDescriptor(const std::filesystem::path& path, Use use, int mode)
    : fd_(::open(path.c_str(), flags_for(use), mode)) {}

FileDescriptor::~FileDescriptor() {
  if (fd_ >= 0) ::close(fd_);
}

FileDescriptor FileDescriptor::temporary() {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  return FileDescriptor(file ? ::fcntl(::fileno(file.get()), F_DUPFD_CLOEXEC, 0) : -1);
}

FileDescriptor FileDescriptor::open_entry(const std::string& name, Use use) const {
  return FileDescriptor(::openat(fd_, name.c_str(), flags_for(use) | O_NOFOLLOW, 0666));
}

std::filesystem::file_type FileDescriptor::type_of_entry(const std::string& name) const {
  using enum std::filesystem::file_type;
  struct stat status {};
  if (::fstatat(fd_, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
    return errno == ENOENT ? not_found : none;
  return S_ISREG(status.st_mode) ? regular : unknown;
}

std::optional<uint64_t> FileDescriptor::size() const {
  if (struct stat status{}; ::fstat(fd_, &status) == 0 && S_ISREG(status.st_mode)) return status.st_size;
  return std::nullopt;
}

std::optional<size_t> FileDescriptor::read_at(uint64_t offset, void* data, size_t count) const {
  size_t done = 0;
  for (ssize_t got = -1; done < count && got != 0;) {
    got = ::pread(fd_, static_cast<char*>(data) + done, count - done, static_cast<off_t>(offset + done));
    if (got < 0 && errno != EINTR) return std::nullopt;
    if (got > 0) done += got;
  }
  return done;
}

bool FileDescriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

bool FileDescriptor::resize(uint64_t size) const { return ::ftruncate(fd_, static_cast<off_t>(size)) == 0; }
bool FileDescriptor::sync() const { return ::fsync(fd_) == 0 || errno == EINVAL; }
bool FileDescriptor::try_lock() const { return ::flock(fd_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

}  // namespace isobit
