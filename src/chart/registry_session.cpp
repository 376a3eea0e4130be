#include "registry_session.hpp"

#include "syncer/util/url.hpp"

namespace syncer::chart {
namespace {

// Reads `Bearer realm="…",service=…`, in which a quoted value may hold commas.
StringMap challenge_parameters(std::string_view header) {
  StringMap parameters;
  header.remove_prefix(std::min(header.find(' '), header.size()));
  for (auto equals = header.find('='); equals != std::string_view::npos;
       equals = header.find('=')) {
    std::string& value = parameters[lower(trim(header.substr(0, equals)))];
    header.remove_prefix(equals + 1);
    for (bool in_quotes = false; !header.empty();) {
      const char c = header.front();
      header.remove_prefix(1);
      if (c == ',' && !in_quotes) {
        break;
      }
      if (c == '"') {
        in_quotes = !in_quotes;
      } else {
        value += c;
      }
    }
  }
  return parameters;
}

std::unexpected<Error> login_refused(const std::string& host) {
  return fail(host + " refused the login, or has no such chart",
              "check the username and password under `repositories` in syncer.yaml, or run "
              "`helm registry login " +
                  host + "`");
}

}  // namespace

RegistrySession::RegistrySession(Login login) : login_(std::move(login)) {
  const std::string place = split(login_.repository.url, "://").back() + "/";
  host_ = place.substr(0, place.find('/'));
  prefix_ = place.substr(host_.size() + 1);
  origin_ = (login_.repository.plain_http ? "http://" : "https://") +
            (host_ == "docker.io" ? "registry-1.docker.io" : host_);
  login_.repository.url = origin_;
  login_.repository.pass_credentials = false;
}

std::string RegistrySession::address_of(const std::string& chart) const {
  return origin_ + "/v2/" + prefix_ + chart;
}

Result<std::string> RegistrySession::answer(const std::string& challenge,
                                            const std::string& chart) const {
  const RegistryLogin user = login_.password.empty() ? TRY(stored_login(host_))
                                                     : RegistryLogin{.username = login_.username,
                                                                     .password = login_.password};
  std::string basic =
      user.password.empty() ? "" : http::basic_authorization(user.username, user.password);
  if (!lower(challenge).starts_with("bearer")) {
    return basic;
  }
  StringMap parameters = challenge_parameters(challenge);
  const std::string realm = parameters["realm"];
  if (!realm.starts_with("https://") && !login_.repository.plain_http) {
    return fail(host_ + " asks to sign in at " + quote(display_url(realm)) + ", which is not HTTPS",
                "correct the registry's token address");
  }
  const std::string form = "service=" + url_encode(parameters["service"]) +
                           "&scope=" + url_encode("repository:" + prefix_ + chart + ":pull");
  http::Request request = login_.request(realm);
  if (user.identity_token.empty()) {
    request.url += (realm.contains('?') ? "&" : "?") + form;
    request.authorization = basic;
  } else {
    request.method = "POST";
    request.headers.emplace("Content-Type", "application/x-www-form-urlencoded");
    request.body = form + "&client_id=syncer&grant_type=refresh_token&refresh_token=" +
                   url_encode(user.identity_token);
  }
  const http::Response reply = TRY(http::send(request));
  if (!reply.ok()) {
    return reply.status == 401 || reply.status == 403 ? login_refused(host_)
                                                      : refusal(realm, reply);
  }
  const Json grant = parse_json(reply.body).value_or(Json());
  return "Bearer " + text_at(grant, grant.contains("token") ? "token" : "access_token");
}

Result<http::Response> RegistrySession::get(const std::string& chart, const std::string& url,
                                            const std::string& accept) {
  http::Request request = login_.request(url);
  if (!accept.empty()) {
    request.headers.emplace("Accept", accept);
  }
  if (!same_origin(url, origin_)) {
    return http::send(request);
  }
  {
    const std::scoped_lock lock(mutex_);
    request.authorization = authorizations_[chart];
  }
  http::Response reply = TRY(http::send(request));
  // A host that the registry redirects to does not get to ask for its login.
  if (reply.status == 401 && same_origin(reply.url, origin_)) {
    request.authorization = TRY(answer(reply.header("www-authenticate"), chart));
    reply = TRY(http::send(request));
    const std::scoped_lock lock(mutex_);
    authorizations_[chart] = request.authorization;
  }
  if (reply.status == 401 || reply.status == 403) {
    return login_refused(host_);
  }
  return reply;
}

}  // namespace syncer::chart
