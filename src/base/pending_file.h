// An output that is written as work goes on, and takes its name only once all the work has succeeded.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>

#include "base/file_descriptor.h"

namespace isobit {

// Until commit() it has no name, so even a killed process leaves nothing. On a file system that cannot do
// that, it has a hidden name that ends in ".partial", and the destructor removes it. A link is followed, and
// a file that is replaced passes on its mode. Failures throw InputError.
class PendingFile {
 public:
  // Only its owner can read a secret file, whatever it replaces.
  explicit PendingFile(std::filesystem::path path, bool secret = false);
  PendingFile(const PendingFile&) = delete;
  ~PendingFile();

  void append(std::span<const std::byte> bytes);
  // Keeps only the bytes [first, end). Nothing may be appended afterwards.
  void close(uint64_t first, uint64_t end);
  // Its name, in a subfolder of its folder if one is named.
  std::filesystem::path name(const std::filesystem::path& subfolder = {}) const {
    return path_.parent_path() / subfolder / path_.filename();
  }
  // Gives it that name, and creates any folder that is missing.
  void commit(const std::filesystem::path& subfolder = {});

 private:
  void take_mode_of(const std::filesystem::path& old) const;

  std::filesystem::path path_;
  bool secret_;
  std::filesystem::path temporary_;
  FileDescriptor file_;
  bool unnamed_ = false;  // Otherwise it is at temporary_.
};

}  // namespace isobit
