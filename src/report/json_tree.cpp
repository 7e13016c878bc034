#include "report/json_tree.h"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "base/printable.h"

namespace isobit::report {
namespace {

template <class Number>
void print_borrowed(const Tree::binary_t& bytes, const ByteSink& sink) {
  constexpr size_t kAtOnce = 4096;
  std::span<const Number> view;
  std::memcpy(&view, bytes.data(), sizeof view);
  sink("[");
  for (size_t at = 0; at < view.size(); at += kAtOnce) {
    const std::span<const Number> some = view.subspan(at, std::min(kAtOnce, view.size() - at));
    const std::string list = Tree(Tree::array_t(some.begin(), some.end())).dump();
    if (at > 0) sink(",");
    sink(std::string_view(list).substr(1, list.size() - 2));
  }
  sink("]");
}

// A list or object of plain values takes one line, so that a film's series do not take millions.
void print(const Tree& value, size_t depth, const ByteSink& sink) {
  if (value.is_binary()) {
    const Tree::binary_t& bytes = value.get_binary();
    return bytes.subtype() == 1 ? print_borrowed<double>(bytes, sink) : print_borrowed<int64_t>(bytes, sink);
  }
  if (!value.is_structured() || std::none_of(value.begin(), value.end(), [](const Tree& item) {
        return item.is_structured() || item.is_binary();
      }))
    return sink(printable_json(value));
  const std::string indent = '\n' + std::string(2 * depth, ' ');
  const std::string opening = value.is_object() ? "{" : "[";
  for (auto item = value.begin(); item != value.end(); ++item) {
    sink(fmt::format("{}{}  {}", item == value.begin() ? opening : ",", indent,
                     value.is_object() ? printable_json(Tree(item.key())) + ": " : ""));
    print(*item, depth + 1, sink);
  }
  sink(indent + (value.is_object() ? '}' : ']'));
}

}  // namespace

void print_tree(const Tree& document, const ByteSink& sink) { print(document, 0, sink); }

std::string text_of_tree(const Tree& document) {
  std::string text;
  print(document, 0, [&](std::string_view piece) { text += piece; });
  return text + '\n';
}

}  // namespace isobit::report
