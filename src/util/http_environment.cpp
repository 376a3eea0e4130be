#include <arpa/inet.h>

#include "syncer/util/files.hpp"
#include "syncer/util/http.hpp"
#include "syncer/util/strings.hpp"
#include "syncer/util/url.hpp"

namespace syncer::http {
namespace {

std::string env_in_either_case(const std::string& name) {
  return env(name).empty() ? env(lower(name)) : env(name);
}

bool in_network(const std::string& host, const std::string& cidr) {
  const Strings parts = split(cidr, "/");
  const auto bits = parse_integer(parts.back()).value_or(-1);
  in_addr address{};
  in_addr network{};
  if (parts.size() != 2 || bits < 0 || bits > 32 ||
      inet_pton(AF_INET, host.c_str(), &address) != 1 ||
      inet_pton(AF_INET, parts[0].c_str(), &network) != 1) {
    return false;
  }
  const std::uint64_t difference = ntohl(address.s_addr ^ network.s_addr);
  return difference >> static_cast<unsigned>(32 - bits) == 0;
}

bool is_exempt(const Url& url, std::string_view rule) {
  rule = rule.starts_with("*.") ? rule.substr(1) : rule;
  const std::string domain = lower(rule.starts_with('.') ? rule.substr(1) : rule);
  return rule == "*" || url.host == domain || url.host + ":" + url.port == domain ||
         (!domain.empty() && url.host.ends_with("." + domain)) || in_network(url.host, domain);
}

}  // namespace

std::string system_ca_file() {
  if (auto chosen = env("SSL_CERT_FILE"); !chosen.empty()) {
    return chosen;
  }
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (path_exists(path)) {
      return path;
    }
  }
  return "";
}

// The rules are those of helm and kubectl, which also never send loopback through a proxy.
std::string proxy_for(const std::string& url) {
  const auto parsed = parse_url(url);
  if (!parsed || parsed->host == "localhost" || parsed->host == "[::1]" ||
      in_network(parsed->host, "127.0.0.0/8")) {
    return "";
  }
  for (const auto& rule : split(env_in_either_case("NO_PROXY"), ",")) {
    if (is_exempt(*parsed, trim(rule))) {
      return "";
    }
  }
  return env_in_either_case(parsed->scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY");
}

}  // namespace syncer::http
