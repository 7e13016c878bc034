#include "base/pending_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/files.h"

namespace isobit {

namespace fs = std::filesystem;

PendingFile::PendingFile(fs::path path, bool secret) : path_(std::move(path)), secret_(secret) {
  std::error_code ignored;
  fs::path folder = destination_of(path_).parent_path();
  while (folder.has_relative_path() && !fs::exists(folder, ignored)) folder = folder.parent_path();
  temporary_ = folder / fmt::format(".isobit-{:08x}.partial", std::random_device()());
  const int mode = secret ? 0600 : 0666;
  file_ = FileDescriptor(::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
  // An unnamed file can be given a name only through /proc.
  unnamed_ = file_ && ::access(file_.alias().c_str(), R_OK | W_OK) == 0;
  if (!unnamed_) file_ = FileDescriptor(temporary_, FileDescriptor::Use::kCreate, mode);
  if (!file_) fail_on(path_, "write");
  take_mode_of(path_);
}

PendingFile::~PendingFile() { ::unlink(temporary_.c_str()); }

void PendingFile::take_mode_of(const fs::path& old) const {
  if (struct stat status{}; !secret_ && ::stat(old.c_str(), &status) == 0)
    ::fchmod(file_.get(), status.st_mode & 0777);
}

void PendingFile::append(std::span<const std::byte> bytes) {
  if (!file_.write({reinterpret_cast<const char*>(bytes.data()), bytes.size()})) fail_on(path_, "write");
}

void PendingFile::close(uint64_t first, uint64_t end) {
  std::vector<std::byte> chunk(size_t{1} << 20);
  ::lseek(file_.get(), 0, SEEK_SET);
  for (uint64_t at = first; first > 0 && at < end;) {
    const size_t count = std::min<uint64_t>(chunk.size(), end - at);
    const std::optional<size_t> got = file_.read_at(at, chunk.data(), count);
    if (got != count) fail_on(path_, "write", got ? EIO : errno);
    append(std::span(chunk).first(count));
    at += count;
  }
  if (!file_.resize(end - first)) fail_on(path_, "write");
}

void PendingFile::commit(const fs::path& subfolder) {
  const fs::path named = name(subfolder);
  if (is_pipe_or_device(named))
    throw InputError("{}: cannot write: it is not a regular file", named.string());
  const fs::path target = destination_of(named);
  std::error_code code;
  fs::create_directories(target.parent_path(), code);
  if (code) fail_on(named, "write", code.value());
  take_mode_of(target);
  if (!file_.sync()) fail_on(named, "write");
  // A link cannot replace a file, as a rename can.
  if (unnamed_ &&
      ::linkat(AT_FDCWD, file_.alias().c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0)
    fail_on(named, "write");
  if (::rename(temporary_.c_str(), target.c_str()) != 0) fail_on(named, "write");
  file_ = FileDescriptor();
}

}  // namespace isobit
