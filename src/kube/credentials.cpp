#include "credentials.hpp"

#include "syncer/util/encoding.hpp"
#include "syncer/util/files.hpp"
#include "syncer/util/process.hpp"
#include "syncer/util/url.hpp"

namespace syncer::kube {
namespace {

// The entry KEY-data holds the PEM in base64; KEY names its file.
Result<std::string> pem(const Json& entry, const std::string& key) {
  const auto path = text_at(entry, key);
  if (const auto data = text_at(entry, key + "-data"); !data.empty()) {
    if (!path.empty()) {
      return fail("the kubeconfig has both " + key + " and " + key + "-data, which helm refuses",
                  "remove one of them");
    }
    auto text = from_base64(data);
    if (!text) {
      return fail("the kubeconfig's " + key + "-data is not base64");
    }
    return std::move(*text);
  }
  return path.empty() ? "" : read_file(path);
}

Result<http::Tls> tls_of(const Connection& connection) {
  const auto& [cluster, user] = connection;
  http::Tls tls{.server_name = text_at(cluster, "tls-server-name"),
                .skip_verify = flag_at(cluster, "insecure-skip-tls-verify")};
  tls.ca = TRY(pem(cluster, "certificate-authority"));
  tls.certificate = TRY(pem(user, "client-certificate"));
  tls.key = TRY(pem(user, "client-key"));
  if (tls.skip_verify && !tls.ca.empty()) {
    return fail(
        "the kubeconfig has both a certificate authority and insecure-skip-tls-verify, which helm "
        "refuses",
        "remove one of them");
  }
  return tls;
}

// The file wins, but a `token` beside it stands in while the file cannot be read.
Result<std::string> token_of(const Json& user) {
  std::string token = text_at(user, "token");
  const std::string file = text_at(user, "tokenFile");
  if (file.empty()) {
    return token;
  }
  return token.empty() ? read_file(file) : read_file(file).value_or(token);
}

std::string bearer(const std::string& token) {
  return "Bearer " + std::string(trim(token));
}

void impersonate(http::Headers& headers, const Json& user) {
  if (const auto name = text_at(user, "as"); !name.empty()) {
    headers.emplace("Impersonate-User", name);
  }
  if (const auto uid = text_at(user, "as-uid"); !uid.empty()) {
    headers.emplace("Impersonate-Uid", uid);
  }
  for (const auto& group : strings_at(user, "as-groups")) {
    headers.emplace("Impersonate-Group", group);
  }
  for (const auto& [key, values] : map_at(user, "as-user-extra")) {
    for (const auto& value : strings_at(values)) {
      headers.emplace("Impersonate-Extra-" + url_encode(key), value);
    }
  }
}

Json cluster_info(const Connection& connection, const std::string& ca) {
  Json info = {{"server", connection.server()}};
  if (!ca.empty()) {
    info["certificate-authority-data"] = to_base64(ca);
  }
  for (const char* key :
       {"tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression"}) {
    if (const Json& value = at(connection.cluster, key); !value.is_null()) {
      info[key] = value;
    }
  }
  for (const auto& extension : list_at(connection.cluster, "extensions")) {
    if (text_at(extension, "name") == "client.authentication.k8s.io/exec") {
      info["config"] = at(extension, "extension");
    }
  }
  return info;
}

Command plugin_command(const Connection& connection, const std::string& ca) {
  const Json& exec = at(connection.user, "exec");
  Command command{.arguments = strings_at(exec, "args")};
  command.arguments.insert(command.arguments.begin(), text_at(exec, "command"));
  for (const auto& variable : list_at(exec, "env")) {
    command.environment[text_at(variable, "name")] = text_at(variable, "value");
  }
  Json spec = {{"interactive", false}};
  if (flag_at(exec, "provideClusterInfo")) {
    spec["cluster"] = cluster_info(connection, ca);
  }
  command.environment["KUBERNETES_EXEC_INFO"] = dump(
      {{"apiVersion", text_at(exec, "apiVersion")}, {"kind", "ExecCredential"}, {"spec", spec}});
  return command;
}

// Returns the status of the ExecCredential.
Result<Json> run_plugin(const Connection& connection, const std::string& ca) {
  const Command command = plugin_command(connection, ca);
  const std::string plugin = "the credential plugin " + quote(command.arguments.front());
  if (const auto advice = text_at(connection.user, "exec.installHint");
      !advice.empty() && find_program(command.arguments.front(), env("PATH")).empty()) {
    return fail(plugin + " is not installed", std::string(trim(advice)));
  }
  const Exit exit = TRY(explain(run(command), plugin));
  if (exit.code != 0) {
    return fail(plugin + " failed: " + std::string(trim(exit.err)),
                "run it by hand; you may need to sign in again");
  }
  Json status = at(parse_json(exit.out).value_or(Json()), "status");
  if (text_at(status, "token").empty() && text_at(status, "clientCertificateData").empty()) {
    return fail(plugin + " printed no ExecCredential with a token or a certificate",
                "run it by hand to see what it prints");
  }
  return status;
}

}  // namespace

Result<int> Credentials::sign_with_plugin(http::Request& request, const Connection& connection) {
  const std::scoped_lock lock(mutex_);
  const std::string expiry = text_at(plugin_status_, "expirationTimestamp");
  if (plugin_status_.is_null() || (!expiry.empty() && parse_timestamp(expiry) <= unix_now())) {
    plugin_status_ = TRY(run_plugin(connection, request.tls.ca));
    ++plugin_runs_;
  }
  if (const auto token = text_at(plugin_status_, "token"); !token.empty()) {
    request.authorization = bearer(token);
  }
  request.tls.certificate = text_at(plugin_status_, "clientCertificateData");
  request.tls.key = text_at(plugin_status_, "clientKeyData");
  return plugin_runs_;
}

void Credentials::forget(int plugin_run) {
  const std::scoped_lock lock(mutex_);
  if (plugin_run == plugin_runs_) {
    plugin_status_ = Json();
  }
}

Result<int> Credentials::sign(http::Request& request, const Connection& connection) {
  const auto& [cluster, user] = connection;
  // kubectl lets a SOCKS proxy look up the server's name, which libcurl calls socks5h.
  request.proxy = replace_all(text_at(cluster, "proxy-url"), "socks5://", "socks5h://");
  impersonate(request.headers, user);
  // Neither kubectl nor helm sends credentials in the clear.
  if (lower(request.url).starts_with("http://")) {
    return 0;
  }
  request.tls = TRY(tls_of(connection));
  if (const std::string token = TRY(token_of(user)); !token.empty()) {
    request.authorization = bearer(token);
  } else if (const auto name = text_at(user, "username"); !name.empty()) {
    request.authorization = http::basic_authorization(name, text_at(user, "password"));
  } else if (at(user, "auth-provider").is_object()) {
    return fail("the kubeconfig signs in with auth-provider, and holds no OIDC id-token",
                "use the provider's exec plugin");
  } else if (request.tls.certificate.empty() && at(user, "exec").is_object()) {
    return sign_with_plugin(request, connection);
  }
  return 0;
}

}  // namespace syncer::kube
