// The NAL units or OBUs of a packet, and the kind of picture that it starts with.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace isobit::cmaf {

enum class Codec : uint8_t { kH264, kHevc, kAv1, kVp9 };

// How a stream's packets are laid out.
struct Syntax {
  Codec codec = Codec::kH264;
  size_t length_bytes = 0;  // Before each NAL unit. 0 where start codes part them.
};

enum class Access : uint8_t {
  kOther,
  kKey,          // Nothing after it refers to anything before it.
  kOpenKey,      // The same but for its open leading pictures.
  kLeading,      // It is shown before the key that it follows, and only other leading pictures refer to it.
  kOpenLeading,  // The same, and it may refer to what came before that key.
};

struct Unit {
  int type;
  std::string_view bytes;         // A NAL unit with its header, an OBU without it, or a whole packet of VP9.
  std::optional<Access> picture;  // If it holds a picture, or a slice of one.
};

class Units {
 public:
  Units(const Syntax& syntax, std::string_view packet) : syntax_(syntax), rest_(packet) {}

  // Nothing at the end. A unit that passes the end of the packet is given as far as it goes.
  std::optional<Unit> next();
  // Whether one has done so.
  bool overran() const { return overran_; }

 private:
  std::string_view take(uint64_t count);
  std::string_view take_nal_unit();
  Unit take_obu();

  Syntax syntax_;
  std::string_view rest_;
  bool overran_ = false;
};

// Of the first picture.
Access access_of(const Syntax& syntax, std::string_view packet);

// 0 past the end.
inline int byte_at(std::string_view bytes, size_t index) {
  return index < bytes.size() ? static_cast<uint8_t>(bytes[index]) : 0;
}

// Three bits of a frame's header: whether it repeats another, whether it is no key, and whether it is shown.
int vp9_flags(std::string_view packet);

}  // namespace isobit::cmaf
