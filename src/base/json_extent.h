// The size of a JSON text, found without parsing it, so that a reader can refuse it before it builds a tree.
#pragma once

#include <cstdint>
#include <string_view>

namespace isobit {

struct JsonExtent {
  // Any text will do. Where it is not JSON, the figures still bound what a parser makes of its start.
  explicit JsonExtent(std::string_view text);

  int64_t depth = 0;
  // About the most that nlohmann::json takes to hold it and to free it. It allocates in its destructor, so a
  // shortage during parsing can end the process.
  uint64_t tree_bytes = 0;
};

}  // namespace isobit
