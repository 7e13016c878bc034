#include "score/alignment_store.h"

#include <chrono>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/sha256.h"
#include "base/version.h"

namespace isobit::score {

StoredAlignment::StoredAlignment(const std::string& identity) {
  if (!cache_folder().empty())
    path_ = cache_folder() / "alignments" / sha256(fmt::format("{} {}", version(), identity));
}

std::optional<align::Alignment> StoredAlignment::recall() const try {
  constexpr size_t kMostBytes = size_t{256} << 20;
  return align::Alignment::parse(read_file(path_, kMostBytes));
} catch (const InputError&) {
  return std::nullopt;
}

void StoredAlignment::keep(const align::Alignment& alignment) const try {
  if (!path_.empty()) write_file(path_, alignment.text());
} catch (const InputError&) {
  // The next range searches again.
}

FileDescriptor StoredAlignment::lock(const std::function<void()>& tick) const {
  if (path_.empty()) return {};
  std::error_code ignored;
  std::filesystem::create_directories(path_.parent_path(), ignored);
  FileDescriptor file(path_.string() + ".lock", FileDescriptor::Use::kUpdate);
  while (file && !file.try_lock()) {
    tick();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return file;
}

}  // namespace isobit::score
