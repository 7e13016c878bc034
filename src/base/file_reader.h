// Reads a file or a pipe straight into the caller's memory, with waits that another thread can end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/file_descriptor.h"

namespace isobit {

// Memory that a read fills.
struct ReadTarget {
  void* data;
  size_t size;
};

// Thread-safe. Failures throw InputError, which starts with `name`.
class FileReader {
 public:
  // "-" is standard input. A FIFO is opened without waiting for its writer.
  FileReader(const std::string& path, std::string name);

  // A pipe has no size.
  std::optional<int64_t> size() const { return size_; }
  // Reads once, from `position` unless it is a pipe, and returns the number of bytes: 0 at the end. Returns
  // nothing if a signal or wake() ended the wait.
  std::optional<size_t> read(int64_t position, std::span<const ReadTarget> targets) const;
  // From now on no read waits for a pipe.
  void wake() const;

 private:
  std::string name_;
  FileDescriptor file_;
  FileDescriptor wake_;
  std::optional<int64_t> size_;
  int64_t origin_ = 0;  // Standard input may start within a file.
};

}  // namespace isobit
