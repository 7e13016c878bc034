// File descriptors that a caller lends. A refusal is an InputError that names the field `fd`.
#pragma once

#include <cstddef>
#include <utility>

namespace isobit::fabric {

// Closes its descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  ~Descriptor();

  static Descriptor duplicate(int fd);

  int get() const { return fd_; }
  // For when a driver has taken it over.
  int release() { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

// Refuses what is not a dma-buf.
size_t dma_buf_size(int fd);

}  // namespace isobit::fabric
