// Bytes that have a path, for readers that take one.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <string>
#include <string_view>

#include "fuzz/target.h"

namespace isobit::fuzz {

class MemoryFile {
 public:
  // What any pipe holds without a reader.
  static constexpr size_t kMostPipeBytes = 4096;

  static MemoryFile regular(std::string_view bytes) {
    const int descriptor = ::memfd_create("input", 0);
    fill(descriptor, bytes);
    return MemoryFile(descriptor);
  }

  // Its writer has left, and it can be read once.
  static MemoryFile pipe(std::string_view bytes) {
    std::array<int, 2> ends{};
    require(::pipe(ends.data()) == 0, "a pipe can be made");
    fill(ends[1], bytes);
    ::close(ends[1]);
    return MemoryFile(ends[0]);
  }

  MemoryFile(const MemoryFile&) = delete;
  ~MemoryFile() { ::close(descriptor_); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  explicit MemoryFile(int descriptor) : descriptor_(descriptor) {}

  static void fill(int descriptor, std::string_view bytes) {
    require(::write(descriptor, bytes.data(), bytes.size()) == std::ssize(bytes), "the input can be stored");
  }

  int descriptor_;
};

}  // namespace isobit::fuzz
