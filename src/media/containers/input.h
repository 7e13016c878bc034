// The bytes of a file, a pipe or a list of segments, with look-ahead and cancellation.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/file_reader.h"
#include "media/damage.h"
#include "media/location.h"

namespace isobit::media {

class Cancelled : public InputError {
 public:
  using InputError::InputError;
};

// Failures throw InputError. Only cancel() and read_at() may be called from several threads.
class Input {
 public:
  // "-" is standard input. A FIFO is opened without waiting for its writer.
  Input(const Location& location, const std::stop_token& stop, bool allow_damage);

  const std::string& name() const { return name_; }
  // False for a pipe.
  bool seekable() const { return seekable_; }
  // A pipe's is known once its end has been met.
  std::optional<int64_t> size() const { return size_; }
  int64_t position() const { return position_; }

  // The next `count` bytes, or fewer at the end, left unread. Valid until the next call.
  std::string_view peek(size_t count);
  // Waits for one byte at least. Gives 0 at the end.
  size_t read_some(void* data, size_t count);
  // Fills the pieces and uses them up. False if the input ends first.
  bool read(std::span<ReadTarget> pieces);
  // False if the input ends first.
  bool skip(int64_t count);

  // For seekable inputs.
  bool read_at(int64_t position, std::span<ReadTarget> pieces) const;
  void seek(int64_t position);

  // Makes waiting and later reads throw Cancelled.
  void cancel();
  bool cancelled() const { return cancelled_; }

  // Throws "NAME: cause".
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) const {
    throw InputError("{}: {}", name_, fmt::format(cause, std::forward<Args>(args)...));
  }
  // The same, unless damage is allowed; then it is counted.
  template <class... Args>
  void damaged(fmt::format_string<Args...> cause, Args&&... args) {
    const std::string text = fmt::format(cause, std::forward<Args>(args)...);
    if (!allow_damage_) fail("{}", text);
    damage_.add(text);
  }
  bool allows_damage() const { return allow_damage_; }
  const Damage& damage() const { return damage_; }

 private:
  // One read by the system, from `position` if the input is seekable.
  size_t transfer(int64_t position, std::span<const ReadTarget> pieces) const;
  size_t transfer_from_segment(int64_t position, const ReadTarget& piece) const;
  // The same, of the bytes that follow ahead_.
  size_t fetch(std::span<const ReadTarget> pieces);
  size_t read_some(std::span<const ReadTarget> pieces);

  std::string name_;
  bool allow_damage_;
  Damage damage_;
  std::optional<FileReader> file_;
  std::shared_ptr<const std::vector<Segment>> segments_;
  std::vector<int64_t> starts_;  // Of each segment, and then their end.
  mutable std::mutex mutex_;
  mutable std::pair<const Segment*, Segment::Reader> open_segment_;
  bool seekable_ = false;
  std::optional<int64_t> size_;
  int64_t position_ = 0;
  std::string ahead_;  // Bytes from position_ on that peek() has fetched.
  std::atomic<bool> cancelled_ = false;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
};

}  // namespace isobit::media
