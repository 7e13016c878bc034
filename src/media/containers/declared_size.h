#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "media/containers/parts.h"

namespace isobit::media {

// A size that the structure of a Matroska, AVI or MP4 input promises to reach.
class DeclaredSize {
 public:
  // The input must be unread, and is left so.
  explicit DeclaredSize(Input& input);

  // An MP4 in a pipe declares its size box by box, so it must be shown every byte that is read.
  void observe(int64_t position, std::string_view bytes);
  // 0 for other formats, and for live streams.
  int64_t bytes() const { return bytes_; }

 private:
  void pass(const std::optional<Part>& box);

  int64_t bytes_ = 0;
  std::optional<int64_t> box_;  // Where the next top-level MP4 box starts.
  std::string box_header_;      // As much of it as has been seen.
};

}  // namespace isobit::media
