// Keeps what a search of two whole files has found, so that the other ranges of the title need not search.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "align/alignment.h"
#include "base/file_descriptor.h"

namespace isobit::score {

// One entry in the cache folder. Without such a folder nothing is kept, and no call fails for that.
class StoredAlignment {
 public:
  StoredAlignment() = default;
  // The identity tells the files, and all else that the search depends on, from any others.
  explicit StoredAlignment(const std::string& identity);

  std::optional<align::Alignment> recall() const;
  void keep(const align::Alignment& alignment) const;
  // Waits, calling `tick` now and then, while another process searches. The result holds the others off.
  FileDescriptor lock(const std::function<void()>& tick) const;

 private:
  std::filesystem::path path_;
};

}  // namespace isobit::score
