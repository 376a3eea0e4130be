#include "registry_session.hpp"
#include "syncer/chart/helm_home.hpp"
#include "syncer/util/encoding.hpp"
#include "syncer/util/files.hpp"
#include "syncer/util/process.hpp"

namespace syncer::chart {
namespace {

constexpr const char* kDockerHubKey = "https://index.docker.io/v1/";

// Keys are hosts or URLs, and Docker's own registry goes by several names.
std::string host_of(const std::string& key) {
  const std::string host = split(split(key, "://").back(), "/").front();
  return host == "docker.io" || host == "registry-1.docker.io" ? host_of(kDockerHubKey) : host;
}

Result<RegistryLogin> from_helper(const std::string& helper, const std::string& host) {
  const Exit exit =
      TRY(run({.arguments = {"docker-credential-" + helper, "get"},
               .input = host_of(host) == host_of(kDockerHubKey) ? kDockerHubKey : host}));
  // A helper also fails when it merely has no login, and then public charts must still work.
  const Json reply = exit.code == 0 ? parse_json(exit.out).value_or(Json()) : Json();
  if (text_at(reply, "Username") == "<token>") {
    return RegistryLogin{.identity_token = text_at(reply, "Secret")};
  }
  return RegistryLogin{.username = text_at(reply, "Username"),
                       .password = text_at(reply, "Secret")};
}

bool has_secret(const RegistryLogin& login) {
  return !login.password.empty() || !login.identity_token.empty();
}

// In Docker's order: the host's own helper, the general one, then the file itself.
Result<RegistryLogin> from_config(const Json& config, const std::string& host) {
  for (const auto& [key, helper] : string_map_at(config, "credHelpers")) {
    if (host_of(key) == host_of(host) && !helper.empty()) {
      return from_helper(helper, host);
    }
  }
  if (const std::string store = text_at(config, "credsStore"); !store.empty()) {
    if (auto login = from_helper(store, host); login && has_secret(*login)) {
      return login;
    }
  }
  for (const auto& [key, entry] : map_at(config, "auths")) {
    if (host_of(key) != host_of(host)) {
      continue;
    }
    RegistryLogin login{.username = text_at(entry, "username"),
                        .password = text_at(entry, "password"),
                        .identity_token = text_at(entry, "identitytoken")};
    if (const auto pair = from_base64(text_at(entry, "auth")).value_or(""); pair.contains(':')) {
      login.username = pair.substr(0, pair.find(':'));
      login.password = pair.substr(pair.find(':') + 1);
    }
    if (has_secret(login)) {
      return login;
    }
  }
  return RegistryLogin{};
}

}  // namespace

Result<RegistryLogin> stored_login(const std::string& host) {
  for (const auto& path : {helm_registry_config(), docker_config()}) {
    const std::string text = read_file(path).value_or("");
    if (trim(text).empty()) {
      continue;
    }
    RegistryLogin login = TRY(from_config(TRY(explain(parse_json(text), path)), host));
    if (has_secret(login)) {
      return login;
    }
  }
  return RegistryLogin{};
}

}  // namespace syncer::chart
