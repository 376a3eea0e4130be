#include "syncer/kube/connection.hpp"
#include "syncer/util/encoding.hpp"
#include "syncer/util/files.hpp"
#include "syncer/yaml/node.hpp"
#include "syncer/yaml/write.hpp"

namespace syncer::kube {
namespace {

using Named = std::map<std::string, Json>;

void make_paths_absolute(Json& entry, const std::string& directory) {
  for (const char* key :
       {"certificate-authority", "client-certificate", "client-key", "tokenFile"}) {
    if (const auto path = text_at(entry, key); !path.empty()) {
      entry[key] = join_path(directory, path);
    }
  }
  if (const auto command = text_at(entry, "exec.command"); command.contains('/')) {
    entry["exec"]["command"] = join_path(directory, command);
  }
}

Result<> collect(Named& named, const Json& config, const std::string& kind,
                 const std::string& path) {
  Named own;
  for (const auto& item : list_at(config, kind + "s")) {
    Json entry = map_at(item, kind);
    make_paths_absolute(entry, parent_path(path));
    const Json& label = at(item, "name");
    const std::string name = label.is_string() ? text_at(label) : dump(label);
    if (!own.emplace(name, std::move(entry)).second) {
      return fail(path + " defines the " + kind + " " + quote(name) + " twice",
                  "remove or rename one of them");
    }
  }
  named.merge(own);
  return {};
}

// If helm refreshed the token, it would use up the refresh token and could not save the new one.
void use_stored_oidc_token(Json& user) {
  if (const auto token = text_at(user, "auth-provider.config.id-token"); !token.empty()) {
    user.erase("auth-provider");
    user.emplace("token", token);
  }
}

Result<Json> pick(const Named& named, const std::string& kind, const std::string& name) {
  if (const Json* found = find_in(named, name)) {
    return *found;
  }
  return fail("the kubeconfig has no " + kind + " " + quote(name),
              did_you_mean(name, keys_of(named),
                           named.empty() ? "name a kubeconfig with --kubeconfig"
                                         : "it has " + join(keys_of(named), ", ")));
}

}  // namespace

std::string Connection::server() const {
  std::string address(trim_end(text_at(cluster, "server"), "/"));
  if (address.empty() || address.contains("://")) {
    return address;
  }
  // kubectl takes a bare address for plain HTTP, where credentials would be of no use.
  return (user.empty() ? "http://" : "https://") + address;
}

std::string Connection::kubeconfig() const {
  const auto named = [](const char* kind, const Json& entry) {
    return Json::array({Json{{"name", "syncer"}, {kind, entry}}});
  };
  Json target = cluster;
  target["server"] = server();
  Json account = user;
  if (at(user, "exec").is_object()) {
    account["exec"]["interactiveMode"] = "Never";  // Helm's standard input is never a terminal.
  }
  return yaml::write_flow(
             {{"apiVersion", "v1"},
              {"kind", "Config"},
              {"current-context", "syncer"},
              {"clusters", named("cluster", target)},
              {"users", named("user", account)},
              {"contexts", named("context", {{"cluster", "syncer"}, {"user", "syncer"}})}}) +
         "\n";
}

void apply_overrides(Connection& connection, const Overrides& overrides) {
  Json& cluster = connection.cluster;
  if (!overrides.server.empty()) {
    cluster["server"] = overrides.server;
  }
  if (!overrides.token.empty()) {
    connection.user = {{"token", overrides.token}};
  }
  if (!overrides.ca.empty() || overrides.skip_verify == true) {
    cluster.erase("certificate-authority");
    cluster.erase("certificate-authority-data");
  }
  if (!overrides.ca.empty() && overrides.skip_verify != true) {
    cluster["certificate-authority-data"] = to_base64(overrides.ca);
    cluster.erase("insecure-skip-tls-verify");
  }
  if (overrides.skip_verify) {
    cluster["insecure-skip-tls-verify"] = *overrides.skip_verify;
  }
}

Result<Connection> from_kubeconfigs(const std::vector<Kubeconfig>& files,
                                    const std::string& context) {
  Named clusters;
  Named users;
  Named contexts;
  std::string chosen = context;
  for (const auto& [text, path] : files) {
    const Json config = TRY(yaml::load(text, path));
    TRY(collect(clusters, config, "cluster", path));
    TRY(collect(users, config, "user", path));
    TRY(collect(contexts, config, "context", path));
    chosen = chosen.empty() ? text_at(config, "current-context") : chosen;
  }
  if (chosen.empty()) {
    return fail("the kubeconfig has no current context", "choose one with --context");
  }
  const Json entry = TRY(pick(contexts, "context", chosen));
  Connection connection;
  connection.cluster = TRY(pick(clusters, "cluster", text_at(entry, "cluster")));
  if (const auto user = text_at(entry, "user"); !user.empty()) {
    connection.user = TRY(pick(users, "user", user));
    use_stored_oidc_token(connection.user);
  }
  if (connection.server().empty()) {
    return fail("the cluster of context " + quote(chosen) + " has no server",
                "add `server` to it in the kubeconfig");
  }
  return connection;
}

}  // namespace syncer::kube
