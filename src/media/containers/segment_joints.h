// Transport stream segments that were written one by one, and joined by `cat`.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string_view>

namespace isobit::media {

// Each segment counts its packets from 0, and at a joint FFmpeg would take that for lost packets. This sets
// the discontinuity indicator (ISO/IEC 13818-1) where a segment starts: on a key frame that is counted 0, and
// that is the first packet of its stream after a program association table that is counted 0 too.
class SegmentJoints {
 public:
  static constexpr size_t kHeadBytes = 1024;

  // From the first bytes of the input. For other formats, mark() does nothing.
  explicit SegmentJoints(std::string_view head);

  // Takes the bytes as they are read.
  void mark(int64_t position, std::span<uint8_t> bytes);

 private:
  bool starts_segment();

  int64_t stride_ = 0;
  uint64_t header_ = 0;         // The last bytes that were seen of packets' headers.
  bool fresh_ = false;          // Whether the last table was counted 0.
  std::set<uint64_t> streams_;  // Those that have had a packet since.
};

}  // namespace isobit::media
