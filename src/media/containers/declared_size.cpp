#include "media/containers/declared_size.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace isobit::media {
namespace {

constexpr size_t kIdBytes = 4;
// Holds an EBML header and the start of the element after it.
constexpr size_t kHeadBytes = 256;
// The longer form of an MP4 box's header (ISO/IEC 14496-12).
constexpr size_t kBoxHeaderBytes = 16;

// Where the EBML element at `start` ends, if it has this identifier and a known size (RFC 8794).
std::optional<int64_t> element_end(std::string_view head, size_t start, std::string_view id) {
  const size_t field = start + kIdBytes;
  if (field >= head.size() || head.substr(start, kIdBytes) != id) return std::nullopt;
  const size_t length = std::countl_zero(static_cast<uint8_t>(head[field])) + 1;
  if (length > 8 || field + length > head.size()) return std::nullopt;
  const uint64_t size = big_endian(head.substr(field, length));
  const uint64_t unknown = (uint64_t{1} << (7 * length)) - 1;
  if ((size & unknown) == unknown) return std::nullopt;
  return field + length + (size & unknown);
}

}  // namespace

uint64_t big_endian(std::string_view bytes) {
  uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

DeclaredSize::DeclaredSize(Input& input) {
  const std::string_view head = input.peek(kHeadBytes);
  if (head.size() < 12) return;
  if (const auto header_end = element_end(head, 0, "\x1a\x45\xdf\xa3")) {
    bytes_ = element_end(head, *header_end, "\x18\x53\x80\x67").value_or(0);  // The Segment.
  } else if (head.starts_with("RIFF") && head.substr(8, 4) == "AVI ") {
    const uint64_t size = big_endian(std::string{head[7], head[6], head[5], head[4]});
    if (size != UINT32_MAX) bytes_ = static_cast<int64_t>(8 + size);
  } else if (head.substr(4, 4) == "ftyp") {
    box_ = 0;
  }
  if (!input.seekable()) return;
  for (std::array<char, kBoxHeaderBytes> bytes; box_ && box_ < input.size();) {
    const int64_t start = *box_;
    const size_t count = std::min<int64_t>(bytes.size(), input.size().value_or(0) - start);
    iovec piece{bytes.data(), count};
    box_header_.clear();
    if (input.read_at(start, {&piece, 1})) observe(start, {bytes.data(), count});
    if (box_ == start) break;
  }
  box_.reset();
}

// A box starts with a 32-bit size and a type. A size of 1 means that a 64-bit size follows.
void DeclaredSize::observe(int64_t position, std::string_view bytes) {
  while (box_) {
    const int64_t start = *box_;
    const int64_t at = start + std::ssize(box_header_) - position;
    if (at >= std::ssize(bytes)) return;
    box_header_ += bytes[at];
    const std::string_view header = box_header_;
    const uint64_t size = big_endian(header.substr(0, 4));
    if (header.size() == 8 && size != 1) {
      finish_box(start, size);
    } else if (header.size() == kBoxHeaderBytes) {
      finish_box(start, big_endian(header.substr(8)));
    }
  }
}

void DeclaredSize::finish_box(int64_t start, uint64_t size) {
  const std::string header = std::exchange(box_header_, "");
  // A size of 0 runs to the end of the input.
  if (size < header.size() || size > static_cast<uint64_t>(INT64_MAX / 2 - start)) return box_.reset();
  const int64_t end = start + static_cast<int64_t>(size);
  box_ = end;
  // Only boxes that hold or index samples count, since some cameras append data that is no box at all.
  const std::string type = header.substr(4, 4);
  if (type == "mdat" || type == "moov") bytes_ = end;
  if (type == "moof") bytes_ = end + 8;  // An mdat must follow.
}

}  // namespace isobit::media
