// Names as text that is safe to show. A file's name may hold any bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace isobit {

struct Character {
  char32_t code = 0;  // It is 0 if the bytes are not UTF-8.
  size_t bytes = 1;
};

// The text must not be empty.
Character first_character(std::string_view text);

// What becomes of the control characters: C0, DEL and C1.
enum class Controls : uint8_t {
  kShow,  // Each of their bytes is written as in "\x1b".
  kKeep,
  kJson,  // The text is JSON, whose writer has escaped C0. The others are written as in "\u009b".
};

// Gives UTF-8 that stays on its line and cannot drive a terminal. A byte that is not UTF-8 is written as in
// "\xe9". Applying it twice changes nothing more.
std::string printable(std::string_view text, Controls controls = Controls::kShow);

// Applies printable() to each string of a JSON value.
template <class Json>
void make_printable(Json& value, Controls controls) {
  if (value.is_string()) value = printable(value.template get_ref<const std::string&>(), controls);
  if (!value.is_structured()) return;
  for (Json& item : value) make_printable(item, controls);
}

// A parser gets each name back exactly, if the name was UTF-8. An indent of -1 gives one line.
template <class Json>
std::string printable_json(Json value, int indent = -1) {
  make_printable(value, Controls::kKeep);
  return printable(value.dump(indent, ' ', false, Json::error_handler_t::replace), Controls::kJson);
}

}  // namespace isobit
