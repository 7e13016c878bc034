#include "base/printable.h"

#include <algorithm>

#include <fmt/core.h>
#include <openssl/asn1.h>

namespace isobit {

Character first_character(std::string_view text) {
  unsigned long code = 0;
  const int bytes = UTF8_getc(reinterpret_cast<const unsigned char*>(text.data()),
                              static_cast<int>(std::min<size_t>(text.size(), 4)), &code);
  if (bytes <= 0 || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return {};
  return {static_cast<char32_t>(code), static_cast<size_t>(bytes)};
}

std::string printable(std::string_view text, Controls controls) {
  std::string shown;
  while (!text.empty()) {
    const auto [code, bytes] = first_character(text);
    const bool invalid = code == 0 && text.front() != '\0';
    const bool high_control = code >= 0x7f && code < 0xa0;
    if (invalid || (controls == Controls::kShow && (code < ' ' || high_control))) {
      for (const unsigned char byte : text.substr(0, bytes)) shown += fmt::format("\\x{:02x}", byte);
    } else if (controls == Controls::kJson && high_control) {
      shown += fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
    } else {
      shown += text.substr(0, bytes);
    }
    text.remove_prefix(bytes);
  }
  return shown;
}

}  // namespace isobit
