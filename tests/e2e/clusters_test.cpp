#include "kit/cluster_test.hpp"
#include "kit/web_server.hpp"
#include "syncer/util/encoding.hpp"

namespace syncer::test {
namespace {

class Clusters : public ClusterTest {
 protected:
  Clusters() {
    write("../second",
          replace_all(replace_all(must(read_file(kubeconfig_of("second"))), " lab", " second"),
                      " admin", " root"));
    environment["KUBECONFIG"] += ":" + path("../second");
    release("app");
  }

  [[nodiscard]] bool is_on_second(const std::string& name) const {
    return !must(client_of("second").find(kube::core_path(space, "configmaps", name))).is_null();
  }

  void use_kubeconfig_with(const Json& user) {
    write("../kubeconfig", kube::Connection{cluster.connection().cluster, user}.kubeconfig());
    environment["KUBECONFIG"] = path("../kubeconfig");
  }

  [[nodiscard]] std::string token() const { return text_at(cluster.connection().user, "token"); }
  [[nodiscard]] std::string ca_file() const {
    return text_at(cluster.connection().cluster, "certificate-authority");
  }
};

TEST_F(Clusters, AfterOrdersThemAndAFailureStopsTheLaterOnes) {
  project(
      "clusters: {prod: {context: second, labels: {tier: prod}, after: [staging]}, staging: "
      "{context: lab}}");
  release("app", "overrides: {staging: {set: {broken: true}}}");
  release("only-prod", "clusters: [tier=prod]");
  EXPECT_THAT(decisions(apply(1)),
              ElementsAre("app install not-installed failed", "app install not-installed skipped",
                          "only-prod install not-installed skipped"));
  EXPECT_THAT(output({"plan", "--cluster=prod"}),
              HasSubstr("prod is after staging, which is not in this run"));
  release("app");
  apply();
  EXPECT_TRUE(is_on_second("app") && is_on_second("only-prod"));
  EXPECT_TRUE(object("configmaps", "only-prod").is_null());
  release("app", "clusters: [prod]");
  EXPECT_THAT(decisions(apply()), testing::Contains("app uninstall removed ok"));
  EXPECT_TRUE(is_on_second("app"));
  EXPECT_THAT(output({"plan", "--context=lab"}, 1), HasSubstr("need exactly one cluster"));
}

TEST_F(Clusters, OneThatIsUnreachableStopsOnlyThoseAfterIt) {
  project("clusters:\n  down: {server: 'https://127.0.0.1:" + std::to_string(free_port()) +
          "', token: x, readyTimeout: 1s}\n"
          "  later: {context: second, after: [down]}\n  other: {context: lab}");
  EXPECT_THAT(decisions(apply(1)),
              ElementsAre("app hold unreadable held", "app install not-installed skipped",
                          "app install not-installed ok"));
}

TEST_F(Clusters, AnAgentForEachEntryPrunesItsOwnCluster) {
  project("clusters: {a: {}, b: {}}");
  release("keep");
  apply(0, {"--cluster=a", "--context=lab"});
  apply(0, {"--cluster=b", "--context=second"});
  release("app", "clusters: [b]");
  EXPECT_THAT(decisions(apply(0, {"--cluster=a", "--context=lab"})),
              testing::Contains("app uninstall removed ok"));
}

TEST_F(Clusters, ATokenComesFromASecretWhereSyncerRunsAndIsNeverEmpty) {
  kubectl({"create", "namespace", space});
  const kube::Connection second = client_of("second").connection();
  kubectl({"create", "secret", "generic", "tokens",
           "--from-literal=empty=", "--from-literal=second=" + text_at(second.user, "token")});
  project("clusters: {far: {server: '" + second.server() +
          "', insecureSkipTlsVerify: true, token: {secret: {namespace: " + space +
          ", name: tokens, key: second}}}}");
  apply();
  EXPECT_TRUE(is_on_second("app"));
  edit("syncer.yaml", "key: second", "key: empty");
  EXPECT_THAT(output({"plan"}, 1), HasSubstr("the token is empty"));
}

TEST_F(Clusters, AWrongUidIsRefused) {
  const std::string uid =
      text_at(must(cluster.find("/api/v1/namespaces/kube-system")), "metadata.uid");
  project("clusters: {right: {context: lab, uid: " + uid +
          "}, wrong: {context: second, uid: " + uid + "}}");
  EXPECT_THAT(output({"apply", "--yes"}, 1), HasSubstr("is another cluster"));
  EXPECT_THAT(history_of("app"), ElementsAre("1 deployed"));
  EXPECT_FALSE(is_on_second("app"));
}

TEST_F(Clusters, TwoEntriesOnOneServerKeepApartAndHandReleasesOver) {
  project("clusters: {a: {namespace: " + space + "-a}, b: {namespace: " + space + "-b}}");
  release("moving", "namespace: " + space);
  EXPECT_THAT(output({"apply", "--yes"}, 1),
              HasSubstr("is the same release, on the same API server"));
  release("moving", "clusters: [a]\nnamespace: " + space);
  apply();
  release("moving", "clusters: [b]\nnamespace: " + space);
  EXPECT_THAT(decisions(apply(0, {"--cluster=a"})),
              ElementsAre("app none in-sync unchanged", "moving none orphaned unchanged"));
  EXPECT_THAT(decisions(apply()), testing::Contains("moving upgrade adopted ok"));
  EXPECT_THAT(history_of("moving"), ElementsAre("1 deployed"));
  EXPECT_EQ(text_at(release_in(json({"status"}), "moving"), "owner"), space + "/b");
}

TEST_F(Clusters, ARunWaitsForAServerThatIsStillStarting) {
  const std::string plane = path("../late");
  const std::string script = source_path("scripts/lib/control-plane");
  // The server starts only once syncer waits, so its certificate has to be made for it.
  must(make_directories(plane + "/certs"));
  shell({"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=late", "-addext",
         "subjectAltName=IP:127.0.0.1", "-keyout", plane + "/certs/apiserver.key", "-out",
         plane + "/certs/apiserver.crt"});
  write_program("../held/kube-apiserver",
                "until [ -e " + path("../go") + " ]; do sleep 0.1; done\nexec " +
                    env("SYNCER_DEV_TOOLS") + "/bin/kube-apiserver \"$@\"");
  const Background starting(*this,
                            {"PATH=" + path("../held") + ":" + env("PATH"), script, "up", plane});
  const std::shared_ptr<void> stop(nullptr,
                                   [&](void*) { std::ignore = attempt({script, "down", plane}); });
  ASSERT_TRUE(eventually([&] {
    return read_file(plane + "/kubeconfig").value_or("").contains("user: admin}");
  })) << starting.log();
  project("clusters: {late: {readyTimeout: 2m}}");
  Background early(*this,
                   {build_path("syncer"), "apply", "--yes", "--kubeconfig", plane + "/kubeconfig"});
  ASSERT_TRUE(eventually([&] { return early.log().contains("waiting for https://127.0.0.1"); }))
      << early.log();
  write("../go", "");
  EXPECT_EQ(early.wait(), 0) << early.log();
}

TEST_F(Clusters, SignsInWithAClientCertificate) {
  const std::string authority = parent_path(kubeconfig_of("first")) + "/client-ca";
  shell({"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj",
         "/O=system:masters/CN=user", "-CA", authority + ".crt", "-CAkey", authority + ".key",
         "-keyout", "../user.key", "-out", "../user.crt"});
  use_kubeconfig_with(
      {{"client-certificate", "user.crt"}, {"client-key-data", to_base64(read("../user.key"))}});
  apply();
  EXPECT_THAT(history_of("app"), ElementsAre("1 deployed"));
}

TEST_F(Clusters, SignsInWithAnExecPluginWhichARepositoryMayNotBringItself) {
  write_program(
      "../plugin",
      R"(echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "'$TOKEN'"}}')");
  use_kubeconfig_with(from_yaml(
      "exec: {apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: " +
      path("../plugin") + ", env: [{name: TOKEN, value: '" + token() + "'}]}"));
  apply();
  EXPECT_THAT(history_of("app"), ElementsAre("1 deployed"));
  write("kubeconfig", read("../kubeconfig"));
  project("clusters: {default: {kubeconfig: kubeconfig}}");
  EXPECT_THAT(output({"plan"}, 1), HasSubstr("--allow-path"));
  environment["SYNCER_ALLOW_PATH"] = parent_path(ca_file());
  EXPECT_THAT(output({"plan"}, 1), HasSubstr("--allow-exec " + path("../plugin")));
  project("clusters: {default: {kubeconfig: ../repo/kubeconfig}}");
  environment["SYNCER_ALLOW_PATH"] += "," + path("..");
  EXPECT_THAT(output({"plan"}, 1), HasSubstr("--allow-exec"));
  EXPECT_THAT(output({"plan", "--allow-exec", path("../plugin")}, 1),
              HasSubstr("--allow-env TOKEN"));
  output({"plan", "--allow-exec", path("../plugin"), "--allow-env=TOKEN"});
}

TEST_F(Clusters, WorksAsAServiceAccountThatMayTouchOneNamespace) {
  kubectl({"create", "namespace", space});
  kubectl({"create", "serviceaccount", "agent"});
  kubectl({"create", "role", "agent", "--verb=*", "--resource=secrets,configmaps"});
  kubectl(
      {"create", "rolebinding", "agent", "--role=agent", "--serviceaccount=" + space + ":agent"});
  write("../account/token", kubectl({"create", "token", "agent"}));
  write("../account/ca.crt", must(read_file(ca_file())));
  environment.erase("KUBECONFIG");
  environment["KUBERNETES_SERVICE_HOST"] = "127.0.0.1";
  environment["KUBERNETES_SERVICE_PORT"] = split(cluster.connection().server(), ":").back();
  environment["SYNCER_SERVICE_ACCOUNT_DIR"] = path("../account");
  project("stateNamespace: " + space);
  EXPECT_THAT(output({"apply", "--yes"}, 1),
              AllOf(HasSubstr("cannot read the Lease"), HasSubstr("grant syncer's user")));
  EXPECT_THAT(history_of("app"), IsEmpty());
  kubectl({"create", "role", "lease", "--verb=get,create,update", "--resource=leases"});
  kubectl(
      {"create", "rolebinding", "lease", "--role=lease", "--serviceaccount=" + space + ":agent"});
  release("elsewhere", "namespace: kube-public");
  EXPECT_THAT(
      decisions(apply(1, {"--in-cluster"})),
      UnorderedElementsAre("app install not-installed ok", "elsewhere hold unreadable held"));
  EXPECT_THAT(decisions(apply(0, {"app"})), ElementsAre("app none in-sync unchanged"));
}

TEST_F(Clusters, HonoursHelmsAndAnsiblesVariablesAndTheEntrysOwnSettings) {
  const std::string server = cluster.connection().server();
  environment["KUBECONFIG"] = "/dev/null";
  const Environment start = environment;
  environment.insert({{"HELM_KUBEAPISERVER", server},
                      {"HELM_KUBETOKEN", token()},
                      {"HELM_KUBECAFILE", ca_file()}});
  apply();
  environment = start;
  environment.insert(
      {{"K8S_AUTH_HOST", server}, {"K8S_AUTH_API_KEY", token()}, {"K8S_AUTH_VERIFY_SSL", "false"}});
  output({"plan", "--detailed-exitcode"}, 0);
  environment = start;
  EXPECT_THAT(output({"plan"}, 1), HasSubstr("there is no kubeconfig"));
  environment["SYNCER_SECRET_TOKEN"] = token();
  write("ca.crt", must(read_file(ca_file())));
  project("clusters: {default: {server: '" + server +
          "', token: {env: SYNCER_SECRET_TOKEN}, caFile: ca.crt}}");
  release("app", "set: {a: 1}");
  apply();
  EXPECT_EQ(values_of("app"), from_yaml("a: 1"));
}

TEST_F(Clusters, TheOperatorsCredentialsGoToNoOtherServer) {
  WebServer other([](const Incoming&) { return http::Response{.status = 404}; });
  project("clusters: {default: {context: lab, server: '" + other.url + "'}}");
  EXPECT_THAT(output({"plan"}, 1), HasSubstr("go only to their own server"));
  EXPECT_THAT(other.take_paths(), IsEmpty());
}

}  // namespace
}  // namespace syncer::test
