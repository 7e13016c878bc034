// Hashes and Ed25519 keys. Digests, keys and signatures are lower-case hexadecimal.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/picture.h"

struct evp_md_ctx_st;
struct evp_pkey_st;

namespace isobit::pack {

inline std::span<const std::byte> bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }
inline std::string_view text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
std::string from_hex(std::string_view digits);

// Hashes on the calling thread.
std::string blake3(std::string_view bytes);

// Gives a picture's samples, row by row.
void for_each_row(const Picture& picture, const std::function<void(std::string_view)>& take);

// The SHA-256 of the samples of some pictures.
class PictureHash {
 public:
  PictureHash();
  void add(const Picture& picture);
  // This may be called only once.
  std::string finish();

 private:
  std::shared_ptr<evp_md_ctx_st> context_;
};

class Key {
 public:
  // These read a PEM file, and throw InputError. A private key serves as a public one too.
  static Key read_private(const std::string& path);
  static Key read_public(const std::string& path);
  // Writes a new private key that only its owner can read, and its public key to PATH.pub. It replaces
  // nothing without `force`.
  static Key create(const std::string& path, bool force = false);

  std::string public_key() const;
  std::string sign(std::string_view message) const;

 private:
  explicit Key(evp_pkey_st* adopted);

  std::shared_ptr<evp_pkey_st> key_;
};

bool is_signed_by(const std::string& public_key, std::string_view message, const std::string& signature);

}  // namespace isobit::pack
