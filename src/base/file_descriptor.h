// The owner of a file descriptor.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <utility>

namespace isobit {

// Closes its descriptor. A negative one, such as a failed open() gives, means none.
class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int fd) : fd_(fd) {}
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor() {
    if (fd_ >= 0) ::close(fd_);
  }

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  // For when something else has taken it over.
  int release() { return std::exchange(fd_, -1); }
  // A name by which this process can open the file again.
  std::string alias() const { return "/proc/self/fd/" + std::to_string(fd_); }

  // Writes all the bytes, or returns false and sets errno.
  [[nodiscard]] bool write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = ::write(fd_, bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) bytes.remove_prefix(count);
    }
    return true;
  }
  // Waits for the disk, where there is one. A failure returns false and sets errno.
  [[nodiscard]] bool sync() const { return ::fsync(fd_) == 0 || errno == EINVAL; }

 private:
  int fd_ = -1;
};

}  // namespace isobit
