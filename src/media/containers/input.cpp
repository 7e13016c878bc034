#include "media/containers/input.h"

#include <algorithm>
#include <array>

namespace isobit::media {
namespace {

// Enough for a Y4M header in one read.
constexpr size_t kLookAhead = 128;

// What is left of the pieces once `count` bytes are in.
std::span<ReadTarget> advance(std::span<ReadTarget> pieces, size_t count) {
  for (; !pieces.empty() && count >= pieces[0].size; pieces = pieces.subspan(1)) count -= pieces[0].size;
  if (count > 0) pieces[0] = {static_cast<char*>(pieces[0].data) + count, pieces[0].size - count};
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
    size_ = file_.emplace(location.name, name_).size();
    seekable_ = size_.has_value();
  }
  on_stop_.emplace(stop, [this] { cancel(); });
}

void Input::cancel() {
  cancelled_ = true;
  if (file_) file_->wake();
}

size_t Input::transfer_from_segment(int64_t position, const ReadTarget& piece) const {
  if (position >= starts_.back()) return 0;
  const size_t index = std::ranges::upper_bound(starts_, position) - starts_.begin() - 1;
  const size_t count = std::min<size_t>(piece.size, starts_[index + 1] - position);
  const Segment& segment = (*segments_)[index];
  const std::lock_guard lock(mutex_);
  if (open_segment_.first != &segment) open_segment_ = {&segment, segment.open()};
  open_segment_.second(position - starts_[index], static_cast<char*>(piece.data), count);
  return count;
}

size_t Input::transfer(int64_t position, std::span<const ReadTarget> pieces) const {
  while (!cancelled_) {
    if (segments_) return transfer_from_segment(position, pieces.front());
    if (const std::optional<size_t> got = file_->read(position, pieces)) return *got;
  }
  throw Cancelled("{}: cancelled", name_);
}

size_t Input::fetch(std::span<const ReadTarget> pieces) {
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
    const ReadTarget piece{more.data(), more.size()};
    const size_t got = fetch({&piece, 1});
    if (got == 0) break;
    ahead_.append(more, 0, got);
  }
  return std::string_view(ahead_).substr(0, count);
}

size_t Input::read_some(std::span<const ReadTarget> pieces) {
  const size_t got =
      ahead_.empty() ? fetch(pieces) : ahead_.copy(static_cast<char*>(pieces[0].data), pieces[0].size);
  ahead_.erase(0, got);
  position_ += static_cast<int64_t>(got);
  return got;
}

size_t Input::read_some(void* data, size_t count) {
  const ReadTarget piece{data, count};
  return read_some({&piece, 1});
}

bool Input::read(std::span<ReadTarget> pieces) {
  while (!pieces.empty()) {
    const size_t got = read_some(pieces);
    if (got == 0) return false;
    pieces = advance(pieces, got);
  }
  return true;
}

bool Input::read_at(int64_t position, std::span<ReadTarget> pieces) const {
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
