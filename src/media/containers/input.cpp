#include "media/containers/input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <system_error>

namespace isobit::media {
namespace {

// The most that Linux grants an ordinary user by default. Its usual 64 KiB costs many more wake-ups.
constexpr int kPipeBytes = 1 << 20;
// Enough for a Y4M header in one read.
constexpr size_t kLookAhead = 128;

// What is left of the pieces once `count` bytes are in.
std::span<iovec> advance(std::span<iovec> pieces, size_t count) {
  for (; !pieces.empty() && count >= pieces[0].iov_len; pieces = pieces.subspan(1))
    count -= pieces[0].iov_len;
  if (count > 0) pieces[0] = {static_cast<char*>(pieces[0].iov_base) + count, pieces[0].iov_len - count};
  return pieces;
}

}  // namespace

Input::Input(const Location& location, const std::stop_token& stop, bool allow_damage)
    : name_(location.name == "-" ? "standard input" : location.name),
      allow_damage_(allow_damage),
      segments_(location.segments) {
  if (segments_) {
    starts_ = {0};
    for (const Segment& segment : *segments_) starts_.push_back(starts_.back() + segment.size);
    seekable_ = true;
    size_ = starts_.back();
  } else {
    open(location.name);
  }
  on_stop_.emplace(stop, [this] { cancel(); });
}

void Input::open(const std::string& path) {
  file_ = FileDescriptor(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status {};
  if (!file_ || ::fstat(file_.get(), &status) != 0) fail_to("open");
  if (S_ISDIR(status.st_mode)) fail("is a directory");
  if (::isatty(file_.get()) != 0) fail("is a terminal, not a video");

  seekable_ = S_ISREG(status.st_mode);
  if (seekable_) {
    origin_ = std::clamp<int64_t>(::lseek(file_.get(), 0, SEEK_CUR), 0, status.st_size);
    size_ = status.st_size - origin_;
    ::posix_fadvise(file_.get(), 0, 0, POSIX_FADV_SEQUENTIAL);
  } else {
    if (::fcntl(file_.get(), F_GETPIPE_SZ) < kPipeBytes) ::fcntl(file_.get(), F_SETPIPE_SZ, kPipeBytes);
    wake_ = FileDescriptor(::eventfd(0, EFD_CLOEXEC));
    if (!wake_) fail_to("open");
  }
}

void Input::fail_to(const char* action) const {
  fail("cannot {}: {}", action, std::generic_category().message(errno));
}

void Input::cancel() {
  cancelled_ = true;
  if (wake_) ::eventfd_write(wake_.get(), 1);
}

size_t Input::transfer_from_segment(int64_t position, const iovec& piece) const {
  if (position >= starts_.back()) return 0;
  const size_t index = std::ranges::upper_bound(starts_, position) - starts_.begin() - 1;
  const size_t count = std::min<size_t>(piece.iov_len, starts_[index + 1] - position);
  const Segment& segment = (*segments_)[index];
  const std::lock_guard lock(mutex_);
  if (open_segment_.first != &segment) open_segment_ = {&segment, segment.open()};
  open_segment_.second(position - starts_[index], static_cast<char*>(piece.iov_base), count);
  return count;
}

size_t Input::transfer(int64_t position, std::span<const iovec> pieces) const {
  const int count = static_cast<int>(std::min<size_t>(pieces.size(), IOV_MAX));
  for (;;) {
    std::array<pollfd, 2> events{{{file_.get(), POLLIN, 0}, {wake_.get(), POLLIN, 0}}};
    const bool ready = seekable_ || ::poll(events.data(), events.size(), -1) > 0;
    if (cancelled_) throw Cancelled("{}: cancelled", name_);
    if (segments_) return transfer_from_segment(position, pieces.front());
    if (ready) {
      const ssize_t got = seekable_ ? ::preadv(file_.get(), pieces.data(), count, origin_ + position)
                                    : ::readv(file_.get(), pieces.data(), count);
      if (got >= 0) return got;
    }
    if (errno != EINTR && errno != EAGAIN) fail_to("read");
  }
}

size_t Input::fetch(std::span<const iovec> pieces) {
  const int64_t from = position_ + std::ssize(ahead_);
  if (size_ && from >= *size_) return 0;
  const size_t got = transfer(from, pieces);
  if (got == 0 && seekable_) damaged("truncated: it became shorter while it was read");
  if (got == 0) size_ = from;
  return got;
}

std::string_view Input::peek(size_t count) {
  while (ahead_.size() < count) {
    std::string more(std::max(count - ahead_.size(), kLookAhead), '\0');
    const iovec piece{more.data(), more.size()};
    const size_t got = fetch({&piece, 1});
    if (got == 0) break;
    ahead_.append(more, 0, got);
  }
  return std::string_view(ahead_).substr(0, count);
}

size_t Input::read_some(std::span<const iovec> pieces) {
  const size_t got =
      ahead_.empty() ? fetch(pieces) : ahead_.copy(static_cast<char*>(pieces[0].iov_base), pieces[0].iov_len);
  ahead_.erase(0, got);
  position_ += static_cast<int64_t>(got);
  return got;
}

size_t Input::read_some(void* data, size_t count) {
  const iovec piece{data, count};
  return read_some({&piece, 1});
}

bool Input::read(std::span<iovec> pieces) {
  while (!pieces.empty()) {
    const size_t got = read_some(pieces);
    if (got == 0) return false;
    pieces = advance(pieces, got);
  }
  return true;
}

bool Input::read_at(int64_t position, std::span<iovec> pieces) const {
  while (!pieces.empty()) {
    const size_t got = transfer(position, pieces);
    if (got == 0) return false;
    position += static_cast<int64_t>(got);
    pieces = advance(pieces, got);
  }
  return true;
}

void Input::seek(int64_t position) {
  ahead_.clear();
  position_ = position;
}

bool Input::skip(int64_t count) {
  if (seekable_) {
    seek(position_ + count);
    return position_ <= size_;
  }
  std::array<char, 1 << 16> sink;
  while (count > 0) {
    const size_t got = read_some(sink.data(), std::min<size_t>(count, sink.size()));
    if (got == 0) return false;
    count -= static_cast<int64_t>(got);
  }
  return true;
}

}  // namespace isobit::media
