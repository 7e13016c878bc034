// The boxes of the ISO base media file format (ISO/IEC 14496-12), read with bounds and written.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace isobit::cmaf {

// Untrusted bytes that may be too many to hold.
struct File {
  // The bytes must outlive it.
  static File in_memory(std::string_view bytes);

  // Throws InputError for a range that passes the end, before it allocates.
  std::string read(uint64_t offset, uint64_t count) const;

  uint64_t size = 0;
  std::function<void(uint64_t offset, char* data, size_t count)> fill;
};

// Reads big-endian fields of a box in turn. Throws InputError past its end.
class Fields {
 public:
  Fields(std::string_view type, std::string_view body) : type_(type), rest_(body) {}

  std::string_view take(uint64_t count);
  uint64_t number(int bytes);
  uint32_t u32() { return static_cast<uint32_t>(number(4)); }
  // Reads the version and flags that start a full box.
  Fields& full();
  // A field that has 64 bits in version 1 of a box, and else 32.
  uint64_t wide() { return number(version == 1 ? 8 : 4); }
  // The length of a table, whose entries must all be there.
  uint32_t count(size_t entry_bytes);
  std::string_view rest() const { return rest_; }

  int version = 0;
  uint32_t flags = 0;

 private:
  std::string_view type_;
  std::string_view rest_;
};

struct BoxHead {
  static constexpr uint64_t kMostBytes = 16;

  // `bytes` starts with the head, and `room` is what the container has left. The size may exceed the room.
  // Where the head is incomplete or invalid, the first gives nothing and the second throws InputError.
  static std::optional<BoxHead> parse(std::string_view bytes, uint64_t room);
  static BoxHead require(std::string_view bytes, uint64_t room);

  std::string_view type;
  uint64_t head_bytes = 0;
  uint64_t size = 0;  // With the head.
};

struct Box {
  std::string_view type;
  std::string_view body;

  Fields fields() const { return {type, body}; }
  Fields full() const { return fields().full(); }
  void for_each(const std::function<void(const Box&)>& visit) const;
  // The first child of a type. child() throws InputError if there is none.
  std::optional<Box> find(std::string_view wanted) const;
  Box child(std::string_view wanted) const;
};

// With "?" for what is no letter or digit.
std::string printable_type(std::string_view type);

// Reads at most 8 bytes, or writes that many.
uint64_t big_endian(std::string_view bytes);
std::string big_endian(uint64_t value, int bytes);
std::string words(const std::vector<uint32_t>& values);
// The body has less than 4 GiB.
std::string box(std::string_view type, std::string_view body);

}  // namespace isobit::cmaf
