#include "base/json_extent.h"

#include <algorithm>

namespace isobit {
namespace {

// A value has 16 bytes, and an array that grows holds its old and its new storage at once.
constexpr uint64_t kValueBytes = 48;
// The heap's block for a string, a member or a container.
constexpr uint64_t kBlockBytes = 96;

}  // namespace

JsonExtent::JsonExtent(std::string_view text) {
  int64_t open = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == ',') {
      tree_bytes += kValueBytes;
    } else if (c == '[' || c == '{') {
      depth = std::max(depth, ++open);
      tree_bytes += kValueBytes + kBlockBytes;
    } else if (c == ']' || c == '}') {
      --open;
    } else if (c == '"') {
      const size_t start = at++;
      while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
      tree_bytes += kBlockBytes + at - start;
    }
  }
}

}  // namespace isobit
