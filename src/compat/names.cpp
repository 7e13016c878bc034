#include "compat/names.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/error.h"
#include "base/printable.h"
#include "metrics/text.h"

namespace isobit::compat {
namespace {

bool is_within(char32_t code, std::initializer_list<std::pair<char32_t, char32_t>> ranges) {
  return std::ranges::any_of(ranges, [&](auto range) { return code >= range.first && code <= range.second; });
}

// The letters of XML 1.0's NameStartChar.
bool starts_xml_name(char32_t code) {
  return is_within(code, {{'A', 'Z'}, {'_', '_'}, {'a', 'z'}, {0xC0, 0xD6}, {0xD8, 0xF6}, {0xF8, 0x2FF}}) ||
         is_within(code, {{0x370, 0x37D}, {0x37F, 0x1FFF}, {0x3001, 0xD7FF}});
}

std::string replaced(std::string_view text, std::initializer_list<std::pair<char, const char*>> changes) {
  std::string result;
  for (const char c : text) {
    const auto* change = std::ranges::find(changes, c, [](auto pair) { return pair.first; });
    if (change != changes.end()) {
      result += change->second;
    } else {
      result += c;
    }
  }
  return result;
}

}  // namespace

void require_loggable(std::string_view name) {
  bool usable = !name.empty() && name != "frameNum";
  for (std::string_view rest = name; usable && !rest.empty();) {
    const Character next = first_character(rest);
    usable = is_within(next.code, {{' ', '~'}, {0xA0, 0xD7FF}, {0xE000, 0xFFFD}, {0x10000, 0x10FFFF}});
    rest.remove_prefix(next.bytes);
  }
  if (!usable) throw UsageError("{} cannot name a series", metrics::quote(name));
}

std::string xml_name(std::string_view name) {
  std::string result;
  while (!name.empty()) {
    const auto [code, bytes] = first_character(name);
    if (starts_xml_name(code) || (!result.empty() && is_within(code, {{'-', '.'}, {'0', '9'}}))) {
      result += name.substr(0, bytes);
    } else {
      result += fmt::format("_x{:04X}_", static_cast<uint32_t>(code));
    }
    name.remove_prefix(bytes);
  }
  return result;
}

std::string xml_text(std::string_view name) {
  return replaced(name, {{'&', "&amp;"}, {'<', "&lt;"}, {'"', "&quot;"}});
}

std::string json_text(std::string_view name) { return replaced(name, {{'"', "\\\""}, {'\\', "\\\\"}}); }

// MicroDVD has no escapes. A bar breaks the line, and a brace starts a control code.
std::string subtitle_text(std::string_view name) { return replaced(name, {{'|', "_"}, {'{', "_"}}); }

}  // namespace isobit::compat
