#include "base/file_reader.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "base/error.h"
#include "base/files.h"

namespace isobit {

FileReader::FileReader(const std::string& path, std::string name)
    : name_(std::move(name)),
      file_(path == "-" ? FileDescriptor(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0))
                        : FileDescriptor(path, FileDescriptor::Use::kRead)) {
  struct stat status {};
  if (!file_ || ::fstat(file_.get(), &status) != 0) fail_on(name_, "open");
  if (S_ISDIR(status.st_mode)) throw InputError("{}: is a directory", name_);
  if (::isatty(file_.get()) != 0) throw InputError("{}: is a terminal, not a video", name_);
  if (S_ISREG(status.st_mode)) {
    origin_ = std::clamp<int64_t>(::lseek(file_.get(), 0, SEEK_CUR), 0, status.st_size);
    size_ = status.st_size - origin_;
    ::posix_fadvise(file_.get(), 0, 0, POSIX_FADV_SEQUENTIAL);
    return;
  }
  // This is the most that Linux grants an ordinary user by default. Its usual 64 KiB costs many more
  // wake-ups.
  constexpr int kPipeBytes = 1 << 20;
  if (::fcntl(file_.get(), F_GETPIPE_SZ) < kPipeBytes) ::fcntl(file_.get(), F_SETPIPE_SZ, kPipeBytes);
  wake_ = FileDescriptor(::eventfd(0, EFD_CLOEXEC));
  if (!wake_) fail_on(name_, "open");
}

std::optional<size_t> FileReader::read(int64_t position, std::span<const ReadTarget> targets) const {
  std::array<iovec, IOV_MAX> pieces;
  const int count = static_cast<int>(std::min(targets.size(), pieces.size()));
  for (int i = 0; i < count; ++i) pieces[i] = {targets[i].data, targets[i].size};
  ssize_t got = -1;
  std::array<pollfd, 2> events{{{file_.get(), POLLIN, 0}, {wake_.get(), POLLIN, 0}}};
  if (size_) {
    got = ::preadv(file_.get(), pieces.data(), count, origin_ + position);
  } else if (::poll(events.data(), events.size(), -1) > 0) {
    if (events[1].revents != 0) return std::nullopt;
    got = ::readv(file_.get(), pieces.data(), count);
  }
  if (got >= 0) return got;
  if (errno != EINTR && errno != EAGAIN) fail_on(name_, "read");
  return std::nullopt;
}

void FileReader::wake() const {
  if (wake_) ::eventfd_write(wake_.get(), 1);
}

}  // namespace isobit
