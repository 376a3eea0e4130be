#include "syncer/util/url.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <memory>

#include "syncer/util/strings.hpp"

namespace syncer {
namespace {

using UrlHandle = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;
using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

Result<> set_url(const UrlHandle& handle, const std::string& text) {
  const auto code = curl_url_set(handle.get(), CURLUPART_URL, replace_all(text, " ", "%20").c_str(),
                                 CURLU_NON_SUPPORT_SCHEME);
  if (code != CURLUE_OK) {
    return fail(quote(display_url(text)) + " is not a URL: " + lower(curl_url_strerror(code)));
  }
  return {};
}

std::string part(const UrlHandle& handle, CURLUPart which, unsigned flags = 0) {
  char* raw = nullptr;
  curl_url_get(handle.get(), which, &raw, flags);
  const CurlText owned(raw, curl_free);
  return raw == nullptr ? "" : raw;
}

}  // namespace

Result<Url> parse_url(const std::string& text) {
  const UrlHandle handle(curl_url(), curl_url_cleanup);
  TRY(set_url(handle, text));
  return Url{.scheme = part(handle, CURLUPART_SCHEME),
             .user = part(handle, CURLUPART_USER, CURLU_URLDECODE),
             .password = part(handle, CURLUPART_PASSWORD, CURLU_URLDECODE),
             .host = lower(part(handle, CURLUPART_HOST)),
             .port = part(handle, CURLUPART_PORT, CURLU_DEFAULT_PORT),
             .path = part(handle, CURLUPART_PATH),
             .query = part(handle, CURLUPART_QUERY)};
}

bool is_http_url(std::string_view text) {
  return text.starts_with("https://") || text.starts_with("http://");
}

bool same_origin(const std::string& a, const std::string& b) {
  const auto first = parse_url(a);
  const auto second = parse_url(b);
  return first && second && first->scheme == second->scheme && first->host == second->host &&
         first->port == second->port;
}

Result<std::string> resolve_url(const std::string& base, const std::string& link) {
  const UrlHandle handle(curl_url(), curl_url_cleanup);
  TRY(set_url(handle, base));
  TRY(set_url(handle, link));
  return part(handle, CURLUPART_URL);
}

std::string url_encode(std::string_view text) {
  const std::string whole(text);
  const CurlText encoded(curl_easy_escape(nullptr, whole.c_str(), static_cast<int>(whole.size())),
                         curl_free);
  return encoded ? encoded.get() : throw std::bad_alloc();
}

std::string display_url(const std::string& text) {
  std::string shown = text.substr(0, text.find('?'));
  const auto scheme_end = shown.find("://");
  if (scheme_end == std::string::npos) {
    return shown;
  }
  const auto start = scheme_end + 3;
  const auto at = shown.substr(0, shown.find('/', start)).rfind('@');
  // In an HTTP URL the user's name may itself be a token.
  if (at != std::string::npos && (is_http_url(shown) || shown.find(':', start) < at)) {
    shown.erase(start, at + 1 - start);
  }
  return shown;
}

}  // namespace syncer
