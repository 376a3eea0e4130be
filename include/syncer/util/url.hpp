#pragma once

#include <string>
#include <string_view>

#include "syncer/util/error.hpp"

namespace syncer {

struct Url {
  std::string scheme;
  std::string user;
  std::string password;
  std::string host;
  std::string port;  ///< The scheme's default if the URL names none.
  std::string path;
  std::string query;
};

[[nodiscard]] Result<Url> parse_url(const std::string& text);
[[nodiscard]] bool is_http_url(std::string_view text);
/// True if scheme, host and port agree: the test for whether a credential may follow.
[[nodiscard]] bool same_origin(const std::string& a, const std::string& b);
/// Follows a link, which may be relative, from the page at `base`.
[[nodiscard]] Result<std::string> resolve_url(const std::string& base, const std::string& link);
[[nodiscard]] std::string url_encode(std::string_view text);
/// The URL without its password and query, for messages.
[[nodiscard]] std::string display_url(const std::string& text);

}  // namespace syncer
