#include "syncer/util/encoding.hpp"

#define ZLIB_CONST
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <zlib.h>

#include <array>
#include <memory>

#include "syncer/util/limits.hpp"
#include "syncer/util/strings.hpp"

namespace syncer {
namespace {

constexpr int kGzipWindow = 15 + 16;

using Hash = std::array<unsigned char, 32>;

const unsigned char* as_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* as_buffer(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

std::string hex_of(const Hash& hash) {
  return to_hex({reinterpret_cast<const char*>(hash.data()), hash.size()});
}

}  // namespace

std::string to_hex(std::string_view bytes) {
  std::string hex;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    hex += kHexDigits[byte >> 4U];
    hex += kHexDigits[byte & 15U];
  }
  return hex;
}

std::string sha256_hex(std::string_view bytes) {
  Hash hash{};
  EVP_Digest(bytes.data(), bytes.size(), hash.data(), nullptr, EVP_sha256(), nullptr);
  return hex_of(hash);
}

std::string digest_of(std::string_view bytes) {
  return "sha256:" + sha256_hex(bytes);
}

bool is_digest(std::string_view text) {
  return text.size() == 71 && text.starts_with("sha256:") &&
         consists_of(text.substr(7), kHexDigits);
}

std::string slow_hash(std::string_view secret, std::string_view salt) {
  constexpr int kRounds = 100'000;
  Hash hash{};
  PKCS5_PBKDF2_HMAC(secret.begin(), static_cast<int>(secret.size()), as_bytes(salt),
                    static_cast<int>(salt.size()), kRounds, EVP_sha256(), hash.size(), hash.data());
  return hex_of(hash);
}

std::string hmac_sha256_hex(std::string_view key, std::string_view bytes) {
  Hash hash{};
  HMAC(EVP_sha256(), as_bytes(key), static_cast<int>(key.size()), as_bytes(bytes), bytes.size(),
       hash.data(), nullptr);
  return hex_of(hash);
}

bool is_same_secret(std::string_view given, std::string_view secret) {
  const std::string expected = sha256_hex(secret);
  return CRYPTO_memcmp(sha256_hex(given).data(), expected.data(), expected.size()) == 0;
}

std::string to_base64(std::string_view bytes) {
  std::string text(((bytes.size() + 2) / 3 * 4) + 1, '\0');
  text.resize(static_cast<std::size_t>(
      EVP_EncodeBlock(as_buffer(text), as_bytes(bytes), static_cast<int>(bytes.size()))));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string packed(text);
  std::erase_if(packed, [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; });
  std::string bytes((packed.size() / 4 * 3) + 3, '\0');
  const int size =
      EVP_DecodeBlock(as_buffer(bytes), as_bytes(packed), static_cast<int>(packed.size()));
  const auto padding = packed.size() - trim_end(packed, "=").size();
  if (size < 0 || padding > 2) {
    return std::nullopt;
  }
  // Some versions of OpenSSL count the padding and some do not.
  bytes.resize((packed.size() / 4 * 3) - padding);
  return bytes;
}

std::string gzip(std::string_view bytes, int level) {
  z_stream stream{};
  deflateInit2(&stream, level, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = as_bytes(bytes);
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = as_buffer(packed);
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

bool is_gzip(std::string_view bytes) {
  return bytes.starts_with("\x1f\x8b");
}

Result<std::string> gunzip(std::string_view bytes) {
  z_stream stream{};
  inflateInit2(&stream, kGzipWindow);
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);
  stream.next_in = as_bytes(bytes);
  stream.avail_in = static_cast<uInt>(bytes.size());
  std::string plain;
  std::string chunk(65536, '\0');
  while (true) {
    stream.next_out = as_buffer(chunk);
    stream.avail_out = static_cast<uInt>(chunk.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    if (stream.total_out > limits::kLargestUnpacked) {
      return fail("it unpacks to more than " + limits::in_mib(limits::kLargestUnpacked),
                  "take the large files out of it");
    }
    plain.append(chunk, 0, chunk.size() - stream.avail_out);
    if (status == Z_STREAM_END) {
      return plain;
    }
    if (status != Z_OK) {
      return fail("the compressed data is damaged");
    }
  }
}

}  // namespace syncer
