#include "pack/crypto.h"

#include <array>
#include <bit>
#include <filesystem>

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

#include "base/error.h"
#include "base/files.h"
#include "base/output_guard.h"
#include "base/pending_file.h"
#include "kernels/blake3/blake3.h"
#include "pack/folder.h"

namespace isobit::pack {
namespace {

static_assert(std::endian::native == std::endian::little, "samples are hashed as they lie in memory");

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Context = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

void check(int result) {
  if (result != 1) throw Error("OpenSSL cannot hash or sign");
}

const unsigned char* data_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string to_hex(std::span<const unsigned char> bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

// Returns null unless the text is an Ed25519 key. The callback keeps OpenSSL from asking for a passphrase.
EVP_PKEY* parse_key(const std::string& pem, decltype(&PEM_read_bio_PUBKEY) read) {
  const Bio bio(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  EVP_PKEY* key = read(
      bio.get(), nullptr, [](char*, int, int, void*) { return -1; }, nullptr);
  if (key == nullptr || EVP_PKEY_id(key) == EVP_PKEY_ED25519) return key;
  EVP_PKEY_free(key);
  return nullptr;
}

constexpr size_t kMostKeyBytes = 1 << 16;

}  // namespace

std::string from_hex(std::string_view digits) {
  std::string bytes;
  for (size_t i = 0; i < digits.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(std::string(digits.substr(i, 2)), nullptr, 16));
  }
  return bytes;
}

std::string blake3(std::string_view bytes) {
  const std::array messages = {bytes_of(bytes)};
  std::array<kernels::Blake3Digest, 1> digests{};
  kernels::Blake3 call(messages, digests);
  kernels::run_simd(call);
  return kernels::to_hex(digests.front());
}

void for_each_row(const Picture& picture, const std::function<void(std::string_view)>& take) {
  const Format& format = picture.format;
  for (int plane = 0; plane < format.planes(); ++plane) {
    for (int y = 0; y < format.plane_height(plane); ++y) {
      take({picture.planes[plane].row<char>(y), format.row_bytes(plane)});
    }
  }
}

PictureHash::PictureHash() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  check(context_ ? EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) : 0);
}

void PictureHash::add(const Picture& picture) {
  for_each_row(picture, [&](std::string_view row) {
    check(EVP_DigestUpdate(context_.get(), row.data(), row.size()));
  });
}

std::string PictureHash::finish() {
  std::array<unsigned char, 32> digest{};
  check(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
  return to_hex(digest);
}

Key::Key(EVP_PKEY* adopted) : key_(adopted, EVP_PKEY_free) {}

Key Key::read_private(const std::string& path) {
  Key key(parse_key(read_file(path, kMostKeyBytes), PEM_read_bio_PrivateKey));
  if (!key.key_) {
    throw InputError("{}: not an unencrypted Ed25519 private key in PEM; `isobit keygen FILE` makes one",
                     path);
  }
  return key;
}

Key Key::read_public(const std::string& path) {
  const std::string pem = read_file(path, kMostKeyBytes);
  EVP_PKEY* key = parse_key(pem, PEM_read_bio_PUBKEY);
  if (key == nullptr) key = parse_key(pem, PEM_read_bio_PrivateKey);
  if (key == nullptr) throw InputError("{}: not an Ed25519 key in PEM", path);
  return Key(key);
}

Key Key::create(const std::string& path, bool force) {
  Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"));
  const Bio secret(BIO_new(BIO_s_secmem()), BIO_free);
  const Bio shown(BIO_new(BIO_s_mem()), BIO_free);
  check(key.key_ && secret && shown ? 1 : 0);
  check(PEM_write_bio_PrivateKey(secret.get(), key.key_.get(), nullptr, nullptr, 0, nullptr, nullptr));
  check(PEM_write_bio_PUBKEY(shown.get(), key.key_.get()));
  const auto contents = [](const Bio& bio) {
    char* data = nullptr;
    const long size = BIO_get_mem_data(bio.get(), &data);
    return std::string_view(data, size);
  };
  if (force) {
    PendingFile private_file(path, true);
    PendingFile public_file(path + ".pub");
    private_file.append(bytes_of(contents(secret)));
    public_file.append(bytes_of(contents(shown)));
    public_file.commit();
    private_file.commit();
    return key;
  }
  require_outside_packages(path);
  create_file(path, contents(secret), 0600);
  try {
    create_file(path + ".pub", contents(shown));
  } catch (...) {
    std::filesystem::remove(path);
    throw;
  }
  return key;
}

std::string Key::public_key() const {
  std::array<unsigned char, 32> raw{};
  size_t size = raw.size();
  check(EVP_PKEY_get_raw_public_key(key_.get(), raw.data(), &size));
  return to_hex(raw);
}

std::string Key::sign(std::string_view message) const {
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::array<unsigned char, 64> signature{};
  size_t size = signature.size();
  check(context ? EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, key_.get()) : 0);
  check(EVP_DigestSign(context.get(), signature.data(), &size, data_of(message), message.size()));
  return to_hex(signature);
}

bool is_signed_by(const std::string& public_key, std::string_view message, const std::string& signature) {
  const std::string raw_key = from_hex(public_key);
  const std::string raw = from_hex(signature);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, data_of(raw_key), raw_key.size()),
      EVP_PKEY_free);
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  return key && context && EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, key.get()) == 1 &&
         EVP_DigestVerify(context.get(), data_of(raw), raw.size(), data_of(message), message.size()) == 1;
}

}  // namespace isobit::pack
