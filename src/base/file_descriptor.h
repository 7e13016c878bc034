// An open file, and the system's calls on it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace isobit {

// Closes its descriptor. A negative one means none. A call that fails sets errno, and returns false or no
// descriptor.
class FileDescriptor {
 public:
  enum class Use : uint8_t {
    kRead,    // This never waits for the writer of a FIFO.
    kFolder,  // The path must be a folder.
    kCreate,  // The path must not exist.
    kUpdate,  // The file is made if it is missing, and must not be a link.
  };

  FileDescriptor() = default;
  explicit FileDescriptor(int fd) : fd_(fd) {}
  // `mode` is that of a file that is made.
  FileDescriptor(const std::filesystem::path& path, Use use, int mode = 0666);
  FileDescriptor(FileDescriptor&& other) noexcept : fd_(other.release()) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~FileDescriptor();

  // Makes a file without a name, which goes when it is closed.
  static FileDescriptor temporary();

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  // Gives the descriptor up without closing it, once something else has taken it over.
  int release() { return std::exchange(fd_, -1); }
  // A name by which this process can open the file again.
  std::string alias() const { return "/proc/self/fd/" + std::to_string(fd_); }

  // These two take a name in this folder, and follow no link.
  FileDescriptor open_entry(const std::string& name, Use use) const;
  // The type is regular, not_found, unknown for anything else, or none for a failure.
  std::filesystem::file_type type_of_entry(const std::string& name) const;

  // Only a regular file has a size.
  std::optional<uint64_t> size() const;
  // Returns the number of bytes, which is less than `count` only at the file's end, or nothing for a failure.
  std::optional<size_t> read_at(uint64_t offset, void* data, size_t count) const;
  [[nodiscard]] bool write(std::string_view bytes) const;
  [[nodiscard]] bool resize(uint64_t size) const;
  // Waits for the disk, where there is one.
  [[nodiscard]] bool sync() const;
  // Locks the file until it is closed. Returns false only if another holds the lock.
  [[nodiscard]] bool try_lock() const;

 private:
  int fd_ = -1;
};

}  // namespace isobit
