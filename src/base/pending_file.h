// A large output that is written as work goes on, and takes its name only once all the work has succeeded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>

#include "base/file_descriptor.h"

namespace isobit {

// Until commit() it has no name, so even a killed process leaves nothing. On a file system that cannot do
// that, it lies beside `path` with a name that ends in ".partial", and the destructor removes it. Failures
// throw InputError.
class PendingFile {
 public:
  // Creates the folder too.
  explicit PendingFile(std::filesystem::path path);
  PendingFile(const PendingFile&) = delete;
  ~PendingFile();

  void append(std::span<const std::byte> bytes);
  // Ends the writing, and keeps only the bytes [first, end).
  void close(uint64_t first, uint64_t end);
  // After close(): gives it its name, in a subfolder of its folder if one is named.
  void commit(const std::filesystem::path& subfolder = {});

 private:
  void check() const;
  std::filesystem::path place() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  FileDescriptor unnamed_;  // None if it is at temporary_.
  std::fstream stream_;
};

}  // namespace isobit
