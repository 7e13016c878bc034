#include "media/containers/segment_joints.h"

#include <algorithm>

namespace isobit::media {
namespace {

constexpr int64_t kTransportBytes = 188;
// A packet's header, and the length and flags of its adaptation field.
constexpr int64_t kTransportHeaderBytes = 6;

}  // namespace

// M2TS has four bytes before each packet.
SegmentJoints::SegmentJoints(std::string_view head) {
  for (const int64_t stride : {kTransportBytes, kTransportBytes + 4}) {
    bool in_step = head.size() == kHeadBytes;
    for (size_t at = stride - kTransportBytes; at < head.size(); at += stride) in_step &= head[at] == 0x47;
    if (in_step) stride_ = stride;
  }
}

void SegmentJoints::mark(int64_t position, std::span<uint8_t> bytes) {
  if (stride_ == 0) return;
  const int64_t size = std::ssize(bytes);
  for (int64_t start = stride_ - kTransportBytes - position % stride_; start < size; start += stride_) {
    const int64_t last = start + kTransportHeaderBytes - 1;
    for (int64_t at = std::max<int64_t>(start, 0); at <= last && at < size; ++at) {
      header_ = header_ << 8 | bytes[at];
      if (at == last && starts_segment()) bytes[at] |= 0x80;
    }
  }
}

bool SegmentJoints::starts_segment() {
  const uint64_t stream = header_ >> 24 & 0x1fff;
  // The sync byte, no error, the start of a payload, and the counter.
  const bool restarts = (header_ & 0xff'c0'00'0f'00'00) == 0x47'40'00'00'00'00;
  if (stream == 0) {
    fresh_ = restarts;
    streams_.clear();
  }
  const bool is_key = (header_ & 0x20'00'40) == 0x20'00'40 && (header_ & 0xff'00) != 0;
  return fresh_ && streams_.insert(stream).second && restarts && is_key;
}

}  // namespace isobit::media
