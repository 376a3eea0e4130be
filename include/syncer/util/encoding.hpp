#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "syncer/util/error.hpp"

namespace syncer {

[[nodiscard]] std::string to_hex(std::string_view bytes);
[[nodiscard]] std::string sha256_hex(std::string_view bytes);
/// "sha256:" and the hash in hex.
[[nodiscard]] std::string digest_of(std::string_view bytes);
[[nodiscard]] bool is_digest(std::string_view text);
/// A deliberately slow, salted hash in hex, for text that may be guessable.
[[nodiscard]] std::string slow_hash(std::string_view secret, std::string_view salt);

[[nodiscard]] std::string hmac_sha256_hex(std::string_view key, std::string_view bytes);
/// Its time tells neither where the two differ nor how long the secret is.
[[nodiscard]] bool is_same_secret(std::string_view given, std::string_view secret);

[[nodiscard]] std::string to_base64(std::string_view bytes);
/// Ignores white space.
[[nodiscard]] std::optional<std::string> from_base64(std::string_view text);

/// Level 0 only frames the bytes, so every zlib gives the same result.
[[nodiscard]] std::string gzip(std::string_view bytes, int level = 6);
[[nodiscard]] bool is_gzip(std::string_view bytes);
[[nodiscard]] Result<std::string> gunzip(std::string_view bytes);

}  // namespace syncer
