// Gives an input's frames in rising order before a run, and leaves the input itself as it was. A file is
// opened again, and a pipe is read ahead within a bound.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "score/stream.h"

namespace isobit::score {

class Cursor {
 public:
  // More than a minute of black at 60 frames a second. No choice looks further.
  static constexpr int64_t kMostFrames = 4096;

  // The streams must outlive it, and not be started before its last use.
  Cursor(Stream& stream, Stream& reference, int64_t first)
      : stream_(stream), reference_(reference), next_(first) {}

  std::optional<NumberedFrame> next() { return at(next_); }
  // Nothing for a frame that has been given or passed.
  std::optional<NumberedFrame> at(int64_t number);
  // Whether a pipe may have that frame, which lies past the bound.
  bool is_out_of_reach(int64_t number) const;

 private:
  Stream& stream_;
  Stream& reference_;
  int64_t next_;
  std::unique_ptr<Stream> again_;
};

}  // namespace isobit::score
