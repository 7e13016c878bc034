#include "cmaf/boxes.h"

#include <cctype>

#include "base/error.h"

namespace isobit::cmaf {

File File::in_memory(std::string_view bytes) {
  return {bytes.size(),
          [bytes](uint64_t offset, char* data, size_t count) { bytes.copy(data, count, offset); }};
}

std::string File::read(uint64_t offset, uint64_t count) const {
  if (offset > size || count > size - offset) throw InputError("truncated: it ends at byte {}", size);
  std::string bytes(count, '\0');
  fill(offset, bytes.data(), count);
  return bytes;
}

std::string_view Fields::take(uint64_t count) {
  if (count > rest_.size()) throw InputError("damaged: its {} box is too short", printable_type(type_));
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

uint64_t Fields::number(int bytes) { return big_endian(take(bytes)); }

Fields& Fields::full() {
  version = static_cast<int>(number(1));
  flags = static_cast<uint32_t>(number(3));
  return *this;
}

uint32_t Fields::count(size_t entry_bytes) {
  const uint32_t entries = u32();
  Fields(*this).take(uint64_t{entries} * entry_bytes);
  return entries;
}

// A size of 1 means that a 64-bit size follows the type, and 0 that the box takes all the room.
std::optional<BoxHead> BoxHead::parse(std::string_view bytes, uint64_t room) {
  const uint64_t stated = big_endian(bytes.substr(0, 4));
  const uint64_t head_bytes = stated == 1 ? 16 : 8;
  if (bytes.size() < head_bytes) return std::nullopt;
  const uint64_t size = stated == 1 ? big_endian(bytes.substr(8, 8)) : stated == 0 ? room : stated;
  return size < head_bytes ? std::nullopt : std::optional(BoxHead{bytes.substr(4, 4), head_bytes, size});
}

BoxHead BoxHead::require(std::string_view bytes, uint64_t room) {
  if (const std::optional<BoxHead> head = parse(bytes, room)) return *head;
  throw InputError("damaged: its {} box has no valid size",
                   printable_type(Fields("last", bytes).take(8).substr(4)));
}

// QuickTime ends some lists with four zero bytes.
void Box::for_each(const std::function<void(const Box&)>& visit) const {
  for (Fields children = fields(); children.rest().size() >= 8;) {
    const BoxHead head = BoxHead::require(children.rest(), children.rest().size());
    visit({head.type, children.take(head.size).substr(head.head_bytes)});
  }
}

std::optional<Box> Box::find(std::string_view wanted) const {
  std::optional<Box> found;
  for_each([&](const Box& inner) {
    if (!found && inner.type == wanted) found = inner;
  });
  return found;
}

Box Box::child(std::string_view wanted) const {
  if (const std::optional<Box> found = find(wanted)) return *found;
  throw InputError("damaged: its {} box has no {}", printable_type(type), wanted);
}

std::string printable_type(std::string_view type) {
  std::string text(type);
  for (char& c : text) c = std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : '?';
  return text;
}

uint64_t big_endian(std::string_view bytes) {
  uint64_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

std::string big_endian(uint64_t value, int bytes) {
  std::string text;
  while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
  return text;
}

std::string words(const std::vector<uint32_t>& values) {
  std::string text;
  for (const uint32_t value : values) text += big_endian(value, 4);
  return text;
}

std::string box(std::string_view type, std::string_view body) {
  return big_endian(8 + body.size(), 4).append(type).append(body);
}

}  // namespace isobit::cmaf
