// The boxes of an MP4 input (ISO/IEC 14496-12) or the elements of a Matroska one (RFC 8794), found without
// moving it. What is malformed counts as absent, since FFmpeg judges the file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "media/containers/input.h"

namespace isobit::media {

inline constexpr std::string_view kEbmlMagic = "\x1a\x45\xdf\xa3";
inline constexpr uint64_t kEbmlSegment = 0x18538067;

// A box or an element, and where its contents lie.
struct Part {
  static constexpr int64_t kEndless = INT64_MAX / 2;
  static constexpr int64_t kMostHeadBytes = 16;

  uint64_t id = 0;
  int64_t start = 0;
  int64_t end = 0;  // kEndless if its size is not stated.
};

inline constexpr Part kWholeInput = {0, 0, Part::kEndless};

// These take the bytes from position `at`, and give nothing unless those start with a whole and valid head.
std::optional<Part> parse_box(std::string_view head, int64_t at);
std::optional<Part> parse_element(std::string_view head, int64_t at);

class Tree {
 public:
  using Parser = decltype(&parse_box);

  Tree(Input& input, Parser parse) : input_(input), parse_(parse) {}

  std::optional<Part> part_at(int64_t at) const { return parse_(bytes_at(at, Part::kMostHeadBytes), at); }
  // Up to and including the first with one of the `last` identifiers.
  std::vector<Part> children(const Part& parent, std::initializer_list<uint64_t> last = {}) const;
  // An empty part if there is none before one with the identifier `stop`.
  Part child(const Part& parent, uint64_t id, uint64_t stop = 0) const;

  // 0 for bytes that the part does not have.
  uint64_t field(const Part& part, int64_t offset, int64_t count) const;
  uint64_t whole(const Part& part) const { return field(part, 0, part.end - part.start); }
  double real(const Part& part) const;

 private:
  // Fewer bytes, or none, where the input ends.
  std::string bytes_at(int64_t position, int64_t count) const;

  Input& input_;
  Parser parse_;
};

}  // namespace isobit::media
