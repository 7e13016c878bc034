// The tree that a report becomes, and its printing.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/files.h"

namespace isobit::report {

using Tree = nlohmann::ordered_json;

// Stands in the tree for a list with a number for each frame, which would take far more memory there. It is a
// binary value that holds a span, so the list must outlive the printing.
template <class Number>
Tree borrowed(const std::vector<Number>& numbers) {
  static_assert(std::is_same_v<Number, double> || std::is_same_v<Number, int64_t>);
  const std::span<const Number> view = numbers;
  const auto bytes = std::bit_cast<std::array<uint8_t, sizeof view>>(view);
  return Tree::binary({bytes.begin(), bytes.end()}, std::is_same_v<Number, double> ? 1 : 0);
}

// A value that is unknown is 0 or "" in a result, and null in the JSON.
template <class T>
Tree if_known(const T& value) {
  return value == T() ? Tree(nullptr) : Tree(value);
}

template <class T>
Tree or_null(const std::optional<T>& value) {
  return value ? Tree(*value) : Tree(nullptr);
}

// Without a final line break.
void print_tree(const Tree& document, const ByteSink& sink);
std::string text_of_tree(const Tree& document);

}  // namespace isobit::report
