#include "credentials.hpp"

#include "syncer/util/encoding.hpp"
#include "syncer/util/files.hpp"
#include "syncer/util/process.hpp"

namespace syncer::kube {
namespace {

// The entry KEY-data holds the PEM in base64; KEY names its file.
Result<std::string> pem(const Json& entry, const std::string& key) {
  if (const auto data = text_at(entry, key + "-data"); !data.empty()) {
    auto text = from_base64(data);
    if (!text) {
      return fail("the kubeconfig's " + key + "-data is not base64");
    }
    return std::move(*text);
  }
  const auto path = text_at(entry, key);
  return path.empty() ? "" : read_file(path);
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
    spec["cluster"] = {{"server", connection.server()},
                       {"certificate-authority-data", to_base64(ca)}};
  }
  command.environment["KUBERNETES_EXEC_INFO"] = dump(
      {{"apiVersion", text_at(exec, "apiVersion")}, {"kind", "ExecCredential"}, {"spec", spec}});
  return command;
}

}  // namespace

Result<Json> Credentials::from_plugin(const Connection& connection, const std::string& ca) {
  const std::scoped_lock lock(mutex_);
  const std::string expiry = text_at(plugin_status_, "expirationTimestamp");
  if (!plugin_status_.is_null() && (expiry.empty() || parse_timestamp(expiry) > unix_now())) {
    return plugin_status_;
  }
  const Command command = plugin_command(connection, ca);
  const std::string plugin = "the credential plugin " + quote(command.arguments.front());
  const Exit exit = TRY(explain(run(command), plugin));
  if (exit.code != 0) {
    return fail(plugin + " failed: " + std::string(trim(exit.err)),
                "run it by hand; you may need to sign in again");
  }
  plugin_status_ = at(parse_json(exit.out).value_or(Json()), "status");
  if (plugin_status_.is_null()) {
    return fail(plugin + " printed no ExecCredential");
  }
  return plugin_status_;
}

bool Credentials::forget() {
  const std::scoped_lock lock(mutex_);
  return !std::exchange(plugin_status_, Json()).is_null();
}

Result<> Credentials::sign(http::Request& request, const Connection& connection) {
  const auto& [cluster, user] = connection;
  request.proxy = text_at(cluster, "proxy-url");
  request.tls.ca = TRY(pem(cluster, "certificate-authority"));
  request.tls.server_name = text_at(cluster, "tls-server-name");
  request.tls.skip_verify = flag_at(cluster, "insecure-skip-tls-verify");
  request.tls.certificate = TRY(pem(user, "client-certificate"));
  request.tls.key = TRY(pem(user, "client-key"));

  std::string token = text_at(user, "token");
  if (const auto file = text_at(user, "tokenFile"); !file.empty()) {
    token = TRY(read_file(file));
  }
  if (token.empty() && at(user, "exec").is_object()) {
    const Json status = TRY(from_plugin(connection, request.tls.ca));
    token = text_at(status, "token");
    if (status.contains("clientCertificateData")) {
      request.tls.certificate = text_at(status, "clientCertificateData");
      request.tls.key = text_at(status, "clientKeyData");
    }
  }
  if (token.empty() && at(user, "auth-provider").is_object()) {
    return fail("the kubeconfig signs in with auth-provider, which syncer does not support",
                "use the provider's exec plugin");
  }
  if (!token.empty()) {
    request.authorization = "Bearer " + std::string(trim(token));
  } else if (const auto name = text_at(user, "username"); !name.empty()) {
    request.authorization = http::basic_authorization(name, text_at(user, "password"));
  }
  if (const auto name = text_at(user, "as"); !name.empty()) {
    request.headers.emplace("Impersonate-User", name);
  }
  for (const auto& group : strings_at(user, "as-groups")) {
    request.headers.emplace("Impersonate-Group", group);
  }
  return {};
}

}  // namespace syncer::kube
